import math
from typing import Literal

import numpy as np
from pydantic import ConfigDict

from solver.attacks.descent import GradientAttack, Stepper
from solver.attacks.region import Region

FIRST_STEP = 2.0
"""In radii."""
MOMENTUM = 0.25
RISING_SHARE = 0.75


class Apgd(GradientAttack):
    """Gradient descent that halves its step and returns to its best point when it stalls (Croce and Hein 2020)."""

    model_config = ConfigDict(title="APGD")

    kind: Literal["apgd"] = "apgd"

    rank = 0

    def stepper(self, points: np.ndarray) -> Stepper:
        return _Adaptive(self.steps, points)


def checkpoints(steps: int) -> dict[int, int]:
    """The steps at which progress is reviewed, each with the length of the window that it closes."""
    windows, previous, percent, gap = {}, 0, 22, 22
    while (step := math.ceil(percent * steps / 100)) < steps:
        if step > previous:
            windows[step], previous = step - previous, step
        gap = max(gap - 3, 6)
        percent += gap
    return windows


class _Adaptive(Stepper):
    def __init__(self, steps: int, points: np.ndarray) -> None:
        count = len(points)
        self.windows = checkpoints(steps)
        self.sizes = np.full((count, 1, 1, 1), FIRST_STEP, np.float32)
        self.previous, self.best_points, self.best_gradients = points, points.copy(), np.zeros_like(points)
        self.last_loss, self.best_loss = np.full(count, np.inf), np.full(count, -np.inf)
        self.reviewed_loss = np.full(count, -np.inf)
        self.rises, self.was_halved = np.zeros(count, int), np.zeros(count, bool)

    def advance(
        self, step: int, region: Region, points: np.ndarray, loss: np.ndarray, gradients: np.ndarray
    ) -> np.ndarray:
        self._remember(points, loss, gradients)
        if step in self.windows:
            stalled = self._review(self.windows[step])[:, None, None, None]
            points = np.where(stalled, self.best_points, points)
            gradients = np.where(stalled, self.best_gradients, gradients)
            self.previous = np.where(stalled, points, self.previous)
        moved = region.project(points + self.sizes * region.stride(points, gradients))
        if step:
            moved = region.project(
                points + (1 - MOMENTUM) * (moved - points) + MOMENTUM * (points - self.previous)
            )
        self.previous = points
        return moved

    def _remember(self, points: np.ndarray, loss: np.ndarray, gradients: np.ndarray) -> None:
        self.rises += loss > self.last_loss
        self.last_loss = loss
        better = loss > self.best_loss
        self.best_loss[better] = loss[better]
        self.best_points[better], self.best_gradients[better] = points[better], gradients[better]

    def _review(self, window: int) -> np.ndarray:
        oscillates = self.rises <= RISING_SHARE * window
        stalled = oscillates | (~self.was_halved & (self.best_loss <= self.reviewed_loss))
        self.sizes[stalled] /= 2
        self.was_halved, self.reviewed_loss, self.rises = (
            stalled,
            self.best_loss.copy(),
            np.zeros_like(self.rises),
        )
        return stalled
