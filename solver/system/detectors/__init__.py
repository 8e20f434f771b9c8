"""Rules that reject suspicious inputs. Each module here defines one."""

from typing import Annotated, Any, ClassVar, Protocol, Self

from pydantic import BeforeValidator, Field, SerializeAsAny, model_validator

from solver.catalogue import Catalogue
from solver.errors import InputError
from solver.records import Record
from solver.system.stages import Shape, Stage

Array = Any
"""A numpy array in the real system, and a torch tensor in a search."""


class View(Protocol):
    """What a detector may look at, for one pass of N inputs through the system."""

    @property
    def images(self) -> Array:
        """[N, C, H, W], as they entered the system."""

    @property
    def probabilities(self) -> Array:
        """[N, classes]"""

    @property
    def confidence(self) -> Array:
        """[N]: the greatest probability."""

    def probabilities_after(self, stage: Stage) -> Array:
        """[N, classes], had the inputs gone through `stage` first. Random stages repeat their draws."""

    def second_opinion(self) -> Array:
        """[N, outputs]: the second model's outputs on the inputs as they entered."""


class Detector(Record):
    """An input is rejected when its suspicion exceeds the threshold."""

    kind: str
    threshold: float | None = Field(
        None, title="Threshold", description="Give either this or a false-alarm rate."
    )
    false_alarm_rate: float | None = Field(
        None,
        ge=0,
        lt=1,
        title="False-alarm rate",
        description="Sets the threshold so that at most this share of the development cases is rejected.",
    )

    has_gradient: ClassVar[bool] = False
    """Whether `suspicion` uses only operations that numpy and torch share, so that a search can follow it."""

    @model_validator(mode="after")
    def _one_way_to_a_threshold(self) -> Self:
        if (self.threshold is None) == (self.false_alarm_rate is None):
            raise InputError("give either a threshold or a false_alarm_rate, and not both", "threshold")
        return self

    def suspicion(self, view: View) -> Array:
        """[N]"""
        raise NotImplementedError

    def limit(self) -> float | None:
        """The given threshold, on the scale of `suspicion`."""
        return self.threshold

    def threshold_at(self, limit: float) -> float:
        """The inverse of `limit`: a calibrated limit, as the user would have written it."""
        return limit

    def describe_limit(self, limit: float) -> str:
        """When an input is rejected, as a clause."""
        return f"its score exceeds {self.threshold_at(limit):.4g}"

    def second_model(self) -> str | None:
        """The file of the model behind `View.second_opinion`, if this rule has one."""
        return None

    def require_shape(self, shape: Shape) -> None:
        """Raise ValueError if inputs of `shape` do not fit."""

    def require_second_outputs(self, count: int) -> None:
        """Raise ValueError if the second model cannot have this many outputs."""

    def describe(self) -> str:
        """A noun phrase."""
        return f"the {self.kind} rule"


DETECTORS = Catalogue(Detector, __name__)
AnyDetector = Annotated[SerializeAsAny[Detector], BeforeValidator(DETECTORS.parse)]
