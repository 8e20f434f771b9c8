"""Projected gradient descent (Madry et al. 2018) on the label's lead over one rival class at a time."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch

from solver.errors import InputError

Outputs = Callable[[torch.Tensor], torch.Tensor]

FIRST_STEP = 0.5
"""As a share of the box's width. Steps then shrink along a cosine, so that the last ones settle into a corner."""
LAST_STEP = 0.01


@dataclass(frozen=True)
class Descent:
    points: np.ndarray
    """[R, C, H, W]: each run's best iterate, which need not be its last."""
    leads: np.ndarray
    """[R]: the label's output minus the rival's there. Below zero, the rival is ahead."""


def descend(
    outputs: Outputs,
    starts: np.ndarray,
    limits: tuple[np.ndarray, np.ndarray],
    labels: np.ndarray,
    rivals: np.ndarray,
    steps: int,
) -> Descent:
    """Make R independent runs of `steps` gradients each, from `starts` [R, C, H, W] and within `limits`."""
    points, lower, upper = (torch.from_numpy(array) for array in (starts, *limits))
    classes = torch.from_numpy(np.stack([labels, rivals], axis=1))
    best_points, best_leads = points.clone(), torch.full((len(points),), math.inf)
    for step in range(steps):
        leads, gradient = _lead_and_gradient(outputs, points, classes)
        improved = leads < best_leads
        best_points[improved], best_leads[improved] = points[improved], leads[improved]
        points = torch.clamp(
            points - _step_size(step, steps) * (upper - lower) * gradient.sign(), lower, upper
        )
    return Descent(best_points.numpy(), best_leads.numpy())


def _step_size(step: int, steps: int) -> float:
    return LAST_STEP + (FIRST_STEP - LAST_STEP) * (1 + math.cos(math.pi * step / steps)) / 2


def _lead_and_gradient(
    outputs: Outputs, points: torch.Tensor, classes: torch.Tensor
) -> tuple[torch.Tensor, torch.Tensor]:
    points = points.detach().requires_grad_()
    own, rival = outputs(points).gather(1, classes).unbind(1)
    (gradient,) = torch.autograd.grad((own - rival).sum(), points)
    if not gradient.isfinite().all():
        raise InputError(
            "The gradient is NaN or infinite, so a failed attack would say nothing about this case."
        )
    return (own - rival).detach(), gradient
