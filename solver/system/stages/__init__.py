"""The steps that an input passes through before the model. Each module here defines one."""

from typing import TYPE_CHECKING, Annotated

import numpy as np
from pydantic import BeforeValidator, SerializeAsAny

from solver.records import Catalogue, Record

if TYPE_CHECKING:
    from torch import Tensor

Shape = tuple[int, ...]


class Stage(Record):
    kind: str

    def apply(self, images: np.ndarray) -> np.ndarray:
        """The real operation, on float32 images [N, C, H, W]."""
        raise NotImplementedError

    def differentiable(self, images: "Tensor") -> "Tensor":
        """The same values as `apply`, with a gradient that a search can follow."""
        raise NotImplementedError

    def output_shape(self, shape: Shape) -> Shape:
        """The shape of one output for one input of `shape`. Raises ValueError if that input does not fit."""
        return shape

    def affine(self) -> tuple[np.ndarray, np.ndarray] | None:
        """Scale and shift, if the stage is `x * scale + shift`. Only such stages can be part of a proof."""
        return None

    def describe(self) -> str:
        raise NotImplementedError


STAGES = Catalogue(Stage, __name__)
AnyStage = Annotated[SerializeAsAny[Stage], BeforeValidator(STAGES.parse)]
