import bisect
import math
from typing import ClassVar, Literal

import numpy as np
from pydantic import ConfigDict, Field

from solver.access import Access
from solver.attacks.aims import Evasion
from solver.attacks.efforts import Run
from solver.attacks.feedback import Feedback
from solver.attacks.gateway import Gateway
from solver.attacks.querying import Proposals, QueryAttack
from solver.attacks.region import Region
from solver.threats.norms import Norm

FIRST_AREA = 0.8
HALVINGS = (0.001, 0.005, 0.02, 0.05, 0.1, 0.2, 0.4, 0.6, 0.8)
"""The shares of the budget after which a square's area is halved."""
REDRAWS = 10


class Square(QueryAttack):
    """Change one random square at a time, and keep what raises the margin (Andriushchenko et al. 2020)."""

    model_config = ConfigDict(title="Square")

    kind: Literal["square"] = "square"
    detector: Literal["ignore", "selective"] = Field(
        "selective",
        title="Against the rejection rule",
        description="Ignore it, or lower its score once a rival is ahead. Where a rejection is a failure, the second "
        "raises its score instead.",
    )

    access: ClassVar[Access] = Access.SCORES

    @property
    def ignores_guard(self) -> bool:
        return self.detector == "ignore"

    def query(self, gateway: Gateway, runs: list[Run], points: np.ndarray) -> Feedback:
        return gateway.scores(runs, points, self.draws, Evasion(self.detector))

    def proposals(self, region: Region, stream: np.random.Generator) -> Proposals:
        best = yield _stripes(region, stream)
        repaint = _to_a_corner if region.norm is Norm.LINF else _with_a_bump
        for query in range(self.queries):
            area = FIRST_AREA / 2 ** bisect.bisect_left(HALVINGS, query / self.queries)
            is_caught = best.loss > 0 and not (best.failed or self.ignores_guard)
            move = _part_way_back if is_caught and query % 2 else repaint
            reply = yield move(region, best.point, area, stream)
            # Taking ties lets the search cross the plateaus that rounding and votes make.
            if reply.loss >= best.loss or math.isnan(best.loss):
                best = reply

    def describe(self) -> str:
        return f"{self.queries} queries of Square{self._conditions()}"


def _stripes(region: Region, stream: np.random.Generator) -> np.ndarray:
    (original,) = region.originals
    signs = stream.choice(np.array([-1, 1], np.float32), (original.shape[0], 1, original.shape[2]))
    return original + signs * region.radius / original.size ** (1 / region.norm.order)


def _window(
    shape: tuple[int, ...], pixels: float, stream: np.random.Generator
) -> tuple[tuple[slice, ...], np.ndarray]:
    """A square of about so many pixels, and whether each channel goes up in it."""
    channels, height, width = shape
    rows = min(max(round(math.sqrt(pixels)), 1), height)
    columns = min(max(round(pixels / rows), 1), width) if rows == height else min(rows, width)
    drawn = stream.random(2 + channels)
    top, left = int(drawn[0] * (height - rows + 1)), int(drawn[1] * (width - columns + 1))
    return np.s_[:, top : top + rows, left : left + columns], drawn[2:, None, None] < 0.5


def _to_a_corner(region: Region, point: np.ndarray, area: float, stream: np.random.Generator) -> np.ndarray:
    for _ in range(REDRAWS):
        window, rises = _window(point.shape, area * point[0].size, stream)
        patch = np.where(rises, region.upper[0][window], region.lower[0][window])
        if (patch != point[window]).any():
            break
    painted = point.copy()
    painted[window] = patch
    return painted


def _part_way_back(region: Region, point: np.ndarray, area: float, stream: np.random.Generator) -> np.ndarray:
    """A wrong answer that is also accepted may lie well inside the ball."""
    window, _ = _window(point.shape, area * point[0].size, stream)
    faded = point.copy()
    faded[window] += stream.random() * (region.originals[0][window] - point[window])
    return faded


def _with_a_bump(region: Region, point: np.ndarray, area: float, stream: np.random.Generator) -> np.ndarray:
    """Add to a square, and scale the whole change back to the edge, so that the rest of the image pays for it."""
    (original,), length = region.originals, region.radius * min(1, 3 * math.sqrt(area))
    is_sparse = region.norm is Norm.L1
    window, rises = _window(point.shape, length / len(point) if is_sparse else area * point[0].size, stream)
    bumped = point.copy()
    bumped[window] += np.where(rises, length, -length) / bumped[window].size ** (1 / region.norm.order)
    change = np.clip(bumped, 0, 1) - original
    # In L1 the projection does better than scaling: it empties the pixels that have changed least.
    return original + change * (1 if is_sparse else region.radius / max(region.norm.of(change), 1e-30))
