"""The checker's two ways to bound a layer: intervals, and substituting backwards to the inputs.

Substitution rests on one identity. For any numbers c and d, and a unit z,

    c * relu(z) = d * z + (c * relu(z) - d * z),

and the last term is straight on each side of 0, so it is least at 0 or at an end of z's range. Slopes and
multipliers only choose d. Whatever they are, the bound holds; poor ones make it weak.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from solver.certificates.network import UNDERFLOW, Layer, Network
from solver.certificates.regions import Box

_BLOCK_ENTRIES = 600_000  # rows times values


@dataclass(frozen=True)
class Ranges:
    """[units]: what each unit lies between, before its ReLU, throughout some region. Never NaN."""

    lower: np.ndarray
    upper: np.ndarray

    @property
    def unstable(self) -> np.ndarray:
        return (self.lower < 0) & (self.upper > 0)

    def narrowed(self, units: slice | np.ndarray, lower: np.ndarray, upper: np.ndarray) -> "Ranges":
        both = Ranges(self.lower.copy(), self.upper.copy())
        both.lower[units] = np.maximum(self.lower[units], lower)
        both.upper[units] = np.minimum(self.upper[units], upper)
        return both


@dataclass(frozen=True)
class Lines:
    """How to choose d = c * slope - multiplier. The arrays but `named` are [units, 1 or rows]."""

    named: np.ndarray  # [units]: a stable unit that is not named is replaced by what it equals
    lower: np.ndarray  # the slope where c > 0
    upper: np.ndarray  # the slope elsewhere
    multipliers: np.ndarray
    sides: (
        np.ndarray
    )  # the bound need hold only where named units with 1 are >= 0, and those with -1 are <= 0


def unknown(network: Network) -> Ranges:
    return Ranges(np.full(network.units, -np.inf), np.full(network.units, np.inf))


def chords(ranges: Ranges) -> np.ndarray:
    """[units]: the slope of the line through both ends of each ReLU."""
    return np.where(ranges.unstable, ranges.upper / (ranges.upper - ranges.lower), ranges.lower >= 0)


def plain_lines(slopes: np.ndarray, adaptive: bool, named: np.ndarray | None = None) -> Lines:
    """The lower line is parallel to the upper (Wong and Kolter 2018), or the nearer of 0 and 1 (CROWN)."""
    upper, zeros = slopes[:, None], np.zeros((len(slopes), 1))
    named = np.zeros(len(slopes), dtype=bool) if named is None else named
    return Lines(named, (upper > 0.5) * 1.0 if adaptive else upper, upper, zeros, zeros)


def narrow(network: Network, region: Box, ranges: Ranges, lines_for: Callable[[Ranges], Lines]) -> Ranges:
    """Layer by layer: intervals for every unit, then substitution for those that are unstable or named."""
    for layer in network.layers:
        ranges = ranges.narrowed(layer.units, *interval(network, region, ranges, layer))
        if type(region) is Box and layer.reads.stop <= network.inputs:
            continue  # intervals are exact here
        lines = lines_for(ranges)
        wanted = np.flatnonzero((ranges.unstable | lines.named)[layer.units])
        for block in blocks(network, len(wanted)):
            ranges = narrow_units(network, region, ranges, layer, wanted[block], lines)
    return ranges


def narrow_units(
    network: Network, region: Box, ranges: Ranges, layer: Layer, units: np.ndarray, lines: Lines
) -> Ranges:
    """`units` count within the layer. The rows of `lines` are their lower ends, then their upper ends."""
    assert not lines.sides.any(), "a range must hold throughout the region"
    rows = (np.arange(len(layer.bias))[:, None] == units) * 1.0
    lower, negated = np.split(least(network, region, ranges, layer, np.hstack([rows, -rows]), lines), 2)
    return ranges.narrowed(layer.units.start + units, lower, -negated)


def interval(network: Network, region: Box, ranges: Ranges, layer: Layer) -> tuple[np.ndarray, np.ndarray]:
    lower = np.r_[region.lower, np.maximum(ranges.lower, 0)][layer.reads]
    upper = np.r_[region.upper, np.maximum(ranges.upper, 0)][layer.reads]
    centre = layer.weights @ ((upper + lower) / 2) + layer.bias
    radius = layer.sizes @ ((upper - lower) / 2) + _slack(network, layer) * _reach(region, ranges, layer)
    return _finite(centre - radius), -_finite(-centre - radius)


def least(
    network: Network, region: Box, ranges: Ranges, layer: Layer, rows: np.ndarray, lines: Lines
) -> np.ndarray:
    """[rows]: lower bounds on the layer's units @ `rows` [its units, rows], or -inf where there is none.

    The quantity is kept as values @ `on_values` + `total`, give or take `error`, while the ReLUs are replaced
    from the last to the first.
    """
    on_values, reach = (
        np.zeros((network.inputs + layer.units.start, rows.shape[1])),
        _reach(region, ranges, layer),
    )
    total, error = _substitute(network, layer, rows, on_values, reach)
    for earlier in reversed([each for each in network.layers if each.units.stop <= layer.units.start]):
        on_units, rest, size = _straighten(on_values[network.inputs :][earlier.units], earlier, ranges, lines)
        constant, slack = _substitute(network, earlier, on_units, on_values, reach)
        total, error = total + rest + constant, error + network.rounding * size + slack
    on_region = region.least(on_values[: network.inputs])
    return _finite(total + on_region - (error + network.rounding * np.abs(on_region) + UNDERFLOW * reach))


def blocks(network: Network, rows: int) -> Iterator[slice]:
    """Slices of so many rows, each small enough for memory."""
    step = max(_BLOCK_ENTRIES // (network.inputs + network.units + len(network.output.bias)), 1)
    return (slice(start, start + step) for start in range(0, rows, step))


def _straighten(
    on_relus: np.ndarray, layer: Layer, ranges: Ranges, lines: Lines
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The identity above, for one layer: d [its units, rows], the least sum of the last terms, and their size."""
    on_units = on_relus * (ranges.lower[layer.units, None] >= 0)
    loose = np.flatnonzero((ranges.unstable | lines.named)[layer.units])
    units, c = layer.units.start + loose, on_relus[loose]
    on_units[loose] = d = (
        c * np.where(c > 0, lines.lower[units], lines.upper[units]) - lines.multipliers[units]
    )
    floor, ceiling = np.where(lines.sides[units] > 0, 0, -np.inf), np.where(lines.sides[units] < 0, 0, np.inf)
    low, high = (np.clip(end[units, None], floor, ceiling) for end in (ranges.lower, ranges.upper))
    rest = np.min([c * np.maximum(z, 0) - d * z for z in (low, np.clip(0, low, high), high)], axis=0)
    size = (np.abs(c) + np.abs(d)) * np.maximum(np.abs(low), np.abs(high))
    return on_units, rest.sum(axis=0), size.sum(axis=0)


def _substitute(
    network: Network, layer: Layer, on_units: np.ndarray, on_values: np.ndarray, reach: float
) -> tuple[np.ndarray, np.ndarray]:
    """Write the units out in terms of what they read, adding to `on_values`. Returns the constant and the error."""
    used = np.flatnonzero(on_units.any(axis=1))
    on_used = on_units[used]
    on_values[layer.reads] += layer.weights[used].T @ on_used
    return layer.bias[used] @ on_used, _slack(network, layer)[used] @ np.abs(on_used) * reach


def _slack(network: Network, layer: Layer) -> np.ndarray:
    """Times the reach, this covers each unit's drift and the rounding of its terms, with as much to spare."""
    return 2 * layer.drift + network.rounding * layer.mass + UNDERFLOW


def _reach(region: Box, ranges: Ranges, layer: Layer) -> float:
    return np.r_[1, np.abs(region.lower), np.abs(region.upper), ranges.upper[: layer.units.start]].max()


def _finite(lower: np.ndarray) -> np.ndarray:
    """An overflow or a NaN becomes "no bound"."""
    return np.where(np.isfinite(lower), lower, -np.inf)
