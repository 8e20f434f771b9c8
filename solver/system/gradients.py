"""The system as a search follows it: real values going forward, borrowed derivatives going back."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from solver.cost import Meter
from solver.system.pipeline import SMALLEST_PROBABILITY, Drawn, Streams, System, apply_stage
from solver.system.stages import RandomStage, Stage
from solver.system.surrogates import surrogate_name


@dataclass
class Trace:
    """One trip of N inputs through the stages and the model's twin, with no aggregation. It decides nothing."""

    system: System
    images: Tensor
    drawn: Drawn
    surrogate: str
    meter: Meter

    @cached_property
    def staged(self) -> list[Tensor]:
        """What enters each stage, and then the model."""
        staged = [self.images]
        for position, stage in enumerate(self.system.stages):
            staged.append(follow(stage, staged[-1], self.drawn.get(position), self.surrogate))
        return staged

    @cached_property
    def outputs(self) -> Tensor:
        outputs, count = self.system.model.twin()(self.staged[-1]), len(self.images)
        meter = self.meter
        meter.add(forward=count)
        if outputs.requires_grad:
            outputs.register_hook(lambda _: meter.add(backward=count))
        return outputs

    @property
    def logits(self) -> Tensor:
        if self.system.gives_probabilities:
            return self.outputs.clamp(min=SMALLEST_PROBABILITY).log()
        return self.outputs

    @cached_property
    def probabilities(self) -> Tensor:
        return self.outputs if self.system.gives_probabilities else self.outputs.softmax(dim=1)

    @property
    def confidence(self) -> Tensor:
        return self.probabilities.amax(dim=1)

    @cached_property
    def suspicion(self) -> Tensor | None:
        """None unless the system has a rejection rule with a gradient."""
        guard = self.system.guard
        return guard.detector.suspicion(self) if guard and guard.has_gradient else None

    def probabilities_after(self, stage: Stage) -> Tensor:
        squeezed = follow(stage, self.images, None, self.surrogate)
        return Trace(self.system, squeezed, self.drawn, self.surrogate, self.meter).probabilities

    def second_opinion(self) -> Tensor:
        assert self.system.guard and self.system.guard.model, "only a rule that names a model asks for this"
        return self.system.guard.model.twin()(self.images)


def trace(system: System, images: Tensor, streams: Streams, surrogate: str, meter: Meter) -> Trace:
    """Each row takes one draw from its stream. Nothing runs, and nothing is charged, until it is read."""
    return Trace(system, images, system.draw(tuple(images.shape[1:]), streams, meter), surrogate, meter)


def follow(stage: Stage, images: Tensor, drawn: np.ndarray | None, surrogate: str) -> Tensor:
    """The real stage's values, with a derivative taken at the real input of that stage (Athalye et al. 2018)."""
    real = torch.tensor(apply_stage(stage, images.detach().cpu().numpy(), drawn), device=images.device)
    if not images.requires_grad:
        return real
    if name := surrogate_name(stage, surrogate):
        guide: Tensor | None = stage.surrogates()[name](images)
    elif isinstance(stage, RandomStage) and drawn is not None:
        guide = stage.differentiable_drawn(images, drawn)
    else:
        guide = stage.differentiable(images)
    if guide is None:
        return real + 0 * images.flatten(1)[:, :1].reshape(-1, *[1] * (real.ndim - 1))
    return real + (guide - guide.detach())
