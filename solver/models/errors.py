"""What can be wrong with a model."""

from solver.errors import InputError

PLACE = "system.model"


class UnsupportedOperator(InputError):
    """onnxruntime runs the model, but it has no differentiable twin."""

    def __init__(self, message: str, place: str = PLACE) -> None:
        super().__init__(message, place)


def first_line(error: Exception) -> str:
    """The part of a library's error that is fit to quote in a message."""
    return (str(error).strip() or type(error).__name__).splitlines()[0][:300]
