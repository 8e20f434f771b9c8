"""Exact limits on one input, and the floats that lie just outside and just inside them."""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from solver.vnnlib.formulas import Constraint

FLOAT32_MAX = Fraction(float(np.finfo(np.float32).max))


@dataclass(frozen=True, order=True, slots=True)
class Ceiling:
    """x <= value, or x < value if not closed. A floor is a ceiling on -x. The lesser of two is the tighter."""

    value: Fraction
    closed: bool

    def admits(self, number: Fraction | float) -> bool:
        return number <= self.value if self.closed else number < self.value

    def outer(self) -> float:
        """The least float64 that is no less than the value."""
        nearest = float(self.value)
        return nearest if nearest >= self.value else math.nextafter(nearest, math.inf)

    def inner(self) -> float:
        """The greatest float32 that is admitted."""
        nearest = np.float32(float(self.value))
        return float(nearest if self.admits(float(nearest)) else np.nextafter(nearest, np.float32(-np.inf)))


@dataclass(frozen=True, slots=True)
class Limits:
    """A side that is None has no limit."""

    above: Ceiling | None = None
    below: Ceiling | None = None  # on the negated input

    def narrowed(self, bound: Constraint) -> "Limits":
        """`bound` has this input as its only variable."""
        (weight,) = bound.term.weights.values()
        ceiling = Ceiling(-bound.term.constant, closed=not bound.strict)
        if weight > 0:
            return Limits(min(ceiling, self.above) if self.above else ceiling, self.below)
        return Limits(self.above, min(ceiling, self.below) if self.below else ceiling)

    @property
    def is_empty(self) -> bool:
        if self.above is None or self.below is None:
            return False
        return not (self.above.admits(-self.below.value) and self.below.admits(-self.above.value))


def float_edges(above: Ceiling, below: Ceiling) -> tuple[float, float, float, float]:
    """The lower and upper float64 that enclose the limits, then the least and greatest float32 within them.

    Limits that hold no float32 get the one nearest to their middle.
    """
    least, greatest = -below.inner(), above.inner()
    if least > greatest:
        least = greatest = float(np.float32(float((above.value - below.value) / 2)))
    return -below.outer(), above.outer(), least, greatest
