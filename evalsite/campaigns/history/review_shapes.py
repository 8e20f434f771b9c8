"""What the facts of the review's entries must hold. A log from a bundle may have been written by anyone."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, ValidationError

from evalsite.campaigns.models import LogEntry
from solver.errors import InputError


class _Facts(BaseModel):
    model_config = ConfigDict(strict=True)


class _OfCase(_Facts):
    case: int = Field(ge=0, lt=2**31)


class _Recheck(_OfCase):
    outcome: Literal["agreed", "disagreed", "failed"]
    checks: list[dict[str, Any]]


class _Sample(_Facts):
    sample: int = Field(ge=1)
    filter: str
    population: NonNegativeInt
    cases: list[NonNegativeInt]


class _Evidence(_Facts):
    judgments: int
    disagreements: int


class _SignOff(_Facts):
    version: str
    evidence: _Evidence
    statement: str
    also_evaluator: bool
    open_flags: NonNegativeInt
    alarms: NonNegativeInt


SHAPES: dict[str, type[_Facts]] = {"recheck": _Recheck, "review-sample": _Sample, "sign-off": _SignOff}


def require_shape(entry: LogEntry) -> None:
    """Raises InputError. Every other event of the review is about one case."""
    try:
        SHAPES.get(entry.event, _OfCase).model_validate(entry.facts)
    except ValidationError as error:
        place = ".".join(map(str, error.errors()[0]["loc"]))
        raise InputError(
            f"Log entry {entry.number} ({entry.event}) has no usable “{place}”. Export the bundle again."
        ) from None
