"""Directions that serve the classifier and the detector together (Bryniarski et al. 2022)."""

import math

import torch
from torch import Tensor

from solver.attacks.aims import Aim, Evasion


def climb(loss: Tensor, points: Tensor, keep_graph: bool = False) -> Tensor:
    """Each row's gradient. An output that does not depend on the input has a gradient of zero."""
    if not loss.requires_grad:
        return torch.zeros_like(points)
    return torch.autograd.grad(loss.sum(), points, retain_graph=keep_graph, materialize_grads=True)[0]


def evade(aim: Aim, points: Tensor, loss: Tensor, ahead: Tensor, excess: Tensor) -> tuple[Tensor, Tensor]:
    """The value [R] to rank points by, and the direction to move in.

    `loss`, `ahead` (the rival's margin) and `excess` (of suspicion over the limit) are all [R, answers].
    """
    if aim.detector is Evasion.JOINT:
        joint = (loss - aim.weight * excess.relu()).mean(dim=1)
        return joint, climb(joint, points)
    loss, ahead, excess = loss.mean(dim=1), ahead.mean(dim=1), excess.mean(dim=1)
    must_hide = (ahead > 0) & (excess > 0)
    value = torch.where(must_hide, 0.5 - excess.atan() / math.pi, torch.where(ahead > 0, 0.5 + ahead, ahead))
    if aim.detector is Evasion.SELECTIVE:
        return value, climb(torch.where(must_hide, -excess, loss), points)
    fooling, hiding = climb(loss, points, keep_graph=True), climb(-excess, points)
    # Under the limit there is suspicion to spare, and refusing to spend it would stall the search.
    towards_rival = torch.where(excess[:, None, None, None] > 0, _across(fooling, hiding), fooling)
    return value, torch.where(must_hide[:, None, None, None], _across(hiding, fooling), towards_rival)


def _across(direction: Tensor, other: Tensor) -> Tensor:
    """The part of `direction` that does not undo `other`. Where they agree there is nothing to take out."""
    axes = (1, 2, 3)
    unit = other / torch.linalg.vector_norm(other, dim=axes, keepdim=True).clamp(min=1e-30)
    return direction - (direction * unit).sum(dim=axes, keepdim=True).clamp(max=0) * unit
