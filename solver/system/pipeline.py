"""The real system. Nothing here is approximate, and nothing imports torch."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

import numpy as np
from scipy.special import softmax

from solver.cost import Meter
from solver.errors import InputError
from solver.models import Model, UnsupportedOperator
from solver.models.model import Truncating
from solver.system.aggregation import Aggregation
from solver.system.detectors import Detector
from solver.system.response import Response, joined
from solver.system.stages import RandomStage, Shape, Stage

Streams = Sequence[np.random.Generator]
Drawn = dict[int, np.ndarray]
"""For the position of each random stage, one draw for each input."""

BATCH_VALUES = 2_000_000
SMALLEST_PROBABILITY = 1e-38


@dataclass(frozen=True)
class Guard:
    """A rejection rule, ready to run."""

    detector: Detector
    limit: float
    model: Model | None = None

    @cached_property
    def has_gradient(self) -> bool:
        """A rule's second model may have no twin."""
        try:
            return self.detector.has_gradient and (self.model is None or self.model.twin() is not None)
        except UnsupportedOperator:
            return False


@dataclass(frozen=True)
class System:
    model: Model
    stages: tuple[Stage, ...] = ()
    guard: Guard | None = None
    aggregation: Aggregation | None = None
    gives_probabilities: bool = False
    """Whether the model's outputs have been through a softmax already."""

    @property
    def is_random(self) -> bool:
        return any(isinstance(stage, RandomStage) for stage in self.stages)

    @property
    def draws_per_answer(self) -> int:
        return self.aggregation.draws if self.aggregation else 1

    def bare(self, shape: Shape) -> "System":
        """Without the stages that obstruct a gradient, except any that the model needs for its input's shape."""
        shapes = self.shapes(shape)
        kept = [
            stage
            for at, stage in enumerate(self.stages)
            if not stage.obstructs or shapes[at] != shapes[at + 1]
        ]
        return replace(self, stages=tuple(kept))

    def passes_per_draw(self, example: np.ndarray) -> int:
        """A rejection rule may run the model again. A rehearsal without the model shows how often."""
        if self.guard is None:
            return 1
        meter, blank = Meter(), cast(Model, _Blank(self.model.class_count))
        replace(self, model=blank, aggregation=None).respond(example[None], [np.random.default_rng(0)], meter)
        return meter.cost.forward

    def cautions(self, image: np.ndarray) -> list[str]:
        """Whatever the model says that it does not see of this input."""
        return self.model.cautions(image) if isinstance(self.model, Truncating) else []

    def require_shape(self, shape: Shape) -> None:
        """Raise InputError unless images of `shape` pass through every stage and into the model."""
        self.model.require_shape(self.shapes(shape)[-1])
        try:
            if self.guard:
                self.guard.detector.require_shape(shape)
            if self.guard and self.guard.model:
                self.guard.model.require_shape(shape)
                self.guard.detector.require_second_outputs(self.guard.model.class_count)
        except InputError as error:
            raise InputError(error.message, "system.reject") from None
        except ValueError as error:
            raise InputError(str(error), "system.reject") from None

    def shapes(self, shape: Shape) -> list[Shape]:
        """What enters each stage, and then the model."""
        shapes = [tuple(shape)]
        for position, stage in enumerate(self.stages):
            try:
                shapes.append(stage.output_shape(shapes[-1]))
            except ValueError as error:
                raise InputError(str(error), f"system.stages.{position}") from None
        return shapes

    def respond(self, images: np.ndarray, streams: Streams = (), meter: Meter | None = None) -> Response:
        """Answer float32 images [N, C, H, W]. A random system needs a stream for each, which may be shared."""
        if self.is_random and len(streams) != len(images):
            raise ValueError("A random system needs one stream for each image.")
        if not len(images):
            nothing = np.empty((0, self.model.class_count))
            return Response(nothing, np.empty(0, dtype=bool), np.empty(0) if self.guard else None)
        passes = max(1, BATCH_VALUES // max(map(math.prod, self.shapes(images.shape[1:]))))
        step, meter = max(1, passes // self.draws_per_answer), meter or Meter()
        batches = [slice(start, start + step) for start in range(0, len(images), step)]
        return joined([self._answer(images[rows], streams[rows], meter, passes) for rows in batches])

    def draw(self, shape: Shape, streams: Streams, meter: Meter) -> Drawn:
        """One input's draws are all taken before the next one's, so cutting a batch in two changes none."""
        random = {at: stage for at, stage in enumerate(self.stages) if isinstance(stage, RandomStage)}
        if not random:
            return {}
        meter.add(draws=len(streams))
        shapes = self.shapes(shape)
        rows = [[stage.draw(shapes[at], stream) for at, stage in random.items()] for stream in streams]
        return dict(zip(random, map(np.stack, zip(*rows, strict=True)), strict=True))

    def walk(self, images: np.ndarray, drawn: Drawn) -> Iterator[np.ndarray]:
        """The images after each stage."""
        for position, stage in enumerate(self.stages):
            images = apply_stage(stage, images, drawn.get(position))
            yield images

    def _answer(self, images: np.ndarray, streams: Streams, meter: Meter, step: int) -> Response:
        """Even one input's draws may not fit in memory together, so `step` passes are made at a time."""
        owners = np.repeat(np.arange(len(images)), self.draws_per_answer)
        parts = []
        for rows in np.split(owners, range(step, len(owners), step)):
            drawn = self.draw(
                images.shape[1:], [streams[row] for row in rows] if self.is_random else (), meter
            )
            parts.append(_Pass(self, images[rows], drawn, meter).results())
        outputs, suspicion = (np.concatenate(values) for values in zip(*parts, strict=True))
        if self.guard is None:
            return Response(self._combined(outputs), np.zeros(len(images), dtype=bool))
        suspicion = suspicion.reshape(len(images), -1).mean(axis=1)
        return Response(self._combined(outputs), suspicion > self.guard.limit, suspicion)

    def _combined(self, outputs: np.ndarray) -> np.ndarray:
        if self.aggregation is None:
            return outputs
        by_draw = outputs.reshape(-1, self.aggregation.draws, outputs.shape[1])
        combined = self.aggregation.combine(self.logits_of(by_draw), self.probabilities_of(by_draw))
        # A vote would hide a NaN, which must never pass as an answer.
        return np.where(np.isfinite(by_draw).all(axis=(1, 2))[:, None], combined, np.nan)

    def logits_of(self, outputs: np.ndarray) -> np.ndarray:
        outputs = outputs.astype(np.float64)
        return np.log(np.maximum(outputs, SMALLEST_PROBABILITY)) if self.gives_probabilities else outputs

    def probabilities_of(self, outputs: np.ndarray) -> np.ndarray:
        outputs = outputs.astype(np.float64)
        return outputs if self.gives_probabilities else softmax(outputs, axis=-1)


def apply_stage(stage: Stage, images: np.ndarray, drawn: np.ndarray | None) -> np.ndarray:
    images = images.copy()  # a plug-in that works in place must not change the candidate
    if isinstance(stage, RandomStage):
        assert drawn is not None, "the system draws for each of its random stages"
        return stage.apply_drawn(images, drawn).astype(np.float32, copy=False)
    return stage.apply(images).astype(np.float32, copy=False)


@dataclass(frozen=True)
class _Blank:
    class_count: int

    def outputs(self, images: np.ndarray) -> np.ndarray:
        return np.full((len(images), self.class_count), 1 / self.class_count, np.float32)


@dataclass
class _Pass:
    """One trip through the stages and the model. It is the detector's `View`."""

    system: System
    images: np.ndarray
    drawn: Drawn
    meter: Meter

    @cached_property
    def outputs(self) -> np.ndarray:
        *_, fed = self.images, *self.system.walk(self.images, self.drawn)
        self.meter.add(forward=len(fed))
        return self.system.model.outputs(fed)

    def results(self) -> tuple[np.ndarray, np.ndarray]:
        """The model's outputs [N, classes], and the suspicions [N] or else nothing."""
        guard = self.system.guard
        return self.outputs, np.asarray(guard.detector.suspicion(self) if guard else [], np.float64)

    @cached_property
    def probabilities(self) -> np.ndarray:
        return self.system.probabilities_of(self.outputs)

    @property
    def confidence(self) -> np.ndarray:
        return self.probabilities.max(axis=1)

    def probabilities_after(self, stage: Stage) -> np.ndarray:
        return _Pass(self.system, apply_stage(stage, self.images, None), self.drawn, self.meter).probabilities

    def second_opinion(self) -> np.ndarray:
        assert self.system.guard and self.system.guard.model, "only a rule that names a model asks for this"
        return self.system.guard.model.outputs(self.images).astype(np.float64)
