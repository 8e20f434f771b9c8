"""What a gradient search climbs."""

from dataclasses import dataclass
from enum import StrEnum

from solver.system.surrogates import PREFERRED


class Loss(StrEnum):
    CE = "ce"
    MARGIN = "margin"
    DLR = "dlr"


class Evasion(StrEnum):
    """How a search treats the rejection rule."""

    IGNORE = "ignore"
    JOINT = "joint"
    SELECTIVE = "selective"
    ORTHOGONAL = "orthogonal"


@dataclass(frozen=True)
class Aim:
    loss: Loss = Loss.MARGIN
    surrogate: str = PREFERRED
    detector: Evasion = Evasion.IGNORE
    weight: float = 1.0
    """Of the detector's score in a joint loss."""
    is_bare: bool = False
    """Whether the obstructing stages are left out. That is another system, so it only ever chooses a start."""
