"""What can be wrong with a model."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from solver.errors import InputError

PLACE = "system.model"
_SOURCE_PLACE = re.compile(
    r"\[ONNXRuntimeError\] : \d+ : \w+ : |/\S+\.(?:cc|h):\d+ [^()]*\(.*?\) (?:const )?"
)


class UnsupportedOperator(InputError):
    """onnxruntime runs the model, but it has no differentiable twin."""

    def __init__(self, message: str, place: str = PLACE) -> None:
        super().__init__(message, place)


class MissingWeights(InputError):
    """An ONNX file keeps its weights in the files at `locations`, which did not come with it."""

    def __init__(self, name: str, locations: list[str]) -> None:
        super().__init__(
            f"{name} keeps its weights in a separate file, {locations[0][:120]!r}, which is not with it. Give "
            'both files, or zip them together. Or save it as one file with onnx.save(onnx.load("model.onnx"), '
            '"whole.onnx").',
            PLACE,
        )
        self.locations = locations


def first_line(error: Exception) -> str:
    """The part of a library's error that is fit to quote in a message."""
    line = (str(error).strip() or type(error).__name__).splitlines()[0]
    return _SOURCE_PLACE.sub("", line[:2000])[:300].rstrip(". ")


@contextmanager
def explained(fault: str, fix: str) -> Iterator[None]:
    """Turns any failure inside into an InputError about the model."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # a damaged file can fail in onnx, protobuf or onnxruntime, in any way
        raise InputError(f"{fault}: {first_line(error)}. {fix}.", PLACE) from error
