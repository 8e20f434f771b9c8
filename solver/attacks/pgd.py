import math
from typing import Literal

import numpy as np
from pydantic import ConfigDict, Field

from solver.attacks.descent import GradientAttack, Stepper
from solver.attacks.region import Region
from solver.threats.norms import Norm

LAST_STEP = 0.02
"""As a share of the first."""


class Pgd(GradientAttack):
    """Projected gradient descent (Madry et al. 2018). Its steps follow a fixed schedule, so noise cannot upset them."""

    model_config = ConfigDict(title="PGD")

    kind: Literal["pgd"] = "pgd"
    step_size: float = Field(1, gt=0, le=100, title="First step", description="As a share of epsilon.")
    decay: bool = Field(
        True, title="Shrink the steps", description="Along a cosine, so that the last ones settle."
    )
    momentum: float = Field(
        0, ge=0, lt=1, title="Momentum", description="How much of the earlier gradients each direction keeps."
    )

    def stepper(self, points: np.ndarray) -> Stepper:
        return _Scheduled(self, points)

    def size_at(self, step: int) -> float:
        remaining = (1 + math.cos(math.pi * step / self.steps)) / 2 if self.decay else 1
        return self.step_size * (LAST_STEP + (1 - LAST_STEP) * remaining)


class _Scheduled(Stepper):
    def __init__(self, attack: Pgd, points: np.ndarray) -> None:
        self.attack = attack
        self.direction = np.zeros_like(points)

    def advance(
        self, step: int, region: Region, points: np.ndarray, loss: np.ndarray, gradients: np.ndarray
    ) -> np.ndarray:
        if momentum := self.attack.momentum:
            scaled = gradients / np.maximum(Norm.L1.sizes(gradients), 1e-30)
            gradients = self.direction = momentum * self.direction + scaled
        return region.project(points + self.attack.size_at(step) * region.stride(points, gradients))
