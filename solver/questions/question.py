"""What can be asked about one input, and the form of the answer."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from solver.questions.blur import identity_tap
from solver.questions.options import Objective, SolveStatus, Tightening

NORMS = (1, 2, math.inf)


@dataclass(frozen=True)
class Neighbourhood:
    """The images between float64 limits that lie within `radius` of the original, in `norm`.

    The limits are taken as given, so a caller that computes them must round them outwards.
    """

    lower: np.ndarray
    upper: np.ndarray
    norm: float = math.inf
    radius: float = math.inf

    def __post_init__(self) -> None:
        if self.norm not in NORMS or not self.radius >= 0:
            raise ValueError("A neighbourhood needs a norm of 1, 2 or inf, and a radius of at least 0.")
        if not (np.isfinite(self.lower).all() and np.isfinite(self.upper).all()):
            raise ValueError("A neighbourhood needs finite limits.")


@dataclass(frozen=True)
class Blur:
    """The original under any kernel of this size whose weights are in 0..1 and sum to 1. See `blur_image`."""

    height: int
    width: int

    def __post_init__(self) -> None:
        if min(self.height, self.width) < 1:
            raise ValueError("A blur kernel needs a height and a width of at least 1.")


@dataclass(frozen=True)
class Question:
    """A point reaches the target when its lead is at least `margin`.

    The lead is the greatest output among `targets`, less the greatest among the other classes.
    """

    original: np.ndarray
    domain: Neighbourhood | Blur
    targets: tuple[int, ...]
    margin: float = 0.0
    objective: Objective = Objective.FEASIBILITY
    norm: float = math.inf  # of the distance that `closest` minimises
    tightening: Tightening = Tightening.LINEAR
    tightening_options: Mapping[str, Any] | None = field(default_factory=dict)  # for each of its HiGHS solves
    certifies: bool = False  # whether INFEASIBLE should come with a certificate; the targets must be in order
    trusts_highs: bool = True  # if not, INFEASIBLE never rests on HiGHS's word

    def __post_init__(self) -> None:
        if self.norm not in NORMS:
            raise ValueError(f"The norm must be 1, 2 or inf, not {self.norm!r}.")
        if not math.isfinite(self.margin):
            raise ValueError(f"The margin must be a finite number, not {self.margin!r}.")
        if isinstance(self.domain, Blur) and self.original.ndim < 2:
            raise ValueError("A blur needs an image with a height and a width, not a flat input.")

    @property
    def unchanged(self) -> "Point":
        """The original, with the kernel that leaves it as it is if the domain is a blur."""
        image = np.array(self.original, np.float64)
        if not isinstance(self.domain, Blur):
            return Point(image)
        size = (self.domain.height, self.domain.width)
        return Point(image, np.eye(1, math.prod(size), identity_tap(*size)).reshape(size))

    def lead(self, outputs: np.ndarray) -> float:
        """From one point's outputs [K]."""
        scores, targets = np.asarray(outputs, np.float64), list(self.targets)
        return float(scores[targets].max() - np.delete(scores, targets).max())


@dataclass(frozen=True)
class Point:
    image: np.ndarray  # float64, of the original's shape
    kernel: np.ndarray | None = None  # [height, width], under a blur


@dataclass(frozen=True)
class Answer:
    status: SolveStatus
    method: str  # the step that settled the question, or the last one tried
    witness: Point | None  # the best point that was accepted
    refused: Point | None  # the last point that was refused, if none was accepted
    value: float  # at the witness: its distance, its lead, or 0 for feasibility; NaN without one
    bound: float  # proved: at most the least distance, at least the greatest lead, or `Decision.bound`
    solver_attested: bool  # the bound or the proof rests on HiGHS's word
    tightening_seconds: float
    seconds: float
    certificate: bytes | None = None  # of INFEASIBLE, if one was asked for and HiGHS's word was not needed
