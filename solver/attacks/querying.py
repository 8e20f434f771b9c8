"""The one loop of the searches without gradients. Each case has its own generator of points; answers are batched."""

from collections.abc import Generator
from dataclasses import dataclass
from itertools import compress
from typing import ClassVar

import numpy as np
from pydantic import Field

from solver.access import Access
from solver.attacks import Attack
from solver.attacks.efforts import Effort, Run
from solver.attacks.feedback import Feedback
from solver.attacks.gateway import Gateway
from solver.attacks.region import Region


@dataclass(frozen=True)
class Reply:
    point: np.ndarray
    """The proposal, brought into the allowed set."""
    loss: float
    failed: bool


Proposals = Generator[np.ndarray, Reply, None]


class QueryAttack(Attack):
    queries: int = Field(5000, ge=1, le=10_000_000, title="Queries", description="Points sent for each case.")

    roams: ClassVar[bool] = False
    """Whether it also asks about images outside the ball. Those never count as a success."""

    def proposals(self, region: Region, stream: np.random.Generator) -> Proposals:
        """An endless series of points [C, H, W] for a region of one row."""
        raise NotImplementedError

    def query(self, gateway: Gateway, runs: list[Run], points: np.ndarray) -> Feedback:
        if self.access is Access.LABELS:
            return gateway.labels(runs, points, self.draws)
        return gateway.scores(runs, points, self.draws)

    def search(self, gateway: Gateway, efforts: list[Effort]) -> None:
        runs = begun = [effort.begin() for effort in efforts]
        region = gateway.region(runs)
        series = [self.proposals(region[row : row + 1], run.stream) for row, run in enumerate(runs)]
        points = np.stack([next(each) for each in series])
        for _ in range(self.queries):
            if not (rows := gateway.admit(runs, self.draws)).all():
                runs, series = list(compress(runs, rows)), list(compress(series, rows))
                region, points = region[rows], points[rows]
            if not runs:
                break
            replies = self._ask(gateway, runs, region, points)
            points = np.stack([each.send(reply) for each, reply in zip(series, replies, strict=True)])
        for run in begun:
            run.effort.end(run)

    def _ask(self, gateway: Gateway, runs: list[Run], region: Region, points: np.ndarray) -> list[Reply]:
        points = np.clip(points, 0, 1) if self.roams else region.project(points)
        shown = region.encoding.round(points) if self.roams else region.encode(points)
        inside = region.holds(shown) if self.roams else np.ones(len(runs), dtype=bool)
        feedback = self.query(gateway, runs, shown)
        losses, failing = feedback.loss.tolist(), feedback.failing.tolist()
        leads = [np.inf] * len(runs) if feedback.leads is None else feedback.leads.min(axis=1).tolist()
        for row in np.flatnonzero(inside).tolist():
            runs[row].note(shown[row], losses[row], leads[row], failing[row])
            if feedback.leads is not None:
                runs[row].effort.pursuit.see(feedback.leads[row])
        threshold = runs[0].effort.threshold
        return [
            Reply(point, loss, share >= threshold)
            for point, loss, share in zip(points, losses, failing, strict=True)
        ]
