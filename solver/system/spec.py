"""A system as a campaign file declares it."""

from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from solver.errors import InputError
from solver.records import Record, Sha256
from solver.system.aggregation import Aggregation
from solver.system.detectors import AnyDetector
from solver.system.stages import AnyStage, RandomStage


class SystemSpec(Record):
    model: str = Field(
        title="Model", description='An ONNX file, "hf:owner/name", a Hugging Face folder, or "plugin:name".'
    )
    model_sha256: Sha256 | None = Field(None, description="If given, the model must have this hash.")
    stages: tuple[AnyStage, ...] = Field(
        (), title="Stages", description="Applied in order, before the model."
    )
    reject: AnyDetector | None = Field(
        None, title="Rejection rule", description="How the system refuses inputs that it finds suspicious."
    )
    aggregate: Aggregation | None = Field(
        None,
        title="Several draws for each answer",
        description="Without this, a random system answers from one draw.",
    )
    outputs: Literal["logits", "probabilities"] | None = Field(
        None, title="The model's outputs", description="By default, this is worked out from a few examples."
    )

    @model_validator(mode="after")
    def _aggregate_only_draws(self) -> Self:
        if self.aggregate and not self.is_random:
            raise InputError("no stage is random, so every draw would be the same. Remove it.", "aggregate")
        return self

    @model_validator(mode="after")
    def _normalise_last(self) -> Self:
        low, high = 0.0, 1.0
        for position, stage in enumerate(self.stages):
            if stage.needs_unit_range and (low < 0 or high > 1):
                facts = f"{stage.kind} needs values on 0..1, but would get {low:.3g} to {high:.3g}"
                raise InputError(f"{facts}. Put it before the normalisation.", f"stages.{position}")
            if affine := stage.affine():
                ends = np.stack([end * affine[0] + affine[1] for end in (low, high)])
                low, high = float(ends.min()), float(ends.max())
        return self

    @property
    def is_random(self) -> bool:
        return any(isinstance(stage, RandomStage) for stage in self.stages)

    def describe(self) -> str:
        """The model with whatever surrounds it, as a noun phrase."""
        stages = " and ".join(stage.describe() for stage in self.stages)
        extras = " and ".join(part.describe() for part in (self.aggregate, self.reject) if part)
        return self.model + (f" behind {stages}" if stages else "") + (f" with {extras}" if extras else "")
