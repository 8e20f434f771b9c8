from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from solver.errors import InputError
from solver.models import Model
from solver.system.stages import Shape, Stage

if TYPE_CHECKING:
    from torch import Tensor


@dataclass(frozen=True)
class System:
    model: Model
    stages: tuple[Stage, ...] = ()

    def require_shape(self, shape: Shape) -> None:
        """Raise InputError unless images of `shape` pass through every stage and into the model."""
        for position, stage in enumerate(self.stages):
            try:
                shape = stage.output_shape(shape)
            except ValueError as error:
                raise InputError(str(error), f"system.stages.{position}") from None
        self.model.require_shape(shape)

    def outputs(self, images: np.ndarray) -> np.ndarray:
        """What the real system gives, [N, classes], for float32 images [N, C, H, W]."""
        for stage in self.stages:
            images = stage.apply(images)
        return self.model.outputs(images)

    def differentiable(self) -> Callable[["Tensor"], "Tensor"]:
        """A stand-in for searches to follow. It never decides anything."""
        twin = self.model.twin()

        def outputs(images: "Tensor") -> "Tensor":
            for stage in self.stages:
                images = stage.differentiable(images)
            return twin(images)

        return outputs
