"""Walking a cover from the whole of the protocol's ranges down to its last cell."""

from typing import Any

import numpy as np

from solver.certificate_format.container import Malformed
from solver.certificate_format.cover import Close, Cover, Cut
from solver.certificates import bounds
from solver.certificates.bounds import Lines, Ranges
from solver.certificates.claim import Claim
from solver.certificates.lighting.images import Images, narrow
from solver.certificates.lighting.tones import Brightening, Change, Relighting, Stretching, Tones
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
        self.waiting = [relighting.whole]
        self.cleared: set[bytes] = set()  # listed images, which neighbouring cells share

    def take(self, step: Cut | Close) -> list[int]:
        """The rivals that the step fails to rule out."""
        if not self.waiting:
            raise Malformed("it has more steps than cells")
        cell = self.waiting.pop()
        if isinstance(step, Cut):
            self.waiting += reversed(cell.parts(step))
            return []
        tones = self.relighting.tones(cell)
        return self._standing_on_list(tones) if step.step == "list" else self._standing_in_cell(tones)

    def _standing_in_cell(self, tones: Tones) -> list[int]:
        """Each pass is dearer than the last, and runs only if a rival is left."""
        network, images = self.claim.network, Images.of(tones, self.relighting.tone_of_pixel)
        ranges = narrow(network, images)
        standing = self._standing(self.claim.rivals, images, ranges)
        for lines_for in (_parallel, _adaptive):
            if standing:
                ranges = bounds.narrow(network, images, ranges, lines_for)
                standing = self._standing(standing, images, ranges)
        return standing

    def _standing_on_list(self, tones: Tones) -> list[int]:
        tables = self.relighting.listed(tones)
        if tables is None:
            raise Malformed("it lists a cell that can give too many images")
        for table in tables:
            if table.tobytes() not in self.cleared and (standing := self._standing_on_image(table)):
                return standing
            self.cleared.add(table.tobytes())
        return []

    def _standing_on_image(self, table: np.ndarray) -> list[int]:
        network, image = self.claim.network, table[self.relighting.tone_of_pixel].astype(np.float64)
        point, ranges = Box(image, image), bounds.unknown(network)
        for layer in network.layers:
            ranges = ranges.narrowed(layer.units, *bounds.interval(network, point, ranges, layer))
        return self._standing(self.claim.rivals, point, ranges)

    def _standing(self, rivals: list[int], region: Box, ranges: Ranges) -> list[int]:
        """Those that the label is not proved to lead."""
        standing = np.array(rivals, dtype=np.intp)
        for lines_for in (_parallel, _adaptive):
            if len(standing):
                shares = np.tile(self.claim.others == self.label, (len(standing), 1)) * 1.0
                standing = standing[
                    ~self.claim.rules_out(standing, shares, region, ranges, lines_for(ranges))
                ]
        return standing.tolist()


def _parallel(ranges: Ranges) -> Lines:
    return bounds.plain_lines(bounds.chords(ranges), adaptive=False)


def _adaptive(ranges: Ranges) -> Lines:
    return bounds.plain_lines(bounds.chords(ranges), adaptive=True)
