"""The sets of allowed changes in `find_adversarial_example`. `str()` of each is its part of a folder's name."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from numbers import Integral, Real
from typing import ClassVar

import numpy as np

from solver.questions.blur import blur_image
from solver.questions.question import Blur, Neighbourhood, Point

FAMILY_TOLERANCE = 1e-8
_SUM_ERROR = 2.0**-50  # more than float64 can lose in one sum of numbers no larger than 1


class PerturbationFamily(ABC):
    @abstractmethod
    def domain(self, original: np.ndarray) -> Neighbourhood | Blur:
        """A set that contains every allowed change to the float64 `original`."""

    @abstractmethod
    def contains(self, original: np.ndarray, point: Point) -> bool:
        """Whether the change is allowed, to within FAMILY_TOLERANCE. It does not rely on `domain`."""


@dataclass(frozen=True)
class UnrestrictedPerturbationFamily(PerturbationFamily):
    """Any image with values in 0..1."""

    def __str__(self) -> str:
        return "unrestricted"

    def domain(self, original: np.ndarray) -> Neighbourhood:
        return Neighbourhood(np.zeros(original.shape), np.ones(original.shape))

    def contains(self, original: np.ndarray, point: Point) -> bool:
        return _is_on_unit_scale(point.image)


@dataclass(frozen=True)
class _NormBounded(PerturbationFamily):
    norm_bound: float
    norm: ClassVar[float]

    def __post_init__(self) -> None:
        bound: object = self.norm_bound
        if isinstance(bound, bool) or not isinstance(bound, Real) or not 0 <= float(bound) < math.inf:
            raise ValueError(f"norm_bound must be a finite number of at least 0, not {bound!r}.")

    def __str__(self) -> str:
        return f"l{self.norm}-norm-bounded-{_as_julia_writes(self.norm_bound)}"

    def domain(self, original: np.ndarray) -> Neighbourhood:
        radius = float(self.norm_bound)
        reach = radius + _SUM_ERROR
        lower, upper = np.clip(original - reach, 0, 1), np.clip(original + reach, 0, 1)
        return Neighbourhood(lower, upper, self.norm, radius)

    def contains(self, original: np.ndarray, point: Point) -> bool:
        distance = float(np.linalg.norm((point.image - original).ravel(), self.norm))
        return _is_on_unit_scale(point.image) and distance <= float(self.norm_bound) + FAMILY_TOLERANCE


class LInfNormBoundedPerturbationFamily(_NormBounded):
    """Images in 0..1 in which no value has changed by more than `norm_bound`."""

    norm = math.inf


class L1NormBoundedPerturbationFamily(_NormBounded):
    """Images in 0..1 whose absolute changes sum to at most `norm_bound`."""

    norm = 1


class L2NormBoundedPerturbationFamily(_NormBounded):
    """Images in 0..1 within a Euclidean distance of `norm_bound`."""

    norm = 2


@dataclass(frozen=True)
class BlurringPerturbationFamily(PerturbationFamily):
    """One kernel for all channels, with weights in 0..1 that sum to 1, and zero padding."""

    blur_kernel_size: tuple[int, int]

    def __post_init__(self) -> None:
        size = self.blur_kernel_size
        is_pair = isinstance(size, tuple | list) and len(size) == 2
        if not is_pair or not all(isinstance(side, Integral) and side >= 1 for side in size):
            raise ValueError(f"blur_kernel_size must be a height and a width, such as (5, 5), not {size!r}.")
        object.__setattr__(self, "blur_kernel_size", tuple(map(int, size)))

    def __str__(self) -> str:
        return "blur-({},{})".format(*self.blur_kernel_size)

    def domain(self, original: np.ndarray) -> Blur:
        return Blur(*self.blur_kernel_size)

    def contains(self, original: np.ndarray, point: Point) -> bool:
        kernel = point.kernel
        if kernel is None or kernel.shape != self.blur_kernel_size or not _is_on_unit_scale(kernel):
            return False
        errors = np.r_[kernel.sum() - 1, (blur_image(original, kernel) - point.image).ravel()]
        return bool((np.abs(errors) <= FAMILY_TOLERANCE).all())


def _is_on_unit_scale(values: np.ndarray) -> bool:
    return bool(((values >= -FAMILY_TOLERANCE) & (values <= 1 + FAMILY_TOLERANCE)).all())


def _as_julia_writes(number: float) -> str:
    """Julia writes 1e-05 as 1.0e-5, and MIPVerify's folders are named that way."""
    if isinstance(number, Integral):
        return str(number)
    digits, _, exponent = repr(float(number)).partition("e")
    return f"{float(digits)}e{int(exponent)}" if exponent else digits
