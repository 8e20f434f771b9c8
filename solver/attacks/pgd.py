"""Projected gradient descent (Madry et al. 2018) towards one rival class at a time."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch

from solver.errors import InputError
from solver.threats.norms import Norm, into_ball, stride

Outputs = Callable[[torch.Tensor], torch.Tensor]

FIRST_STEP = 1.0
"""In radii. Steps then shrink along a cosine, so that the last ones settle."""
LAST_STEP = 0.02


@dataclass(frozen=True)
class Runs:
    """R independent runs. Each changes an original, and tries to put its rival ahead of its safe classes."""

    originals: np.ndarray
    """[R, C, H, W]"""
    starts: np.ndarray
    """[R, C, H, W]: the changes to start from, which need not lie in the ball."""
    room: tuple[np.ndarray, np.ndarray]
    """[R, C, H, W] twice: how far each pixel may fall and rise."""
    rivals: np.ndarray
    """[R]"""
    safe: np.ndarray
    """[R, classes]: which answers are no failure."""


@dataclass(frozen=True)
class Descent:
    points: np.ndarray
    """[R, C, H, W]: each run's best iterate, which need not be its last."""
    leads: np.ndarray
    """[R]: the best safe output minus the rival's there. Below zero, the rival is ahead."""


def descend(outputs: Outputs, runs: Runs, norm: Norm, radius: float, steps: int) -> Descent:
    changes = into_ball(runs.starts, runs.room, norm, radius)
    best_changes, best_leads = changes.copy(), np.full(len(changes), np.inf)
    for step in range(steps):
        leads, gradients = _leads_and_gradients(outputs, runs, runs.originals + changes)
        improved = leads < best_leads
        best_changes[improved], best_leads[improved] = changes[improved], leads[improved]
        if norm is not Norm.LINF:
            gradients = _unblocked(gradients, changes, runs.room)
        changes = changes - _step_size(step, steps) * stride(gradients, norm, radius)
        changes = into_ball(changes, runs.room, norm, radius)
    return Descent(runs.originals + best_changes, best_leads)


def _step_size(step: int, steps: int) -> float:
    return LAST_STEP + (FIRST_STEP - LAST_STEP) * (1 + math.cos(math.pi * step / steps)) / 2


def _unblocked(gradients: np.ndarray, changes: np.ndarray, room: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
    """A pixel that is already at 0 or 1 should not use up the step's length."""
    return np.where(np.where(gradients > 0, changes <= room[0], changes >= room[1]), 0, gradients)


def _leads_and_gradients(outputs: Outputs, runs: Runs, images: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    points = torch.tensor(images, dtype=torch.float32, requires_grad=True)
    scores = outputs(points)
    best_safe = scores.masked_fill(~torch.from_numpy(runs.safe), -math.inf).amax(dim=1)
    leads = best_safe - scores[torch.arange(len(scores)), torch.from_numpy(runs.rivals)]
    (gradients,) = torch.autograd.grad(leads.sum(), points)
    if not gradients.isfinite().all():
        raise InputError(
            "The gradient is NaN or infinite, so a failed attack would say nothing about this case."
        )
    return leads.detach().numpy(), gradients.numpy().astype(np.float64)
