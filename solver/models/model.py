"""What the rest of the solver may ask of a classifier."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Protocol

import numpy as np

if TYPE_CHECKING:
    import torch


class Model(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def input_shape(self) -> tuple[int, ...]:
        """One example as the model declares it, without the batch axis."""

    @property
    def class_count(self) -> int: ...

    def require_shape(self, shape: tuple[int, ...]) -> None:
        """Raise `InputError` unless channels-first images of `shape` can be fed without ambiguity."""

    def outputs(self, images: np.ndarray) -> np.ndarray:
        """The deployed model's scores [N, K] for float32 images [N, C, H, W]."""

    def twin(self) -> Callable[[torch.Tensor], torch.Tensor]:
        """A differentiable copy, from [N, C, H, W] to [N, K]. It guides searches and decides nothing."""
