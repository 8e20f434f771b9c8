"""A classifier in an ONNX file, run by onnxruntime."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from solver.errors import InputError
from solver.models.errors import PLACE, first_line
from solver.models.files import read_content
from solver.models.graph import Graph, read_graph
from solver.models.layout import feeding_axes
from solver.models.runtime import open_session
from solver.models.signature import read_signature

if TYPE_CHECKING:
    import torch


class OnnxModel:
    """A `Model` whose `content` is a self-contained ONNX serialisation. Make one with `load_onnx`."""

    class_names: tuple[str, ...] | None = None

    def __init__(self, content: bytes, name: str) -> None:
        self.content = content
        self.name = name
        try:
            self._session = open_session(content)
        except Exception as error:  # onnxruntime's errors share no base class
            raise InputError(
                f"onnxruntime cannot load {name}: {first_line(error)}. Export the model again.", PLACE
            ) from error
        self._signature = read_signature(self._session, name)
        self.input_shape = self._signature.input_shape
        self.class_count = self._signature.class_count

    def require_shape(self, shape: tuple[int, ...]) -> None:
        feeding_axes(tuple(shape), self.input_shape)

    def outputs(self, images: np.ndarray) -> np.ndarray:
        """Scores [N, K] for images [N, C, H, W].

        Each image runs alone. Batched kernels round differently, and a witness near the boundary must get
        the same answer whatever it is batched with.
        """
        signature = self._signature
        scores = np.empty((len(images), self.class_count), signature.dtype)
        for row, example in enumerate(self._fed(images)):
            scores[row] = self._run(example).ravel()
        return scores

    def outputs_together(self, images: np.ndarray) -> np.ndarray | None:
        try:
            return self._run(np.concatenate(self._fed(images))).reshape(len(images), self.class_count)
        except Exception:  # many exports fix the batch at 1, and onnxruntime's errors share no base class
            return None

    def _fed(self, images: np.ndarray) -> np.ndarray:
        axes = feeding_axes(images.shape[1:], self.input_shape)
        fed = np.ascontiguousarray(images.transpose(0, *(axis + 1 for axis in axes)), self._signature.dtype)
        return fed.reshape(len(images), *self._signature.feed_shape)

    def _run(self, feed: np.ndarray) -> np.ndarray:
        return self._session.run([self._signature.output_name], {self._signature.input_name: feed})[0]

    def describe(self) -> str:
        return "An ONNX model."

    def twin(self) -> Callable[[torch.Tensor], torch.Tensor]:
        """Built and checked on first use. Raises `UnsupportedOperator` if there can be none."""
        return self._twin

    @cached_property
    def graph(self) -> Graph:
        return read_graph(self.content, self._signature)

    @cached_property
    def _twin(self) -> Callable[[torch.Tensor], torch.Tensor]:
        # Importing torch takes seconds and hundreds of megabytes, which the web process should not pay.
        from solver.models.twin import checked_twin

        return checked_twin(self.graph, self.input_shape, self.outputs)


def load_onnx(source: str | Path | bytes, name: str = "") -> OnnxModel:
    """Load an ONNX classifier from a path or from a file's bytes, or raise `InputError` with the fix."""
    name = name or ("model.onnx" if isinstance(source, bytes) else Path(source).name)
    return OnnxModel(read_content(source, name), name)
