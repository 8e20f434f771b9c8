"""What the rules that watch an object share."""

from typing import Self

import numpy as np
from pydantic import Field, model_validator

from solver.errors import InputError
from solver.evidence import Verdict
from solver.states import Validity
from solver.threats import Parameters, Threat
from solver.threats.provable import Provable
from solver.threats.semantic import Semantic
from solver.validity.rules import Rule
from solver.validity.view import Scene, are_blank


class InView(Rule):
    valid_from: float = Field(
        0.9, gt=0, le=1, title="Valid from", description="The share of the object that must stay in view."
    )
    invalid_below: float = Field(
        0.5,
        ge=0,
        le=1,
        title="Invalid below",
        description="With a smaller share the image is unusable. Between the two, the verdict is uncertain.",
    )
    least_contrast: float = Field(
        0.3,
        gt=0,
        le=1,
        title="Least contrast",
        description="The share of the original's contrast that must survive. With less, the verdict is uncertain.",
    )

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.invalid_below > self.valid_from:
            raise InputError(f"cannot exceed valid_from, which is {self.valid_from:g}", "invalid_below")
        return self

    def require_fit(self, threat: Threat) -> None:
        advice = 'Use oracle = "human", or a rule made for the task.'
        if not isinstance(threat, Semantic | Provable):
            raise ValueError(
                f"the {self.kind} rule looks at images, not at {threat.family} changes. {advice}"
            )
        for transform in threat.transforms if isinstance(threat, Semantic) else ():
            if not transform.can_be_followed:
                raise ValueError(f'the {self.kind} rule cannot tell what "{transform.kind}" hides. {advice}')

    def watch(
        self,
        original: np.ndarray,
        mask: np.ndarray,
        threat: Threat,
        parameters: list[Parameters],
        inputs: np.ndarray,
    ) -> list[Verdict]:
        """`mask` [H, W] marks the object. Where there is none, nothing can be said."""
        if not mask.any() or are_blank(original[None])[0]:
            return [Verdict(Validity.UNCERTAIN)] * len(inputs)
        views, was_followed = (
            Scene.of(original, mask).views(threat, parameters, inputs),
            isinstance(threat, Semantic),
        )
        return [
            Verdict(Validity.INVALID, score=0.0) if is_blank else self._verdict(share, contrast, was_followed)
            for share, contrast, is_blank in zip(
                views.shares.tolist(), views.contrasts, are_blank(inputs), strict=True
            )
        ]

    def _verdict(self, share: float, contrast: float, was_followed: bool) -> Verdict:
        """Overwritten or faint pixels may still show the object, so only its leaving the view dismisses a failure."""
        if share >= self.valid_from and contrast >= self.least_contrast:
            return Verdict(Validity.VALID, score=share)
        is_gone = was_followed and share < self.invalid_below
        return Verdict(Validity.INVALID if is_gone else Validity.UNCERTAIN, score=share)

    def _clause(self, subject: str) -> str:
        share, contrast = f"{100 * self.valid_from:g}%", f"{100 * self.least_contrast:g}%"
        return f"at least {share} of {subject} stays in view, with at least {contrast} of the contrast"
