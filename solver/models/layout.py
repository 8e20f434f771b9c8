"""How channels-first images map onto the input that a model declares."""

import math

from solver.errors import InputError
from solver.models.errors import PLACE

FREE = 0
"""In a declared shape, a height or a width that the model leaves open."""


def feeding_axes(shape: tuple[int, ...], declared: tuple[int, ...]) -> tuple[int, ...]:
    """The order to put one example's axes in, after which a plain reshape gives `declared`.

    Equal sizes are not enough: a reshape of 3x32x32 into 32x32x3 would run, and scramble every image.
    """
    unchanged = tuple(range(len(shape)))
    is_flat = len(_long_axes(declared)) <= 1 and math.prod(declared) == math.prod(shape)
    if is_flat or _long_axes(declared) == _long_axes(shape):
        return unchanged
    if len(shape) == 3 and _long_axes(declared) == _long_axes((*shape[1:], shape[0])):
        return (1, 2, 0)
    raise _misfit(shape, declared)


def settled(shape: tuple[int, ...], declared: tuple[int, ...]) -> tuple[int, ...]:
    """`declared`, with the height and the width of a channels-first `shape` where it leaves them free."""
    if len(shape) != 3 or 0 in shape or shape[0] != max(declared):
        raise _misfit(shape, declared)
    return shape if declared[0] != FREE else (*shape[1:], shape[0])


def _misfit(shape: tuple[int, ...], declared: tuple[int, ...]) -> InputError:
    return InputError(
        f"The model takes inputs of shape {describe(declared)}, but the data has shape {describe(shape)}. "
        "Choose data of the size and number of channels that the model was trained on.",
        PLACE,
    )


def describe(shape: tuple[int, ...]) -> str:
    return "x".join(str(size or "?") for size in shape) or "1"


def _long_axes(shape: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(size for size in shape if size != 1)
