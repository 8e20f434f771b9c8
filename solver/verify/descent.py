"""A cheap search for witnesses: random points, then gradient steps from the best. It proves nothing."""

from collections.abc import Callable, Sequence

import numpy as np

from solver.verify.box import Box
from solver.verify.network import Network
from solver.verify.pieces import forward, gradients

_STEPS = 30
_FIRST_STEP = 0.25  # of the box's width
_DECAY = 0.87
_MOMENTUM = 0.5
_SAMPLED_ENTRIES = 600_000  # points times units
_DESCENDED_ENTRIES = 20_000
_MAX_SAMPLES = 2_000
_MAX_DESCENTS = 64
_OFFERS = 4
_NEAR_ENOUGH = 1e-9  # a tie can come out a hair above 0


def clause_table(members: Sequence[np.ndarray]) -> np.ndarray:
    """[clauses, R]: each clause's outputs. A short clause repeats its own, which changes nothing."""
    longest = max(map(len, members))
    return np.array([np.resize(outputs, longest) for outputs in members])


@np.errstate(all="ignore")  # a point whose outputs overflow is never promising
def shortfalls(network: Network, points: np.ndarray, clauses: np.ndarray) -> np.ndarray:
    """[N, clauses]: each clause's greatest output at `points` [N, inputs]. It is met where this is at most 0."""
    return forward(network, points)[1][:, clauses].max(axis=2)


def promising(points: np.ndarray, least_shortfalls: np.ndarray) -> np.ndarray:
    """A few of the points that meet a clause, the deepest first."""
    best = np.argsort(least_shortfalls)[:_OFFERS]
    return points[best[least_shortfalls[best] <= _NEAR_ENOUGH]]


@np.errstate(all="ignore")
def falsify(
    network: Network, box: Box, clauses: np.ndarray, rng: np.random.Generator, checkpoint: Callable[[], None]
) -> np.ndarray:
    """[N, inputs]: the points of one flat box that came nearest to meeting one of `clauses` [C, R]."""
    units = sum(network.widths) + clauses.size
    points = _sample(box, int(np.clip(_SAMPLED_ENTRIES // units, 2, _MAX_SAMPLES)), rng)
    sampled = shortfalls(network, points, clauses)
    descents = int(np.clip(_DESCENDED_ENTRIES // units, min(len(clauses), 2), _MAX_DESCENTS))
    nearest = np.argsort(sampled.min(axis=0))[:descents]
    starts = np.argsort(sampled[:, nearest], axis=0)[: descents // len(nearest)]
    # The best samples often share one plateau, so every other start is any sample at all.
    starts[1::2] = rng.integers(len(points), size=starts[1::2].shape)
    return _descend(network, box, points[starts.ravel()], clauses[np.tile(nearest, len(starts))], checkpoint)


def _descend(
    network: Network, box: Box, points: np.ndarray, aims: np.ndarray, checkpoint: Callable[[], None]
) -> np.ndarray:
    """From each of `points` [N, inputs], lower the greatest of its outputs `aims` [N, R] by signed steps."""
    best, least = points.copy(), np.full(len(points), np.inf)
    velocity, each = np.zeros_like(points), np.arange(len(points))
    for step in range(_STEPS):
        checkpoint()
        units, outputs = forward(network, points)
        greatest = aims[each, np.take_along_axis(outputs, aims, axis=1).argmax(axis=1)]
        shortfall = outputs[each, greatest]
        improved = shortfall < least
        best[improved], least[improved] = points[improved], shortfall[improved]
        on_outputs = (greatest[:, None] == np.arange(outputs.shape[1])) * 1.0
        velocity = _MOMENTUM * velocity + gradients(network, units > 0, on_outputs)
        stride = _FIRST_STEP * _DECAY**step * (box.upper - box.lower)
        points = np.clip(points - stride * np.sign(velocity), box.lower, box.upper)
    return best


def _sample(box: Box, count: int, rng: np.random.Generator) -> np.ndarray:
    """The centre and random points. A third of the coordinates lie on a face, as extremes often do."""
    offsets = rng.uniform(-1.5, 1.5, (count, box.lower.shape[1]))
    offsets[0] = 0
    return np.clip(box.centre + offsets * box.radius, box.lower, box.upper)
