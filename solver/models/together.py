"""Running a model on whole batches, for searches. The last bits may differ, so the referee never does this."""

from dataclasses import dataclass
from typing import cast

import numpy as np

from solver.models.model import Batchable, Model

CHECK_COUNT = 4
TOLERANCE = 1e-4  # relative to the largest score


@dataclass(frozen=True)
class _Together:
    model: Model
    class_count: int

    def outputs(self, images: np.ndarray) -> np.ndarray:
        together = cast(Batchable, self.model).outputs_together(images)
        return self.model.outputs(images) if together is None else together


def in_batches(model: Model, shape: tuple[int, ...]) -> Model:
    """The model itself, unless it takes a batch of this shape and keeps the batch's members apart."""
    if not (shape and isinstance(model, Batchable)):
        return model
    samples = np.random.default_rng(0).random((CHECK_COUNT, *shape), dtype=np.float32)
    samples *= np.linspace(0.25, 1, CHECK_COUNT, dtype=np.float32).reshape(-1, *[1] * len(shape))
    alone, together = model.outputs(samples), model.outputs_together(samples)
    if together is None or not np.allclose(together, alone, 0, TOLERANCE * np.abs(alone).max()):
        return model
    return cast(Model, _Together(model, model.class_count))
