"""From one example's axes in an array to channels, height and width."""

import math
from dataclasses import dataclass

import numpy as np

from solver.datasets.options import shape_text
from solver.datasets.readers import Request
from solver.errors import Ambiguous, InputError
from solver.limits import limits_in_force

CHANNEL_COUNTS = (1, 3)
WITH_ALPHA = 4
SHORTEST_ROW = 64
"""An example of shape (1, n) is a row of pixels if n is at least this, and otherwise a very low image."""
MOST_CHOICES = 8


@dataclass(frozen=True)
class Layout:
    shape: tuple[int, ...]
    """[C, H, W], once arranged."""
    channels_last: bool = False
    by_columns: bool = False

    def arranged(self, values: np.ndarray) -> np.ndarray:
        channels, height, width = self.shape
        plane = (width, height) if self.by_columns else (height, width)
        if self.channels_last:
            images = values.reshape(-1, *plane, channels).transpose(0, 3, 1, 2)
        else:
            images = values.reshape(-1, channels, *plane)
        return images.swapaxes(2, 3) if self.by_columns else images


def layout_of(axes: tuple[int, ...], request: Request, is_matlab: bool = False) -> Layout:
    """`axes` is the shape of one example as it is stored."""
    size = math.prod(axes)
    if len(axes) == 1 or (len(axes) == 2 and size in axes and size >= SHORTEST_ROW):
        return _of_rows(size, request, is_matlab)
    is_last = len(axes) == 3 and _has_channels_last(axes, request)
    channels, *plane = (axes[2], *axes[:2]) if is_last else (1, *axes)[-3:]
    by_columns = _is_by_columns(request)
    layout = Layout((channels, *(plane[::-1] if by_columns else plane)), is_last, by_columns)
    if (asked := request.reading.shape) and asked != (min(channels, 3), *layout.shape[1:]):
        facts = f"The images are {shape_text(layout.shape)}, and arrays are not resized."
        raise InputError(f"{facts} Remove this key, or add a resize stage to the system.", "data.image_shape")
    if is_last and channels > 1:
        request.note("The array has its channels last. Their order is taken to be red, green, blue.")
    return layout


def known_shape(size: int, request: Request) -> tuple[int, ...] | None:
    """The shape of a row of `size` values, if the key or the model gives it, or it makes a square."""
    if (wanted := request.wanted_shape) and math.prod(wanted) == size:
        return wanted
    squares = [(channels, side := math.isqrt(size // channels), side) for channels in CHANNEL_COUNTS]
    fitting = [shape for shape in squares if math.prod(shape) == size]
    return fitting[0] if fitting and not request.reading.shape else None


def _has_channels_last(axes: tuple[int, ...], request: Request) -> bool:
    shapes = {"first": axes, "last": (axes[2], *axes[:2])}
    if asked := request.reading.channels:
        if shapes[asked][0] not in (*CHANNEL_COUNTS, WITH_ALPHA):
            raise InputError(
                f"Each image's shape is {axes}, so its channels are not {asked}.", "data.channels"
            )
        return asked == "last"
    fitting = [end for end, shape in shapes.items() if shape[0] in CHANNEL_COUNTS]
    fitting = fitting or [end for end, shape in shapes.items() if shape[0] == WITH_ALPHA]
    if not fitting:
        raise InputError(f"Images need 1, 3 or 4 channels, first or last, but each one's shape is {axes}.")
    if len(fitting) == 1 or axes == (1, 1, 1):
        return fitting[0] == "last"
    return _end_for_the_model(shapes, request) == "last"


def _end_for_the_model(shapes: dict[str, tuple[int, ...]], request: Request) -> str:
    suited = [end for end, shape in shapes.items() if shape == request.wanted_shape]
    if len(suited) == 1:
        request.settle(channels=suited[0])
        return suited[0]
    raise Ambiguous(
        f"Each image's shape is {shapes['first']}, so its channels could be first or last. Set data.channels.",
        "data.channels",
        {end: f"Channels {end}: {_in_words(shape)}" for end, shape in shapes.items()},
    )


def _of_rows(size: int, request: Request, is_matlab: bool) -> Layout:
    limits_in_force().require("pixels", size // 3, "The number of pixels in one image")
    if not (shape := known_shape(size, request)):
        facts = (
            f"Each row has {size:,} values. Set data.image_shape to the images' channels, height and width."
        )
        raise Ambiguous(facts, "data.image_shape", _possible_shapes(size))
    request.settle(image_shape=shape_text(shape))
    request.note(f"Each row of {size:,} values is read as an image of {_in_words(shape)}.")
    if is_matlab and min(shape[1:]) > 1 and not request.reading.pixel_order:
        raise Ambiguous(
            "A row of pixels in a MAT file can run across the image or down it. Set data.pixel_order.",
            "data.pixel_order",
            {"columns": "Column by column, as MATLAB flattens", "rows": "Row by row, as NumPy and CIFAR do"},
        )
    if shape[0] > 1 and not request.reading.channels:
        raise Ambiguous(
            "A row can hold an image's colours one after another, or pixel by pixel. Set data.channels.",
            "data.channels",
            {
                "first": "All the red, then the green, then the blue, as in CIFAR, PyTorch and MATLAB",
                "last": "Red, green and blue for each pixel in turn, as in Keras and Pillow",
            },
        )
    return Layout(shape, request.reading.channels == "last", _is_by_columns(request))


def _is_by_columns(request: Request) -> bool:
    if by_columns := request.reading.pixel_order == "columns":
        request.note("Each image is read column by column.")
    return by_columns


def _possible_shapes(size: int) -> dict[str, str]:
    """The squarest first."""
    shapes: list[tuple[int, ...]] = []
    for channels in (count for count in CHANNEL_COUNTS if size % count == 0):
        area = size // channels
        for side in (side for side in range(1, math.isqrt(area) + 1) if area % side == 0):
            shapes += [(channels, side, area // side), (channels, area // side, side)]
    shapes.sort(key=lambda shape: max(shape[1:]) / min(shape[1:]))
    return {shape_text(shape): _in_words(shape) for shape in shapes[:MOST_CHOICES]}


def _in_words(shape: tuple[int, ...]) -> str:
    return f"{shape[1]} rows by {shape[2]} columns, in {'grey' if shape[0] == 1 else 'colour'}"
