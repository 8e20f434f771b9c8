"""One gradient, seen at every point of the pipeline."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from solver.attacks.aims import Aim
from solver.attacks.goal import Goal
from solver.attacks.gradient.losses import loss_of
from solver.diagnostics.bench import Bench
from solver.evidence import Case
from solver.system.gradients import trace


@dataclass(frozen=True)
class Probe:
    """Each list has an array [N, values] for what enters each stage, for what enters the model, and for its outputs."""

    values: list[np.ndarray]
    gradients: list[np.ndarray]
    """Of the classifier's loss."""


@torch.enable_grad()
def probe(
    bench: Bench, aim: Aim, cases: Sequence[Case], points: np.ndarray, streams: Sequence[np.random.Generator]
) -> Probe:
    bench.go_on()
    system = bench.subject.system
    traced = trace(system, torch.tensor(points, requires_grad=True), streams, aim.surrogate, bench.meter)
    labels = np.array([case.label for case in cases])
    is_rival = torch.tensor(Goal(system, bench.subject.protocol.failure).rivals(labels))
    loss = loss_of(aim.loss, traced.logits, ~is_rival, is_rival, is_aimed=False)
    levels = [*traced.staged, traced.outputs]
    return Probe(list(map(_rows, levels)), list(map(_rows, _gradients(loss, levels))))


def _gradients(loss: Tensor, levels: list[Tensor]) -> Sequence[Tensor]:
    if not loss.requires_grad:
        return [*map(torch.zeros_like, levels[:-1]), torch.ones_like(levels[-1])]
    return torch.autograd.grad(loss.sum(), levels, materialize_grads=True)


def _rows(tensor: Tensor) -> np.ndarray:
    return tensor.detach().cpu().flatten(1).numpy().astype(np.float64)
