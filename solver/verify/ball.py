"""The part of a box that lies within an L1 or L2 distance of a point."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from solver.verify.box import Box, flatten_inputs

_INSIDE = 1 - 1e-9  # far more than the rounding of a norm


@dataclass(frozen=True)
class Ball:
    """For each of N cases, the points between `lower` and `upper` within `radius` of `centre`.

    The arrays are float64 [N, *shape], with the centre in the box. `radius` is one number or [N].
    """

    lower: np.ndarray
    upper: np.ndarray
    centre: np.ndarray
    norm: int  # 1 or 2
    radius: Any

    def __len__(self) -> int:
        return len(self.lower)

    def __getitem__(self, cases: Any) -> "Ball":
        return Ball(self.lower[cases], self.upper[cases], self.centre[cases], self.norm, self.radii[cases])

    @property
    def radii(self) -> np.ndarray:
        """[N]"""
        return np.broadcast_to(np.asarray(self.radius, np.float64), (len(self),))

    @property
    def box(self) -> Box:
        return Box(self.lower, self.upper)

    def along(self, inputs: np.ndarray) -> "Ball":
        """The shadow of a flat ball on some of its axes."""
        lower, upper, centre = (part.take(inputs, axis=1) for part in (self.lower, self.upper, self.centre))
        return Ball(lower, upper, centre, self.norm, self.radius)

    def pull_in(self, points: np.ndarray) -> np.ndarray:
        """Points [P, inputs], clipped to a single flat case's box and drawn towards its centre until inside."""
        change = np.clip(points, self.lower, self.upper) - self.centre
        length = np.linalg.norm(change, self.norm, axis=1, keepdims=True)
        # Adding the change to the centre rounds too, by an amount that does not shrink with the radius.
        room = max(self.radii[0] * _INSIDE - np.linalg.norm(np.spacing(self.centre[0]), self.norm), 0.0)
        share = np.divide(room, length, out=np.ones_like(length), where=length > room)
        return np.clip(self.centre + share * change, self.lower, self.upper)


def flatten_set(inputs: Box | Ball, shape: tuple[int, ...]) -> tuple[Box, Ball | None]:
    """A flat box around the set, and the flat ball if there is one."""
    box = flatten_inputs(Box(inputs.lower, inputs.upper), shape)
    if not isinstance(inputs, Ball):
        return box, None
    if inputs.norm not in (1, 2) or np.shape(inputs.centre) != np.shape(inputs.lower):
        raise ValueError("Expected a ball in norm 1 or 2, with a centre of the same shape as its bounds.")
    centre, radii = np.asarray(inputs.centre, np.float64).reshape(box.lower.shape), inputs.radii
    if not ((radii >= 0).all() and (box.lower <= centre).all() and (centre <= box.upper).all()):
        raise ValueError("Expected a ball with a radius of at least 0 and its centre inside its box.")
    lower = np.maximum(box.lower, np.nextafter(centre - radii[:, None], -np.inf))
    upper = np.minimum(box.upper, np.nextafter(centre + radii[:, None], np.inf))
    return Box(lower, upper), Ball(lower, upper, centre, int(inputs.norm), radii)
