"""The input and output of an ONNX model, and the checks that it is a classifier."""

from dataclasses import dataclass

import numpy as np
import onnxruntime

from solver.errors import InputError
from solver.models.errors import PLACE, first_line
from solver.models.layout import describe

_FLOAT_TYPES: dict[str, type[np.floating]] = {"tensor(float)": np.float32, "tensor(double)": np.float64}


@dataclass(frozen=True)
class Signature:
    input_name: str
    feed_shape: tuple[int, ...]  # the input for one example, with the batch axis if there is one
    dtype: np.dtype
    output_name: str
    class_count: int

    @property
    def input_shape(self) -> tuple[int, ...]:
        return self.feed_shape[1:] if len(self.feed_shape) > 1 else self.feed_shape


def read_signature(session: onnxruntime.InferenceSession, name: str) -> Signature:
    """Runs the model once, because declared output shapes are often symbolic or missing."""
    declared = _only_input(session, name)
    blank = np.zeros(_feed_shape(declared, name), _FLOAT_TYPES[declared.type])
    try:
        results = session.run(None, {declared.name: blank})
    except Exception as error:  # onnxruntime's errors share no base class
        raise InputError(
            f"{name} fails on an input of its own declared shape: {first_line(error)}. Export it again.",
            PLACE,
        ) from error
    names = [output.name for output in session.get_outputs()]
    output_name, scores = _only_scores(dict(zip(names, results, strict=True)), name)
    return Signature(declared.name, blank.shape, blank.dtype, output_name, scores.size)


def _only_input(session: onnxruntime.InferenceSession, name: str) -> onnxruntime.NodeArg:
    inputs = session.get_inputs()
    if len(inputs) != 1:
        listed = ", ".join(declared.name for declared in inputs) or "none"
        raise InputError(
            f"{name} has {len(inputs)} inputs ({listed}). Export it with the image as its only input.", PLACE
        )
    if inputs[0].type not in _FLOAT_TYPES:
        raise InputError(f"{name} takes a {inputs[0].type}. Export it with a float32 input.", PLACE)
    return inputs[0]


def _feed_shape(declared: onnxruntime.NodeArg, name: str) -> tuple[int, ...]:
    sizes = [size if isinstance(size, int) and size > 0 else None for size in declared.shape]
    if len(sizes) > 1:
        if sizes[0] not in (1, None):
            raise InputError(
                f"{name} takes a fixed batch of {sizes[0]}. "
                "Export it with a leading batch axis that is 1 or dynamic.",
                PLACE,
            )
        sizes[0] = 1
    if not sizes or None in sizes:
        raise InputError(
            f"{name} does not fix the size of its input, {declared.shape}. "
            "Export it with only the batch axis dynamic.",
            PLACE,
        )
    return tuple(size for size in sizes if size)


def _only_scores(results: dict[str, object], name: str) -> tuple[str, np.ndarray]:
    """Some exporters add the predicted label as a second output; it is passed over."""
    scores = [
        (output, value)
        for output, value in results.items()
        if isinstance(value, np.ndarray) and value.dtype.kind == "f" and value.size in value.shape
    ]
    if len(scores) == 1 and scores[0][1].size:
        return scores[0]
    found = "; ".join(f"{output}: {_describe_result(value)}" for output, value in results.items())
    raise InputError(
        f"{name} does not look like a classifier: it returns {found}. "
        "Export it with a single output that holds one score for each class.",
        PLACE,
    )


def _describe_result(value: object) -> str:
    return f"{describe(value.shape)} {value.dtype}" if isinstance(value, np.ndarray) else "a sequence"
