"""The part of a box that lies within an L1 or L2 distance of a point."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from solver.verify.box import Box, flatten_inputs
from solver.verify.network import UNDERFLOW, UNIT_ROUNDOFF

_INSIDE = 1 - 1e-9  # far more than the rounding of a norm
_L2_PASSES = 6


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

    def least(self, coefficients: np.ndarray) -> np.ndarray:
        """[N, rows]: lower bounds on `coefficients` [N, rows, inputs] times a point of a flat ball.

        Each coefficient is cut in two. The ball limits what one part can lose, by the dual norm, and the box
        limits the other. Any cut is sound, and the best is exact.
        """
        sizes, room = np.abs(coefficients), self._room(coefficients)
        _, on_ball = self._spend(sizes, room)
        on_ball = np.fmin(on_ball, sizes)
        dual = on_ball.max(axis=2, initial=0) if self.norm == 1 else np.linalg.norm(on_ball, axis=2)
        loss = np.vecdot(sizes - on_ball, room) + self.radii[:, None] * (dual + UNDERFLOW)
        centre = self.centre[:, None]
        error = 4 * (sizes.shape[2] + 8) * UNIT_ROUNDOFF * (np.vecdot(sizes, np.abs(centre)) + loss)
        least = np.vecdot(coefficients, centre) - (loss + error + UNDERFLOW)
        return np.where(np.isfinite(least), least, -np.inf)

    def lowest_points(self, coefficients: np.ndarray) -> np.ndarray:
        """[N, rows, inputs]: about where each row of `coefficients` is least."""
        moves, _ = self._spend(np.abs(coefficients), self._room(coefficients))
        return self.centre[:, None] - np.sign(coefficients) * moves

    def _room(self, coefficients: np.ndarray) -> np.ndarray:
        """How far the box lets each input move from the centre in the direction that lowers its term."""
        below, above = np.maximum(self.centre - self.lower, 0), np.maximum(self.upper - self.centre, 0)
        downwards = coefficients > 0
        return downwards * below[:, None] + ~downwards * above[:, None]

    def _spend(self, sizes: np.ndarray, room: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The length of each input's move, and the part of its coefficient that the ball answers for."""
        spend = _spend_l1 if self.norm == 1 else _spend_l2
        with np.errstate(all="ignore"):
            return spend(sizes, room, self.radii[:, None, None])

    def pull_in(self, points: np.ndarray) -> np.ndarray:
        """Points [P, inputs], clipped to a single flat case's box and drawn towards its centre until inside."""
        change = np.clip(points, self.lower, self.upper) - self.centre
        length = np.linalg.norm(change, self.norm, axis=1, keepdims=True)
        # Adding the change to the centre rounds too, by an amount that does not shrink with the radius.
        room = max(self.radii[0] * _INSIDE - np.linalg.norm(np.spacing(self.centre[0]), self.norm), 0.0)
        share = np.divide(room, length, out=np.ones_like(length), where=length > room)
        return np.clip(self.centre + share * change, self.lower, self.upper)


def _spend_l1(sizes: np.ndarray, room: np.ndarray, radius: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The inputs with the largest coefficients move as far as they can, until the radius is spent."""
    order = np.argsort(-sizes, axis=2)
    ordered_room = np.take_along_axis(room, order, axis=2)
    spent, moves = ordered_room.cumsum(axis=2), np.empty_like(room)
    np.put_along_axis(moves, order, np.clip(radius - (spent - ordered_room), 0, ordered_room), axis=2)
    price = (np.take_along_axis(sizes, order, axis=2) * (spent > radius)).max(
        axis=2, keepdims=True, initial=0
    )
    return moves, np.minimum(sizes, price)


def _spend_l2(sizes: np.ndarray, room: np.ndarray, radius: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Moves are in proportion to the coefficients, and what the box cuts off is shared among the rest."""
    size_squares, room_squares = sizes**2, room**2
    stopped = room == 0
    for _ in range(_L2_PASSES):
        left = np.maximum(radius**2 - np.vecdot(room_squares, stopped)[..., None], 0)
        step_square = np.nan_to_num(
            left / np.vecdot(size_squares, ~stopped)[..., None], nan=np.inf, posinf=np.inf
        )
        stopped = stopped | (step_square * size_squares >= room_squares)
    moves = np.fmin(np.sqrt(step_square) * sizes, room)
    return moves, moves / np.sqrt(step_square)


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
