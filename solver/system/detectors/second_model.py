from typing import Literal, Self

from pydantic import ConfigDict, Field, model_validator
from scipy.special import expit, logit

from solver.errors import InputError
from solver.records import FileName
from solver.system.detectors import Array, Detector, View


class SecondModel(Detector):
    """Reject when a second model's probability that the input is suspicious exceeds the threshold.

    It sees the input before any stage, and has one output or two.
    """

    model_config = ConfigDict(title="A second model")

    kind: Literal["model"] = "model"
    model: FileName = Field(title="Detector", description="An ONNX file.")
    outputs: Literal["logits", "scores"] = Field(
        "logits",
        title="The detector's outputs",
        description="Logits go through a sigmoid or a softmax. Scores, such as probabilities or "
        "reconstruction errors, are compared with the threshold as they are.",
    )
    suspicious_class: Literal[0, 1] = Field(
        1, title="Suspicious class", description="Of two outputs, the one that stands for rejection."
    )

    has_gradient = True

    @model_validator(mode="after")
    def _threshold_is_a_probability(self) -> Self:
        if self.outputs == "logits" and self.threshold is not None and not 0 < self.threshold < 1:
            message = 'is a probability, between 0 and 1. To compare the raw output, set outputs = "scores".'
            raise InputError(message, "threshold")
        return self

    def suspicion(self, view: View) -> Array:
        """For logits, the log-odds, whose gradient does not fade as the probability's does."""
        outputs = view.second_opinion()
        if outputs.shape[1] == 1:
            return outputs[:, 0]
        flagged, cleared = outputs[:, self.suspicious_class], outputs[:, 1 - self.suspicious_class]
        return flagged - cleared if self.outputs == "logits" else flagged

    def limit(self) -> float | None:
        if self.threshold is None or self.outputs == "scores":
            return self.threshold
        return float(logit(self.threshold))

    def threshold_at(self, limit: float) -> float:
        return float(expit(limit)) if self.outputs == "logits" else limit

    def describe_limit(self, limit: float) -> str:
        measure = "probability" if self.outputs == "logits" else "score"
        return f"the detector's {measure} exceeds {self.threshold_at(limit):.6g}"

    def second_model(self) -> str:
        return self.model

    def require_second_outputs(self, count: int) -> None:
        if count > 2:
            raise ValueError(f"{self.model} has {count} outputs. Export the detector with one or two.")
        if count == 1 and self.suspicious_class == 0:
            raise ValueError(
                f"{self.model} has one output, which must rise with suspicion. Remove suspicious_class."
            )

    def describe(self) -> str:
        return f"the detector {self.model}"
