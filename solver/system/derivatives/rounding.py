"""A smooth stand-in for rounding. It imports no torch, so a stage may import it at once."""

import math
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from torch import Tensor

RIPPLE = 0.8


def soft_round(values: "Tensor") -> "Tensor":
    """A staircase with no flat part, which is steepest where rounding jumps."""
    return values - RIPPLE / math.tau * (math.tau * values).sin()
