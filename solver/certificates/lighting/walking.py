"""Walking a cover from the whole of the protocol's ranges down to its last cell."""

from typing import Any

import numpy as np

from solver.certificates import bounds
from solver.certificates.bounds import Ranges
from solver.certificates.claim import Claim
from solver.certificates.container import Malformed
from solver.certificates.lighting.cover import Cell, Close, Cover, Cut
from solver.certificates.lighting.images import Images, narrow
from solver.certificates.lighting.tones import Brightening, Change, Relighting, Stretching
from solver.certificates.network import Uncheckable
from solver.certificates.regions import Box
from solver.encoding import Encoding
from solver.evidence import Case
from solver.threats import Threat
from solver.threats.semantic import Semantic
from solver.threats.transforms import Transform
from solver.threats.transforms.brightness import Brightness
from solver.threats.transforms.contrast import Contrast


def follow_cover(claim: Claim, threat: Threat, case: Case, body: dict[str, Any]) -> list[int]:
    """The rivals that are left standing in the first cell that has any."""
    walk = _Walk(claim, case.label, relighting_of(threat, case.original))
    for step in Cover.model_validate(body).steps:
        if standing := walk.take(step):
            return standing
    if walk.waiting:
        raise Malformed("its cells do not cover the parameters' ranges")
    return []


def relighting_of(threat: Threat, original: np.ndarray) -> Relighting:
    if not isinstance(threat, Semantic) or original.dtype != np.float32:
        raise Uncheckable("it is about the brightness and contrast of a float32 image, and the threat is not")
    return Relighting(original, tuple(map(_change, threat.transforms)), threat.encoding is Encoding.UINT8)


def _change(transform: Transform) -> Change:
    """By exact type, since a subclass may compute something else."""
    if type(transform) is Brightness:
        return Brightening(*transform.amount)
    if type(transform) is Contrast:
        return Stretching(*transform.factor, transform.centre if transform.about == "centre" else None)
    raise Uncheckable(f"it is about brightness and contrast, and the threat also has {transform.kind}")


class _Walk:
    """A cell stops waiting only when it is cut in two, or when every rival is ruled out in it."""

    def __init__(self, claim: Claim, label: int, relighting: Relighting) -> None:
        self.claim, self.label, self.relighting = claim, label, relighting
        self.waiting = [(relighting.whole, bounds.unknown(claim.network))]
        self.cleared: set[bytes] = set()  # listed images, which neighbouring cells share

    def take(self, step: Cut | Close) -> list[int]:
        if not self.waiting:
            raise Malformed("it has more steps than cells")
        cell, ranges = self.waiting.pop()
        if isinstance(step, Cut):
            ranges = narrow(self.claim.network, self._images(cell), ranges) if step.narrows else ranges
            self.waiting += [(part, ranges) for part in reversed(cell.parts(step))]
            return []
        if step.step == "list":
            return self._standing_on_list(cell)
        images = self._images(cell)
        return self._standing(images, narrow(self.claim.network, images, ranges))

    def _images(self, cell: Cell) -> Images:
        return Images.of(self.relighting.tones(cell), self.relighting.tone_of_pixel)

    def _standing_on_list(self, cell: Cell) -> list[int]:
        """The list may hold images that the cell does not give, so no range is inherited."""
        tables = self.relighting.listed(self.relighting.tones(cell))
        if tables is None:
            raise Malformed("it lists a cell that can give too many images")
        for table in tables:
            if table.tobytes() not in self.cleared and (standing := self._standing_on(table)):
                return standing
            self.cleared.add(table.tobytes())
        return []

    def _standing_on(self, table: np.ndarray) -> list[int]:
        network, image = self.claim.network, table[self.relighting.tone_of_pixel].astype(np.float64)
        point, ranges = Box(image, image), bounds.unknown(network)
        for layer in network.layers:
            ranges = ranges.narrowed(layer.units, *bounds.interval(network, point, ranges, layer))
        return self._standing(point, ranges)

    def _standing(self, region: Box, ranges: Ranges) -> list[int]:
        rivals = np.array(self.claim.rivals, dtype=np.intp)
        for adaptive in (False, True):
            shares = np.tile(self.claim.others == self.label, (len(rivals), 1)) * 1.0
            lines = bounds.plain_lines(bounds.chords(ranges), adaptive)
            if len(rivals):
                rivals = rivals[~self.claim.rules_out(rivals, shares, region, ranges, lines)]
        return rivals.tolist()
