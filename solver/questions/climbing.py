"""Gradient searches for points that reach the target. They are cheap, and prove nothing."""

import numpy as np

from solver.budget import Budget
from solver.questions.space import Space
from solver.verify import Bounds
from solver.verify.pieces import forward, gradients

_STEPS = 20
_FIRST_TARGETS, _LAST_TARGETS = 12, 3
_NARROW_AT_STEP = 3
_PATIENCE = 3  # steps
_HOPE = 2  # the steps to come may gain this many times what the last few did
_RADII = 10
_RADIUS_TOLERANCE = 0.005
_HALVINGS = 40


@np.errstate(all="ignore")  # a point whose outputs overflow is never the best
def climb(space: Space, region: Bounds, start: np.ndarray, enough: float, budget: Budget) -> np.ndarray:
    """The point of greatest lead on the way from `start` [n], stopping at a lead of `enough` or short of it.

    The likeliest targets each get their own Frank-Wolfe steps, which never leave the region.
    """
    targets = np.array(space.question.targets)
    others = np.delete(np.arange(len(space.network.output)), targets)
    targets = targets[np.argsort(-space.network.evaluate(start[None])[0, targets])[:_FIRST_TARGETS]]
    points, best, greatest = np.tile(start, (len(targets), 1)), start, -np.inf
    records: list[float] = []
    for step in range(_STEPS):
        budget.check()
        units, outputs = forward(space.network, points)
        each, rivals = np.arange(len(points)), others[outputs[:, others].argmax(axis=1)]
        leads = outputs[each, targets] - outputs[each, rivals]
        if leads.max() > greatest:
            best, greatest = points[leads.argmax()], leads.max()
        records.append(greatest)
        if greatest >= enough or _is_hopeless(records, enough):
            break
        on_outputs = np.zeros_like(outputs)
        on_outputs[each, targets], on_outputs[each, rivals] = 1, -1
        corners = _highest_points(region, gradients(space.network, units > 0, on_outputs))
        points = points + 2 / (step + 2) * (corners - points)
        if step == _NARROW_AT_STEP:
            kept = np.argsort(-leads)[:_LAST_TARGETS]
            points, targets = points[kept], targets[kept]
    return space.admit(best)


def _is_hopeless(records: list[float], enough: float) -> bool:
    """Whether the best lead after each step has levelled off well below a finite `enough`."""
    if len(records) <= _PATIENCE + 1 or enough == np.inf:
        return False
    return records[-1] + _HOPE * (records[-1] - records[-1 - _PATIENCE]) < enough


def approach(space: Space, reaching: np.ndarray, budget: Budget) -> np.ndarray:
    """A point that reaches the target and is no further than `reaching`, by climbing within ever smaller radii."""
    margin, failed = space.question.margin, 0.0
    nearest = crossing(space, space.origin, reaching, margin)
    for _ in range(_RADII if space.shrinks_exactly else 0):
        distance = space.distance(nearest)
        if distance - failed <= _RADIUS_TOLERANCE * distance:
            break
        radius = (failed + distance) / 2
        found = climb(space, space.within(radius), space.origin, margin, budget)
        if space.lead(found) >= margin:
            nearest = crossing(space, space.origin, found, margin)
        else:
            failed = radius
    return nearest


def crossing(space: Space, start: np.ndarray, end: np.ndarray, level: float) -> np.ndarray:
    """A point between `start` and `end` where the lead has just risen to `level`, or else `end`."""
    if space.lead(start) >= level:
        return start
    for _ in range(_HALVINGS):
        middle = (start + end) / 2
        start, end = (start, middle) if space.lead(middle) >= level else (middle, end)
    return end


def _highest_points(region: Bounds, slopes: np.ndarray) -> np.ndarray:
    """[N, n]: where each of the linear functions `slopes` [N, n] is greatest."""
    if region.ball is not None:
        return region.ball.pull_in(np.nan_to_num(region.ball.lowest_points(-slopes[None])[0]))
    return np.where(slopes > 0, region.inputs.upper, region.inputs.lower)
