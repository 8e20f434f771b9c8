"""Searching for the slopes and multipliers that give branches their best bounds (beta-CROWN; Wang et al. 2021).

This works on the float32 sketch, so its bounds are estimates. `branches.prove` turns its result into proofs.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from solver.verify.branches import Branches
from solver.verify.sketch import Map, Sketch

_SLOPE_STEP = 0.3
_MULTIPLIER_STEP = 0.2  # as a share of the size of the unit's coefficient
_SHARE_STEP = 1.0
_LAST_STEP = 0.2  # as a share of the first
_MOMENTUM = 0.6
_MEMORY = 0.9
_SMOOTHING = 0.05  # as a share of the mean coefficient on an input
_MOST_SMOOTHING = 0.02  # as a share of what the bound lacks
_OVERSHOOT = 2.0  # a step may aim to gain this many times what the bound lacks
_AVERAGING = 0.3
_LEAST_LACK = np.float32(1e-6)
_GREATEST_MULTIPLIER = np.float32(1e30)
_TINY = np.float32(1e-20)


@dataclass(frozen=True)
class Lines:
    """For [B, units]: each ReLU's two lines and its signed multiplier."""

    lower: np.ndarray
    upper: np.ndarray
    gap: np.ndarray
    multipliers: np.ndarray


@dataclass(frozen=True)
class Estimate:
    """One pass back through the sketch."""

    lower: np.ndarray  # [B]
    on_inputs: np.ndarray  # [B, inputs]
    on_relus: np.ndarray  # [B, units]
    slopes: np.ndarray  # [B, units]: of the line that each ReLU was replaced by
    lifts: np.ndarray  # [B, units]: the height of that line at 0


@dataclass(frozen=True)
class Climbed:
    branches: Branches  # with the best duals and shares met
    points: np.ndarray  # [B, inputs]: where the relaxation is least
    on_relus: np.ndarray  # [B, units]: averaged over the last steps


def lines_of(sketch: Sketch, sides: np.ndarray, duals: np.ndarray) -> Lines:
    free, on = sides == 0, sides > 0
    return Lines(free * duals + on, free * sketch.chord + on, free * sketch.gap, sides * duals)


def estimate(sketch: Sketch, lines: Lines, aims: Map) -> Estimate:
    on_relus = aims.on_relus.copy()
    on_units, slopes = np.empty_like(on_relus), lines.lower - lines.upper
    for layer in reversed(sketch.layers):
        if layer.stop < len(sketch):
            on_relus[:, layer] += on_units[:, layer.stop :] @ sketch.units.on_relus[layer.stop :, layer]
        slopes[:, layer] = slopes[:, layer] * (on_relus[:, layer] > 0) + lines.upper[:, layer]
        on_units[:, layer] = on_relus[:, layer] * slopes[:, layer] - lines.multipliers[:, layer]
    on_inputs = on_units @ sketch.units.on_inputs
    on_inputs += aims.on_inputs
    lifts = lines.gap * (on_relus <= 0)
    constant = aims.bias + on_units @ sketch.units.bias + np.vecdot(on_relus, lifts)
    return Estimate(constant + _least(sketch, on_inputs), on_inputs, on_relus, slopes, lifts)


def _least(sketch: Sketch, on_inputs: np.ndarray) -> np.ndarray:
    if sketch.ball is None:
        return -(np.abs(on_inputs) @ np.ones(on_inputs.shape[1], np.float32))
    return np.vecdot(on_inputs, sketch.lowest_points(on_inputs))


def _soft_minimisers(sketch: Sketch, on_inputs: np.ndarray, lack: np.ndarray) -> np.ndarray:
    """An input whose coefficient is near 0 stays between the box's sides, which stops the ascent zigzagging."""
    if sketch.ball is not None:
        return sketch.lowest_points(on_inputs)
    typical = np.sqrt(np.vecdot(on_inputs, on_inputs) / on_inputs.shape[1])
    width = np.minimum(_SMOOTHING * typical, _MOST_SMOOTHING * lack)
    points = on_inputs * (-1 / (width + _TINY))[:, None]
    return np.clip(points, -1, 1, out=points)


def _relaxed_units(sketch: Sketch, found: Estimate, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The ReLUs' inputs and outputs [B, units] when each follows its line. They give the bound's gradient."""
    units = points @ sketch.units.on_inputs.T + sketch.units.bias
    relus = np.empty_like(units)
    for layer in sketch.layers:
        if layer.start:
            units[:, layer] += relus[:, : layer.start] @ sketch.units.on_relus[layer, : layer.start].T
        relus[:, layer] = units[:, layer] * found.slopes[:, layer] + found.lifts[:, layer]
    return units, relus


class _Adam:
    """Directions of about unit size (Kingma and Ba 2015)."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self.mean, self.square, self.steps = np.zeros(shape, np.float32), np.zeros(shape, np.float32), 0

    def direction(self, gradient: np.ndarray, size: float) -> np.ndarray:
        self.steps += 1
        self.mean *= _MOMENTUM
        self.mean += gradient
        self.square *= _MEMORY
        self.square += gradient * gradient
        size *= (
            (1 - _MOMENTUM) / (1 - _MOMENTUM**self.steps) * ((1 - _MEMORY**self.steps) / (1 - _MEMORY)) ** 0.5
        )
        return self.mean / np.sqrt(self.square + _TINY) * size


def climb(
    sketch: Sketch,
    branches: Branches,
    steps: int,
    checkpoint: Callable[[], None],
    *,
    enough: float = 0.0,
    least_gain: float = -np.inf,
) -> Climbed:
    """Projected ascent from the branches' own duals, for at most `steps`.

    It stops once every estimate exceeds `enough`, or once two steps make up less than `least_gain` of what the
    average open branch lacks.
    """
    checkpoint()
    ascent = _Ascent(sketch, branches, enough)
    lacked = ascent.lack
    for step in range(1, steps):
        checkpoint()
        if (ascent.lower > enough).all():
            break
        ascent.step(_LAST_STEP ** ((step - 1) / steps))
        if step % 2 == 0 and least_gain > 0:
            if _gain(lacked, ascent.lack) < least_gain:
                break
            lacked = ascent.lack
    return Climbed(ascent.best, ascent.points, ascent.on_relus)


def _gain(before: np.ndarray, after: np.ndarray) -> float:
    was_open = before > _LEAST_LACK
    return float(np.mean(1 - after[was_open] / before[was_open])) if was_open.any() else 0.0


class _Ascent:
    """`best` holds the duals and shares that gave each branch its greatest estimate, `lower`."""

    def __init__(self, sketch: Sketch, branches: Branches, enough: float) -> None:
        self.sketch, self.enough = sketch, enough
        self.sides, self.duals = branches.sides.astype(np.float32), branches.duals.astype(np.float32)
        self.free, self.on = (self.sides == 0).astype(np.float32), (self.sides > 0).astype(np.float32)
        self.ceiling = _GREATEST_MULTIPLIER * (1 - self.free) + 1
        self.lines = lines_of(sketch, self.sides, self.duals)
        self.shares, self.aims = branches.shares, sketch.outputs.mixed(branches.shares)
        self.is_joint = np.count_nonzero(self.shares) > len(self.shares)
        self.best = replace(branches, duals=self.duals.copy(), shares=self.shares.copy())
        self.lower = np.full(len(branches), -np.inf, np.float32)
        self._estimate()
        self.on_relus = self.found.on_relus.copy()
        self.adam, self.sizes = (
            _Adam(self.duals.shape),
            _step_sizes(sketch, self.found, self.free, self.duals),
        )

    @property
    def lack(self) -> np.ndarray:
        return np.maximum(self.enough - self.lower, _LEAST_LACK)

    def step(self, decay: float) -> None:
        units, relus = _relaxed_units(self.sketch, self.found, self.points)
        self.duals = self.duals + self._move(units, decay)
        self.lines = replace(
            self.lines, lower=self.free * self.duals + self.on, multipliers=self.sides * self.duals
        )
        if self.is_joint:
            self.shares = _reweigh(self.shares, self.sketch.read(self.points, relus), decay)
            self.aims = self.sketch.outputs.mixed(self.shares)
        self._estimate()
        self.on_relus += _AVERAGING * (self.found.on_relus - self.on_relus)

    def _estimate(self) -> None:
        self.found = estimate(self.sketch, self.lines, self.aims)
        better = np.flatnonzero(self.found.lower > self.lower)
        self.lower[better] = self.found.lower[better]
        self.best.duals[better], self.best.shares[better] = self.duals[better], self.shares[better]
        self.points = _soft_minimisers(self.sketch, self.found.on_inputs, self.lack)

    def _move(self, units: np.ndarray, decay: float) -> np.ndarray:
        """Adam's step, cut down to the size of what the bound lacks (Polyak 1969).

        Without the cut, a branch that is nearly closed jumps about its optimum, and is split for ever.
        """
        on_lower_lines = self.free * np.maximum(self.found.on_relus, 0)
        move = self.sizes * self.adam.direction(units * (np.sign(on_lower_lines) - self.sides), decay)
        move = np.minimum(np.maximum(self.duals + move, 0), self.ceiling) - self.duals
        change = np.vecdot(np.abs(units * (on_lower_lines - self.sides)), np.abs(move))
        return move * np.minimum(1, _OVERSHOOT * self.lack / (change + _TINY))[:, None]


def _step_sizes(sketch: Sketch, found: Estimate, free: np.ndarray, duals: np.ndarray) -> np.ndarray:
    """[B, units]. A multiplier competes with its ReLU's coefficient, so it moves on that scale."""
    sizes = np.abs(found.on_relus)
    for layer in sketch.layers:
        sizes[:, layer] += sizes[:, layer].mean(axis=1, keepdims=True)
    return free * _SLOPE_STEP + (1 - free) * _MULTIPLIER_STEP * (sizes + duals)


def _reweigh(shares: np.ndarray, outputs: np.ndarray, decay: float) -> np.ndarray:
    """Shift weight to the rows that are greatest at the minimiser. A share of 0 stays 0, and no other gets there."""
    members = shares > 0
    leads = (outputs - np.vecdot(shares, outputs)[:, None]) * members
    spread = np.sqrt(np.vecdot(shares, leads * leads))[:, None] + _TINY
    shares = (
        shares * np.exp(_SHARE_STEP * decay * np.clip(leads / spread, -2, 2)) + np.float32(1e-5) * members
    )
    return shares / shares.sum(axis=1, keepdims=True)
