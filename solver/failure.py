"""The failure event: the one predicate that searches aim at, the referee applies and the report counts."""

from typing import Literal

import numpy as np
from pydantic import Field, NonNegativeInt, field_validator

from solver.records import Record
from solver.system.response import Response


class FailureEvent(Record):
    """The system fails when its answer is a rival: any class but the label, or only the targets."""

    targets: tuple[NonNegativeInt, ...] | None = Field(
        None,
        min_length=1,
        title="Target classes",
        description="Class indexes, from 0. Only these answers count as failures. By default, any wrong one does.",
    )
    margin: float = Field(
        0,
        ge=0,
        title="Margin",
        description="By how much that answer's output must beat those that are no failure.",
    )
    rejection: Literal["safe", "failure"] = Field(
        "safe", title="A rejection counts as", description="Where the system has a rejection rule."
    )
    probability: float = Field(
        0.5,
        gt=0,
        lt=1,
        title="Probability",
        description="Random systems: an input fails when the lower confidence limit of its chance of failing "
        "reaches this.",
    )
    draws: int = Field(
        1000,
        ge=1,
        le=10_000_000,
        title="Fresh draws",
        description="Random systems: taken once for the original and once for the chosen candidate.",
    )
    confidence: float = Field(
        0.95,
        ge=0.5,
        lt=1,
        title="Confidence",
        description="For the campaign as a whole, shared among its measurements.",
    )

    @field_validator("targets", mode="before")
    @classmethod
    def _allow_one_number(cls, targets: object) -> object:
        return (targets,) if isinstance(targets, int) else targets

    def rivals(self, label: int, class_count: int) -> list[int]:
        """The answers that count as a failure for a case with this label."""
        classes = range(class_count) if self.targets is None else sorted(set(self.targets))
        return [rival for rival in classes if rival != label]

    def margins(self, outputs: np.ndarray, label: int) -> np.ndarray:
        """For each row of `outputs` [N, classes], how far the best rival is ahead of all that are not rivals."""
        is_rival = np.isin(np.arange(outputs.shape[1]), self.rivals(label, outputs.shape[1]))
        scores = outputs.astype(np.float64)
        return scores[:, is_rival].max(axis=1, initial=-np.inf) - scores[:, ~is_rival].max(axis=1)

    def occurs(self, outputs: np.ndarray, label: int) -> np.ndarray:
        """For each row, whether that answer, if given, is a failure. A tie counts only if it changes the answer."""
        answers_rival = np.isin(outputs.argmax(axis=1), self.rivals(label, outputs.shape[1]))
        return answers_rival & (self.margins(outputs, label) >= self.margin)

    def occurs_in(self, response: Response, label: int) -> np.ndarray:
        """The whole event, rejection included, for each of the system's responses."""
        return np.where(response.rejected, self.rejection == "failure", self.occurs(response.outputs, label))

    def describe(self) -> str:
        """What a system that holds never does. Empty for the plain event, in which it just stays right."""
        if self.targets is None and not self.margin:
            return ""
        answer = "a wrong class" if self.targets is None else f"class {' or '.join(map(str, self.targets))}"
        return f"pushed to {answer}" + (f" by a margin of {self.margin:g}" if self.margin else "")
