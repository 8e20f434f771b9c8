"""A bounded sample of clean cases, and the system's answers to them, which the checks share."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from solver.cost import Meter
from solver.datasets import Dataset
from solver.preflight.production_file import Production
from solver.protocol import Protocol
from solver.selection import development_cases
from solver.streams import Purpose, stream_for
from solver.system import Response, System
from solver.system.pipeline import Drawn

FEWEST_CASES, MOST_CASES = 12, 256
MOST_DRAWS = 32
# A clock would make the sample differ between machines, so sizes stand in for the time of a pass.
WEIGHT_BYTES_BUDGET = 500_000_000
PIXEL_BUDGET = 1_000_000
FEWEST_TEXTS = 48
"""Text models are large, but quick for their size, and two classes need more cases to tell skill from luck."""
FEW = 3


@dataclass
class Trial:
    protocol: Protocol
    system: System
    dataset: Dataset
    indexes: list[int]
    production: Production | None
    meter: Meter

    @cached_property
    def widened(self) -> "Trial":
        """On a sample of all the data, if the campaign's own cases are too few to fill one.

        A wrong normalisation or order of classes shows only in numbers.
        """
        wider = sample(range(len(self.dataset)), self.system, self.dataset)
        is_wide = self.protocol.data.development or len(wider) <= len(self.indexes)
        return self if is_wide else replace(self, indexes=wider)

    @cached_property
    def images(self) -> np.ndarray:
        return self.dataset.images(self.indexes)

    @property
    def labels(self) -> np.ndarray:
        return self.dataset.labels[self.indexes]

    @cached_property
    def response(self) -> Response:
        return self.answers(self.system)

    def answers(self, system: System, name: str = "") -> Response:
        """Calls with the same `name` get the same draws."""
        return system.respond(self.images, self.streams(name), self.meter)

    def streams(self, name: str = "") -> list[np.random.Generator]:
        seed = self.protocol.seed
        return [stream_for(seed, index, Purpose.DIAGNOSIS, "preflight", name) for index in self.indexes]

    def draw(self) -> Drawn:
        return self.system.draw(self.dataset.shape, self.streams(), self.meter)

    @cached_property
    def drawn(self) -> Drawn:
        return self.draw()

    @cached_property
    def staged(self) -> list[np.ndarray]:
        """What enters each stage, and then the model, on one draw."""
        return [self.images, *self.system.walk(self.images, self.drawn)]

    def model_outputs(self, fed: np.ndarray) -> np.ndarray:
        self.meter.add(forward=len(fed))
        return self.system.model.outputs(fed)

    @cached_property
    def few_outputs(self) -> np.ndarray:
        """The bare model's outputs on the first few cases."""
        return self.model_outputs(self.staged[-1][:FEW])


def trial_of(
    protocol: Protocol,
    system: System,
    dataset: Dataset,
    indexes: list[int],
    production: Production | None,
    meter: Meter,
) -> Trial:
    if system.aggregation and system.aggregation.draws > MOST_DRAWS:
        system = replace(system, aggregation=system.aggregation.model_copy(update={"draws": MOST_DRAWS}))
    pool = development_cases(protocol.data.development, len(dataset)) or indexes
    return Trial(protocol, system, dataset, sample(pool, system, dataset), production, meter)


def sample(pool: Sequence[int], system: System, dataset: Dataset) -> list[int]:
    """Spread over the whole pool, since data is often sorted by class."""
    largest = max(map(math.prod, system.shapes(dataset.shape)))
    passes = min(WEIGHT_BYTES_BUDGET // max(1, len(system.model.content)), PIXEL_BUDGET // largest)
    fewest = FEWEST_TEXTS if dataset.is_text else FEWEST_CASES
    count = min(len(pool), MOST_CASES, max(fewest, passes // system.draws_per_answer))
    return sorted(np.random.default_rng(0).choice(pool, count, replace=False).tolist())
