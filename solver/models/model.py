"""What the rest of the solver may ask of a classifier."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Protocol, runtime_checkable

import numpy as np

if TYPE_CHECKING:
    import torch


class Model(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def content(self) -> bytes:
        """What `load_model` rebuilds it from, with no network. The same model always has the same bytes."""

    @property
    def input_shape(self) -> tuple[int, ...]:
        """One example as the model declares it, without the batch axis."""

    @property
    def class_count(self) -> int: ...

    @property
    def class_names(self) -> tuple[str, ...] | None:
        """The model's own names for its outputs, which need not be distinct."""

    def require_shape(self, shape: tuple[int, ...]) -> None:
        """Raise `InputError` unless channels-first images of `shape` can be fed without ambiguity."""

    def outputs(self, images: np.ndarray) -> np.ndarray:
        """The deployed model's scores [N, K] for float32 images [N, C, H, W]."""

    def twin(self) -> Callable[[torch.Tensor], torch.Tensor]:
        """A differentiable copy, from [N, C, H, W] to [N, K]. It guides searches and decides nothing.

        It runs on its input's device. Raises `UnsupportedOperator` if there can be none.
        """

    def describe(self) -> str:
        """A sentence that says what kind of model it is, with any preprocessing of its own."""


@runtime_checkable
class Batchable(Protocol):
    """A model that runs each image alone here, but that a service might run on a batch."""

    def outputs_together(self, images: np.ndarray) -> np.ndarray | None:
        """Scores [N, K] from one run on the whole batch, or None if it cannot take one."""


@runtime_checkable
class Truncating(Protocol):
    """A model that may read only part of an input."""

    def cautions(self, example: np.ndarray) -> list[str]: ...
