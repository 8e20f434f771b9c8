"""The geometry of norm balls, on batches of changes [N, ...]. Only float64 ones are sure to fit."""

import math
from enum import StrEnum
from typing import Self

import numpy as np

BISECTIONS = 40


class Norm(StrEnum):
    L1 = "l1"
    L2 = "l2"
    LINF = "linf"

    @classmethod
    def _missing_(cls, value: object) -> Self | None:
        """Accept a norm by its order too: 1, 2 or inf."""
        name = f"l{str(value).lower().removeprefix('l').removesuffix('.0')}"
        return next((norm for norm in cls if norm.value == name), None)

    @property
    def order(self) -> float:
        return {Norm.L1: 1, Norm.L2: 2, Norm.LINF: math.inf}[self]

    @property
    def in_words(self) -> str:
        return "L-infinity" if self is Norm.LINF else self.name

    def of(self, change: np.ndarray) -> float:
        return float(np.linalg.norm(change.ravel(), self.order))

    def sizes(self, changes: np.ndarray) -> np.ndarray:
        """Each change's norm, shaped to broadcast against the changes."""
        sizes = np.linalg.norm(changes.reshape(len(changes), -1), self.order, axis=1)
        return sizes.reshape(-1, *[1] * (changes.ndim - 1))


def into_ball(
    changes: np.ndarray, room: tuple[np.ndarray, np.ndarray], norm: Norm, radius: float
) -> np.ndarray:
    """Bring changes into a ball, and within `room`: how far each pixel may fall and rise."""
    clipped = np.clip(changes, *room)
    if norm is Norm.LINF:
        return np.clip(clipped, -radius, radius)
    if norm is Norm.L2:
        return clipped * np.minimum(1, radius / np.maximum(norm.sizes(clipped), 1e-30))
    return np.where(norm.sizes(clipped) > radius, _shrink_to_l1(changes, room, radius), clipped)


def _shrink_to_l1(changes: np.ndarray, room: tuple[np.ndarray, np.ndarray], radius: float) -> np.ndarray:
    """The nearest point takes one amount off every magnitude (Croce and Hein 2021); bisection finds it."""
    magnitudes, most = np.abs(changes), np.abs(np.where(changes < 0, *room))
    enough = Norm.LINF.sizes(changes)
    too_little = np.zeros_like(enough)
    for _ in range(BISECTIONS):
        middle = (too_little + enough) / 2
        outside = Norm.L1.sizes(np.clip(magnitudes - middle, 0, most)) > radius
        too_little, enough = np.where(outside, middle, too_little), np.where(outside, enough, middle)
    return np.sign(changes) * np.clip(magnitudes - enough, 0, most)


def stride(gradients: np.ndarray, norm: Norm, radius: float) -> np.ndarray:
    """A step along each gradient that is as long as the ball's radius, in a way that suits the norm."""
    if norm is Norm.LINF:
        return radius * np.sign(gradients)
    # In L1 the projection then keeps only the pixels with the largest gradients, and none moves by more than 1.
    measure, length = (Norm.L2, radius) if norm is Norm.L2 else (Norm.LINF, 2 * min(radius, 1))
    scaled = gradients / np.maximum(Norm.LINF.sizes(gradients), np.finfo(gradients.dtype).tiny)
    return length * scaled / np.maximum(measure.sizes(scaled), 1e-6)
