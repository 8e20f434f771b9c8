"""Branch and bound on the parameters of a change of lighting."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import Enum, auto

import numpy as np

from solver.budget import Budget, OutOfTime
from solver.certificate_format.cover import Close, Cover, Cut
from solver.verify.box import Box
from solver.verify.decision import Verdict
from solver.verify.errors import Unverifiable
from solver.verify.lighting.leads import bound_leads
from solver.verify.lighting.tones import Lighting, Shades
from solver.verify.lighting.zonotope import Zonotope
from solver.verify.network import Network

_MAX_BATCH = 32
_BATCH_UNITS = 200_000
_MAX_REFUSALS = 64
_MOST_LISTED = 3  # tones that may take either of two levels, in a cell whose images are listed


@dataclass(frozen=True)
class Result:
    verdict: Verdict
    cells: int
    """How many had the network bounded over them."""
    images: int
    """How many were bounded one by one, in cells too small for anything else to help."""
    cover: Cover | None
    """For a proof, its cuts and how each last cell was closed."""


class _Work(Enum):
    BOUND = auto()
    LIST = auto()
    CUT = auto()


@dataclass(frozen=True)
class _Cell:
    parameters: Box
    """[axes]"""
    layers: tuple[Box, ...] = ()
    tones: Box | None = None
    """Like `layers`, those of the cell that it was cut from."""
    path: bytes = b""
    """For each cut that led here, 0 for the lower half and 1 for the upper."""


@np.errstate(all="ignore")  # an overflow ends as an infinite bound
def decide_lighting(
    network: Network,
    lighting: Lighting,
    rows: np.ndarray,
    floor: float,
    *,
    budget: Budget,
    accept: Callable[[np.ndarray], bool],
) -> Result:
    """Prove that all of `rows` [R, outputs] times the outputs exceed `floor`, for every image of `lighting`.

    `accept` is offered parameters [axes] at which they seem not to, and ends the search by taking them.
    """
    search = _Search(network, lighting, rows, floor, budget, accept)
    verdict = Verdict.TIMEOUT
    with suppress(OutOfTime):
        verdict = search.run()
    cover = Cover(steps=[search.steps[path] for path in sorted(search.steps)])
    return Result(verdict, search.cells, len(search.listed), cover if verdict is Verdict.PROVED else None)


class _Search:
    """Depth first, and the cells that came nearest to failing first. A cell leaves only by a proof or a cut."""

    def __init__(
        self,
        network: Network,
        lighting: Lighting,
        rows: np.ndarray,
        floor: float,
        budget: Budget,
        accept: Callable[[np.ndarray], bool],
    ) -> None:
        self.network, self.lighting, self.rows, self.floor = network, lighting, rows, floor
        self.budget, self.accept = budget, accept
        self.batch = int(np.clip(_BATCH_UNITS // sum(network.widths), 1, _MAX_BATCH))
        self.waiting = [_Cell(lighting.whole)]
        self.listed: dict[bytes, bool] = {}
        self.steps: dict[bytes, Cut | Close] = {}  # by the cells' paths
        self.cells = self.refusals = 0
        self.is_provable = True

    def run(self) -> Verdict:
        while self.waiting and self.refusals < _MAX_REFUSALS:
            self.budget.check()
            cells, self.waiting = self.waiting[-self.batch :], self.waiting[: -self.batch]
            parameters = _stacked([cell.parameters for cell in cells])
            shades = self.lighting.over(parameters)
            leads = self._leads_at(parameters.centre, shades)
            if self._offer(parameters.centre, leads):
                return Verdict.WITNESS
            still_open = self._close(cells, shades)
            for at in sorted(still_open, key=lambda at: -leads[at]):
                self._cut(replace(cells[at], layers=still_open[at]), shades[at : at + 1])
        return Verdict.PROVED if self.is_provable and not self.waiting else Verdict.UNDECIDED

    def _leads_at(self, points: np.ndarray, shades: Shades) -> np.ndarray:
        """Also a guard against a transform that computes something else: proofs would be about other images."""
        images = np.stack([self.lighting.render(point).ravel() for point in points])
        pixels = shades.ranges[:, self.lighting.tones]
        if not ((pixels.lower <= images) & (images <= pixels.upper)).all():
            raise Unverifiable(
                "A rendered image lies outside the verifier's ranges for it, so nothing is proved."
            )
        return (self.network.evaluate(images) @ self.rows.T).min(axis=1)

    def _offer(self, points: np.ndarray, leads: np.ndarray) -> bool:
        for at in np.argsort(leads)[: int((leads <= self.floor).sum())]:
            if self.accept(points[at]):
                return True
            self.refusals += 1
        return False

    def _close(self, cells: list[_Cell], shades: Shades) -> dict[int, tuple[Box, ...]]:
        """The cells that stay open, by their places, with the ranges of their layers."""
        work = [_work_for(cell, shades[at : at + 1]) for at, cell in enumerate(cells)]
        still_open = {at: cell.layers for at, cell in enumerate(cells)}
        for at in range(len(cells)):
            if work[at] is _Work.LIST and self._holds_for_each(shades[at : at + 1].listed()):
                del still_open[at]
                self.steps[cells[at].path] = Close(step="list")
        if places := [at for at in range(len(cells)) if work[at] is _Work.BOUND]:
            self.cells += len(places)
            holds, layers = self._bound(shades[places], [cells[at] for at in places])
            for row, at in enumerate(places):
                still_open[at] = tuple(Box(each.lower[row].copy(), each.upper[row].copy()) for each in layers)
                if holds[row]:
                    del still_open[at]
                    self.steps[cells[at].path] = Close(step="bound")
        return still_open

    def _bound(self, shades: Shades, cells: list[_Cell]) -> tuple[np.ndarray, tuple[Box, ...]]:
        tones = self.lighting.tones
        known = tuple(_stacked(list(each)) for each in zip(*(cell.layers for cell in cells), strict=False))
        lower, layers = bound_leads(
            self.network,
            shades.ranges[:, tones],
            Zonotope(shades.form, tones),
            known,
            self.rows,
            self.budget.check,
        )
        return np.asarray((lower > self.floor).all(axis=1)), layers

    def _holds_for_each(self, tables: np.ndarray) -> bool:
        """`tables` [images, tones] may include some that the cell does not, so no range is inherited."""
        if fresh := [table for table in tables if table.tobytes() not in self.listed]:
            holds, _ = self._bound(Shades.exactly(np.stack(fresh)), [])
            self.listed.update(zip((table.tobytes() for table in fresh), holds.tolist(), strict=True))
        return all(self.listed[table.tobytes()] for table in tables)

    def _cut(self, cell: _Cell, shades: Shades) -> None:
        can_cut = cell.parameters.lower < cell.parameters.upper
        if not can_cut.any() or not shades.ranges.radius.any():
            self.is_provable, self.refusals = False, self.refusals + 1
            return
        axis = int(np.where(can_cut, shades.sway[0], -1).argmax())
        halves = _halves(cell.parameters, axis)
        self.steps[cell.path] = Cut(axis=axis, at=float(halves[0].upper[axis]))
        self.waiting += [
            _Cell(half, cell.layers, shades.ranges, cell.path + bytes([side]))
            for side, half in enumerate(halves)
        ]


def _work_for(cell: _Cell, shades: Shades) -> _Work:
    if shades.choices() <= _MOST_LISTED:
        return _Work.LIST
    is_no_narrower = cell.tones is not None and np.array_equal(cell.tones.radius, shades.ranges.radius)
    return _Work.CUT if is_no_narrower else _Work.BOUND


def _halves(cell: Box, axis: int) -> tuple[Box, Box]:
    """A parameter is a float64, so none lies between the halves."""
    middle = np.clip(cell.centre[axis], cell.lower[axis], np.nextafter(cell.upper[axis], -np.inf))
    is_cut = np.arange(len(cell)) == axis
    return (
        Box(cell.lower, np.where(is_cut, middle, cell.upper)),
        Box(np.where(is_cut, np.nextafter(middle, np.inf), cell.lower), cell.upper),
    )


def _stacked(boxes: list[Box]) -> Box:
    return Box(np.stack([box.lower for box in boxes]), np.stack([box.upper for box in boxes]))
