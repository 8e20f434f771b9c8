from typing import Literal

from pydantic import ConfigDict, Field

from solver.system.detectors import Array, Detector, View


class Confidence(Detector):
    """Reject when the greatest class probability is below the threshold."""

    model_config = ConfigDict(title="Low confidence")

    kind: Literal["confidence"] = "confidence"
    threshold: float | None = Field(
        None, ge=0, le=1, title="Threshold", description="A probability. Give this or a false-alarm rate."
    )

    has_gradient = True

    def suspicion(self, view: View) -> Array:
        # Negating is exact, where 1 - confidence would round an input across the threshold.
        return -view.confidence

    def limit(self) -> float | None:
        return None if self.threshold is None else -self.threshold

    def threshold_at(self, limit: float) -> float:
        return -limit

    def describe_limit(self, limit: float) -> str:
        return f"its confidence is below {self.threshold_at(limit):.6g}"

    def describe(self) -> str:
        return "rejection of low confidence"
