from typing import Literal

from pydantic import ConfigDict, Field, field_validator

from solver.system.detectors import Array, Detector, View
from solver.system.stages import AnyStage, RandomStage, Shape, Stage


class Squeeze(Detector):
    """Reject when the L1 distance between the softmax outputs with and without a stage exceeds the threshold.

    This is feature squeezing (Xu, Evans and Qi 2018).
    """

    model_config = ConfigDict(title="Feature squeezing")

    kind: Literal["squeeze"] = "squeeze"
    stage: AnyStage = Field(
        title="Squeezer", description="Applied to the input, ahead of the system's stages."
    )

    has_gradient = True

    @field_validator("stage")
    @classmethod
    def _not_random(cls, stage: Stage) -> Stage:
        if isinstance(stage, RandomStage):
            raise ValueError("a squeezer cannot be random")
        return stage

    def suspicion(self, view: View) -> Array:
        return abs(view.probabilities - view.probabilities_after(self.stage)).sum(1)

    def require_shape(self, shape: Shape) -> None:
        if self.stage.output_shape(shape) != shape:
            raise ValueError("a squeezer must keep the size of the image")

    def describe_limit(self, limit: float) -> str:
        return f"squeezing moves its probabilities by more than {limit:.4g}"

    def describe(self) -> str:
        return f"feature squeezing by {self.stage.describe()}"
