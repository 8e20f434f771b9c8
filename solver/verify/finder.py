"""Looking for witnesses near the points where relaxations are least."""

from collections.abc import Callable

import numpy as np

from solver.verify.reduction import Reduced
from solver.verify.sketch import Sketch

_STARTS = 16
_STEPS = 20
_FIRST_STEP = 0.6  # of the box's radius
_LAST_STEP = 0.05
_MOMENTUM = 0.5
_BACK_OFF = 1.5  # each fruitless descent lengthens the wait for the next by this factor
_LONGEST_WAIT = 50  # batches
_ROUNDING = 1e-6  # float32 can put a point that meets a clause this far from it


class Found(Exception):
    """The caller has accepted a point."""


class Finder:
    """Offers the caller points that meet a clause of `members` [clauses, outputs], each deeper than the last."""

    def __init__(
        self,
        reduced: Reduced,
        sketch: Sketch,
        members: np.ndarray,
        offer: Callable[[np.ndarray], bool],
        checkpoint: Callable[[], None],
    ) -> None:
        self.network, self.sketch, self.members = reduced.network, sketch, members
        self.offer, self.checkpoint = offer, checkpoint
        self.refused = np.full(len(members), np.inf)  # the shortfall of each clause's deepest refused point
        self.waited, self.patience = 0, 2.0

    @property
    def met(self) -> np.ndarray:
        """[clauses]: those that a refused point meets. No bound can rule them out."""
        return self.refused <= 0

    def look(self, points: np.ndarray, clauses: np.ndarray) -> None:
        """Try the sketch's points [B, inputs], each for one of `clauses` [B]. Raises `Found`."""
        shortfalls = self._rows(self.sketch.evaluate(points)[0], clauses).max(axis=1)
        best = np.argsort(shortfalls)[:_STARTS]
        self.waited += 1
        if shortfalls[best[0]] <= 0 or self.waited >= self.patience:
            self.waited, self.patience = 0, min(self.patience * _BACK_OFF, _LONGEST_WAIT)
            self.search(points[best], clauses[best])

    def search(self, points: np.ndarray, clauses: np.ndarray) -> None:
        """Descend from every point, and offer the deepest for each clause. Raises `Found`."""
        points, shortfalls = self._descend(points, clauses)
        for index in np.argsort(shortfalls):
            if shortfalls[index] <= _ROUNDING:
                self._submit(self.sketch.unscale(points[index]), clauses[index])

    def _rows(self, outputs: np.ndarray, clauses: np.ndarray) -> np.ndarray:
        return np.where(self.members[clauses], outputs, -np.inf)

    def _submit(self, point: np.ndarray, clause: int) -> None:
        if self.sketch.ball is not None:
            point = self.sketch.ball.pull_in(point[None])[0]
        shortfall = self.network.evaluate(point[None])[0, self.members[clause]].max()
        if shortfall <= _ROUNDING and shortfall < self.refused[clause]:
            if self.offer(point):
                raise Found
            self.refused[clause] = shortfall

    def _descend(self, points: np.ndarray, clauses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The best point on each path, and its shortfall."""
        best, least = points.copy(), np.full(len(points), np.inf)
        velocity = np.zeros_like(points)
        for size in np.geomspace(_FIRST_STEP, _LAST_STEP, _STEPS).tolist():
            self.checkpoint()
            outputs, relus = self.sketch.evaluate(points)
            rows = self._rows(outputs, clauses)
            shortfalls = rows.max(axis=1)
            better = shortfalls < least
            best[better], least[better] = points[better], shortfalls[better]
            velocity = _MOMENTUM * velocity + self.sketch.gradient(rows.argmax(axis=1), relus > 0)
            points = self._step(points, velocity, size)
        return best, least

    def _step(self, points: np.ndarray, gradients: np.ndarray, size: float) -> np.ndarray:
        """In a ball, a move towards its lowest point stays inside, and needs no projection."""
        lowest = self.sketch.lowest_points(gradients)
        if self.sketch.ball is None:
            return np.clip(points + size * lowest, -1, 1)
        return points + size * (lowest - points)
