"""The input and output of an ONNX model, and the checks that it is a classifier."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnx import TensorProto, helper

from solver.errors import InputError
from solver.models.errors import PLACE
from solver.models.layout import FREE, describe

_INPUT_TYPES = (TensorProto.FLOAT, TensorProto.DOUBLE, TensorProto.FLOAT16, TensorProto.UINT8)
_TRIAL_SIDES = (32, 224, 28, 64, 128, 256, 299, 384)


@dataclass(frozen=True)
class Feed:
    name: str
    shape: tuple[int, ...]  # for one run, with the batch axis if there is one
    element_type: int

    @property
    def dtype(self) -> np.dtype:
        return helper.tensor_dtype_to_np_dtype(self.element_type)

    def trials(self) -> Iterator["Feed"]:
        """Itself, or else itself at some common sizes."""
        for side in _TRIAL_SIDES if FREE in self.shape else _TRIAL_SIDES[:1]:
            yield replace(self, shape=tuple(size or side for size in self.shape))

    def encoded(self, values: np.ndarray) -> np.ndarray:
        """A model that takes bytes gets 0..1 as the nearest of 256 levels."""
        if self.element_type == TensorProto.UINT8:
            values = np.rint(255 * np.nan_to_num(values).clip(0, 1))
        return np.ascontiguousarray(values, self.dtype)


@dataclass(frozen=True)
class Signature:
    feed: Feed
    has_batch_axis: bool
    output_name: str
    output_dtype: np.dtype
    output_count: int
    label_name: str  # of an output that gives the predicted label, if there is one

    @property
    def copies(self) -> int:
        return self.feed.shape[0] if self.has_batch_axis else 1

    @property
    def input_shape(self) -> tuple[int, ...]:
        return self.feed.shape[self.has_batch_axis :]


def read_feed(proto: onnx.ModelProto, name: str) -> Feed:
    stored = {tensor.name for tensor in proto.graph.initializer}
    inputs = [declared for declared in proto.graph.input if declared.name not in stored]
    if len(inputs) != 1:
        listed = ", ".join(str(declared.name) for declared in inputs)[:200] or "none"
        facts = f"{name} has {len(inputs)} inputs ({listed})."
        raise InputError(f"{facts} Export it with the image as its only input.", PLACE)
    tensor = inputs[0].type.tensor_type
    if tensor.elem_type not in _INPUT_TYPES:
        kind = TensorProto.DataType.Name(tensor.elem_type).lower()
        raise InputError(f"{name} takes an input of type {kind}. Export it with a float32 input.", PLACE)
    return Feed(inputs[0].name, _feed_shape(tensor.shape, name), tensor.elem_type)


def _feed_shape(declared: onnx.TensorShapeProto, name: str) -> tuple[int, ...]:
    sizes = [max(size.dim_value, FREE) for size in declared.dim]
    if len(sizes) > 1:
        sizes[0] = sizes[0] or 1
    free = [axis for axis, size in enumerate(sizes) if size == FREE]
    if not sizes or (free and (len(sizes) != 4 or free not in ([1, 2], [2, 3]))):
        raise InputError(
            f"{name} does not fix the size of its input, {describe(tuple(sizes)) if sizes else 'which has no shape'}. "
            "Export it with only the batch axis dynamic, or that and the height and the width.",
            PLACE,
        )
    return tuple(sizes)


def read_signature(session: onnxruntime.InferenceSession, feed: Feed, name: str) -> Signature:
    """Runs the model, because declared output shapes are often symbolic or missing."""
    names = [output.name for output in session.get_outputs()]
    results = dict(zip(names, session.run(None, {feed.name: np.zeros(feed.shape, feed.dtype)}), strict=True))
    arrays = {output: value for output, value in results.items() if isinstance(value, np.ndarray)}
    has_batch_axis = _has_batch_axis(feed.shape, list(arrays.values()))
    copies = feed.shape[0] if has_batch_axis else 1
    rows = (
        {key: value[0] for key, value in arrays.items() if value.shape[:1] == (copies,)}
        if copies > 1
        else arrays
    )
    scores = [output for output, row in rows.items() if _is_scores(np.asarray(row))]
    if len(scores) != 1:
        raise _no_classifier(results, name)
    labels = [key for key, row in rows.items() if arrays[key].dtype.kind in "iOU" and np.size(row) == 1]
    row, label = rows[scores[0]], labels[0] if len(labels) == 1 else ""
    signature = Signature(feed, has_batch_axis, scores[0], row.dtype, row.size, label)
    if copies > 1:
        _require_rows_apart(session, signature, row, name)
    return signature


def _has_batch_axis(shape: tuple[int, ...], results: list[np.ndarray]) -> bool:
    """A bare image has three axes and gives a bare row, which may happen to be as long as its first axis."""
    if len(shape) == 1 or shape[0] == 1:
        return len(shape) > 1
    return any(value.shape[:1] == shape[:1] and (value.ndim > 1 or len(shape) != 3) for value in results)


def _is_scores(row: np.ndarray) -> bool:
    return row.dtype.kind == "f" and row.size > 0 and row.size in (1, *row.shape)


def _require_rows_apart(
    session: onnxruntime.InferenceSession, signature: Signature, blank_row: np.ndarray, name: str
) -> None:
    feed = signature.feed
    batch = feed.encoded(np.random.default_rng(0).random(feed.shape, np.float32))
    batch[0] = 0
    row = session.run([signature.output_name], {feed.name: batch})[0][0]
    if not np.allclose(row, blank_row, 1e-4, 1e-6, equal_nan=True):
        raise InputError(
            f"{name} takes a fixed batch of {signature.copies}, and each answer depends on the rest of the batch. "
            "Export it in evaluation mode, with a batch of 1.",
            PLACE,
        )


def _no_classifier(results: dict[str, Any], name: str) -> InputError:
    found = "; ".join(f"{output}: {_describe_result(value)}" for output, value in results.items())
    return InputError(
        f"{name} does not look like a classifier: it returns {found[:300]}. "
        "Export it with a single output that holds one score for each class.",
        PLACE,
    )


def _describe_result(value: object) -> str:
    return f"{describe(value.shape)} {value.dtype}" if isinstance(value, np.ndarray) else "a sequence"
