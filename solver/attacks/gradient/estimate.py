"""The gradient of a loss, averaged over draws (Athalye et al. 2018), in batches of bounded size."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from solver.attacks.aims import Aim, Evasion
from solver.attacks.efforts import Run
from solver.attacks.feedback import Feedback
from solver.attacks.goal import Goal
from solver.attacks.gradient.evasion import climb, evade
from solver.attacks.gradient.losses import loss_of, margin
from solver.attacks.gradient.pooling import pooled
from solver.cost import Meter
from solver.system import Response
from solver.system.gradients import Trace, trace

BATCH_VALUES = 320_000
"""Input values in one backward pass: two images of 224 pixels, or 400 of MNIST's."""
DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")

Figures = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]
"""The fields of `Feedback`."""


def estimate(
    goal: Goal, runs: Sequence[Run], points: np.ndarray, draws: int, aim: Aim, meter: Meter
) -> Feedback:
    """How the draws are grouped depends on the image's size alone, so the batch cannot change the estimate."""
    room = max(1, BATCH_VALUES // max(map(math.prod, goal.system.shapes(points.shape[1:]))))
    step = max(1, room // draws)
    parts = [
        _Batch(goal, runs[at : at + step], points[at : at + step], aim, meter).mean_over(draws, room)
        for at in range(0, len(runs), step)
    ]
    return Feedback(*map(np.concatenate, zip(*parts, strict=True)))


@dataclass(frozen=True)
class _Batch:
    goal: Goal
    runs: Sequence[Run]
    points: np.ndarray
    aim: Aim
    meter: Meter

    def mean_over(self, draws: int, room: int) -> Sequence[np.ndarray]:
        if draws <= room:
            return self._read(draws)
        totals: list[np.ndarray] = [np.zeros((), np.float32)] * 4
        for done in range(0, draws, room):
            count = min(room, draws - done)
            totals = [
                total + part * (count / draws) for total, part in zip(totals, self._read(count), strict=True)
            ]
        return totals

    @torch.enable_grad()
    def _read(self, draws: int) -> Figures:
        system, count = self.goal.system, len(self.runs)
        points = torch.tensor(self.points, device=DEVICE, requires_grad=True)
        images = points if draws == 1 else points.repeat_interleave(draws, dim=0)
        streams = [run.stream for run in self.runs for _ in range(draws)]
        followed = system.bare(self.points.shape[1:]) if self.aim.is_bare else system
        traced = trace(followed, images, streams, self.aim.surrogate, self.meter)
        logits = pooled(traced.logits.reshape(count, draws, -1), system.aggregation)
        excess = self._excess(traced)
        loss, gradients = self._climb(points, logits, excess)
        labels = np.repeat(self._labels, logits.shape[1])
        leads = self.goal.leads(_array(logits.flatten(0, 1)), labels).reshape(logits.shape).mean(axis=1)
        failing = self.goal.occurs(self._response(traced, excess), labels).reshape(count, -1).mean(axis=1)
        return failing, _array(loss), leads, _array(gradients)

    @property
    def _labels(self) -> np.ndarray:
        return np.array([run.effort.pursuit.case.label for run in self.runs])

    def _excess(self, traced: Trace) -> Tensor | None:
        """[R, answers]: suspicion above the limit, if the search follows it."""
        if self.aim.detector is Evasion.IGNORE or traced.suspicion is None:
            return None
        excess = traced.suspicion.reshape(len(self.runs), -1) - self.goal.limit
        return excess.mean(dim=1, keepdim=True) if self.goal.system.aggregation else excess

    def _climb(self, points: Tensor, logits: Tensor, excess: Tensor | None) -> tuple[Tensor, Tensor]:
        if excess is not None and self.goal.failure.rejection == "failure":
            return excess.mean(dim=1), climb(excess.mean(dim=1), points)
        is_safe, is_sought = self._masks()
        loss = loss_of(self.aim.loss, logits, is_safe, is_sought, self.runs[0].rival is not None)
        if excess is None:
            return loss.mean(dim=1), climb(loss.mean(dim=1), points)
        return evade(self.aim, points, loss, margin(logits, is_safe, is_sought) - self.goal.margin, excess)

    def _masks(self) -> tuple[Tensor, Tensor]:
        """[R, 1, classes] twice: the answers that are no failure, and those that the run is after."""
        is_rival = is_sought = self.goal.rivals(self._labels)
        if self.runs[0].rival is not None:
            is_sought = np.arange(is_rival.shape[1]) == np.array([[run.rival] for run in self.runs])
        return torch.tensor(~is_rival[:, None], device=DEVICE), torch.tensor(
            is_sought[:, None], device=DEVICE
        )

    def _response(self, traced: Trace, excess: Tensor | None) -> Response:
        """The twin's answers, combined by the system's real rule."""
        outputs = _array(traced.outputs)
        if aggregation := self.goal.system.aggregation:
            shape = (len(self.runs), -1, outputs.shape[1])
            outputs = aggregation.combine(
                *(_array(each).reshape(shape) for each in (traced.logits, traced.probabilities))
            )
        return Response(
            outputs, np.zeros(len(outputs), bool) if excess is None else _array(excess).ravel() > 0
        )


def _array(tensor: Tensor) -> np.ndarray:
    return tensor.detach().cpu().numpy()
