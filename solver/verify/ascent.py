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
_OWN = 1.0
_SHARE_STEP = 1.0
_LAST_STEP = 0.2  # as a share of the first
_MOMENTUM = 0.6
_MEMORY = 0.9
_SMOOTHING = 0.05  # as a share of the mean coefficient on an input
_AVERAGING = 0.3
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
    lower: np.ndarray  # [B]: estimated
    points: np.ndarray  # [B, inputs]: where the relaxation is least
    units: np.ndarray  # [B, units]: the ReLUs' inputs there, averaged over the last steps
    on_relus: np.ndarray  # [B, units]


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


def _soft_minimisers(sketch: Sketch, on_inputs: np.ndarray) -> np.ndarray:
    """An input whose coefficient is near 0 stays between the box's sides, which stops the ascent zigzagging."""
    if sketch.ball is not None:
        return sketch.lowest_points(on_inputs)
    typical = np.sqrt(np.vecdot(on_inputs, on_inputs) / on_inputs.shape[1])
    points = on_inputs * (-1 / (_SMOOTHING * typical + _TINY))[:, None]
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
    sketch: Sketch, branches: Branches, steps: int, checkpoint: Callable[[], None], enough: float = 0.0
) -> Climbed:
    """Projected ascent from the branches' own duals. It stops early once every estimate exceeds `enough`."""
    sides, duals, shares = branches.sides.astype(np.float32), branches.duals.copy(), branches.shares
    best = replace(branches, duals=duals.copy(), shares=shares.copy())
    free, on = (sides == 0).astype(np.float32), (sides > 0).astype(np.float32)
    lines, lower = lines_of(sketch, sides, duals), np.full(len(branches), -np.inf, np.float32)
    adam, is_joint = _Adam(duals.shape), np.count_nonzero(shares) > len(shares)
    ceiling = np.float32(1e30) * (1 - free) + 1
    aims = sketch.outputs.mixed(shares)
    for step in range(steps):
        checkpoint()
        found = estimate(sketch, Lines(free * duals + on, lines.upper, lines.gap, sides * duals), aims)
        better = np.flatnonzero(found.lower > lower)
        lower[better], best.duals[better], best.shares[better] = (
            found.lower[better],
            duals[better],
            shares[better],
        )
        points = _soft_minimisers(sketch, found.on_inputs)
        units, relus = _relaxed_units(sketch, found, points)
        if step == 0:
            mean_units, mean_relus, sizes = (
                units.copy(),
                found.on_relus.copy(),
                _step_sizes(sketch, found, free, duals),
            )
        else:
            mean_units += _AVERAGING * (units - mean_units)
            mean_relus += _AVERAGING * (found.on_relus - mean_relus)
        if step == steps - 1 or (lower > enough).all():
            break
        decay = _LAST_STEP ** (step / steps)
        duals += sizes * adam.direction(units * (free * (found.on_relus > 0) - sides), decay)
        np.minimum(np.clip(duals, 0, np.inf, out=duals), ceiling, out=duals)
        if is_joint:
            shares = _reweigh(shares, sketch.read(points, relus), decay)
            aims = sketch.outputs.mixed(shares)
    return Climbed(best, lower, points, mean_units, mean_relus)


def _step_sizes(sketch: Sketch, found: Estimate, free: np.ndarray, duals: np.ndarray) -> np.ndarray:
    """[B, units]. A multiplier competes with its ReLU's coefficient, so it moves on that scale."""
    sizes = np.abs(found.on_relus)
    for layer in sketch.layers:
        sizes[:, layer] += sizes[:, layer].mean(axis=1, keepdims=True)
    return free * _SLOPE_STEP + (1 - free) * _MULTIPLIER_STEP * (sizes + _OWN * duals)


def _reweigh(shares: np.ndarray, outputs: np.ndarray, decay: float) -> np.ndarray:
    """Shift weight to the rows that are greatest at the minimiser. A share of 0 stays 0, and no other gets there."""
    members = shares > 0
    leads = (outputs - np.vecdot(shares, outputs)[:, None]) * members
    spread = np.sqrt(np.vecdot(shares, leads * leads))[:, None] + _TINY
    shares = (
        shares * np.exp(_SHARE_STEP * decay * np.clip(leads / spread, -2, 2)) + np.float32(1e-5) * members
    )
    return shares / shares.sum(axis=1, keepdims=True)
