"""Bounds on a network over the images of one cell."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from solver.certificates import bounds
from solver.certificates.bounds import Ranges
from solver.certificates.lighting.tones import Tones
from solver.certificates.lighting.tracks import Tracks
from solver.certificates.network import UNDERFLOW, Layer, Network
from solver.certificates.regions import Box

_TRACKED_LAYERS = 2
_FEW_UNITS = 64


@dataclass(frozen=True)
class Images(Box):
    """The part of the box in which every pixel is on its tone's track."""

    tracks: Tracks
    tone_of_pixel: np.ndarray

    @classmethod
    def of(cls, tones: Tones, tone_of_pixel: np.ndarray) -> "Images":
        lower, upper = (end[tone_of_pixel].astype(np.float64) for end in (tones.lower, tones.upper))
        return cls(lower, upper, tones.tracks, tone_of_pixel)

    def least(self, coefficients: np.ndarray) -> np.ndarray:
        """Pixels of one tone are equal, so their coefficients are added up before the slack is charged."""
        tracks, pixels = self.tracks, np.arange(len(self.lower))
        on_tones = sparse.csr_array((np.ones(len(pixels)), (self.tone_of_pixel, pixels))) @ coefficients
        loss = np.abs(tracks.slopes.T @ on_tones).sum(axis=0) + tracks.slack @ np.abs(on_tones)
        size = tracks.size[self.tone_of_pixel] @ np.abs(coefficients)
        error = (2 + tracks.slopes.shape[1]) * self.rounding * size
        return np.maximum(tracks.centre @ on_tones - loss - error, super().least(coefficients))


@np.errstate(all="ignore")  # an overflow or a NaN ends as no bound
def narrow(network: Network, images: Images) -> Ranges:
    """Layer by layer: intervals, then tracks carried forwards, then substitution for the unstable units."""
    values, ranges = images.tracks[images.tone_of_pixel], bounds.unknown(network)
    for depth, layer in enumerate(network.layers):
        units = _through(network, layer, values)
        ranges = ranges.narrowed(layer.units, *bounds.interval(network, images, ranges, layer))
        ranges = ranges.narrowed(layer.units, *units.ends())
        unstable = np.flatnonzero(ranges.unstable[layer.units])
        if _is_worth_substituting(depth, layer, len(unstable)):
            lines = bounds.plain_lines(bounds.chords(ranges), adaptive=False)
            for block in bounds.blocks(network, len(unstable)):
                ranges = bounds.narrow_units(network, images, ranges, layer, unstable[block], lines)
        values = values.then(units.rectified(ranges.lower[layer.units], ranges.upper[layer.units]))
    return ranges


def _is_worth_substituting(depth: int, layer: Layer, unstable: int) -> bool:
    """The first convolutions have the most units, and their tracks are nearly as good."""
    return depth >= _TRACKED_LAYERS or not sparse.issparse(layer.weights) or unstable <= _FEW_UNITS


def _through(network: Network, layer: Layer, values: Tracks) -> Tracks:
    """No value, and no sum of the parts of its track, is larger than the reach."""
    read, reach = values[layer.reads], values.size.max(initial=1.0)
    error = (2 * layer.drift + network.rounding * layer.mass + UNDERFLOW) * reach
    return Tracks(
        layer.weights @ read.centre + layer.bias,
        layer.weights @ read.slopes,
        layer.sizes @ read.slack + error,
    )
