"""One candidate from an image file, with its pixels exactly as they are stored."""

import numpy as np

from solver.datasets.pictures import Picture
from solver.errors import InputError
from solver.limits import limits_in_force


def read_picture(content: bytes, shape: tuple[int, ...]) -> np.ndarray:
    """Uint8 [C, H, W]."""
    picture = Picture(content, limits_in_force())
    _require_fit(picture, shape)
    pixels = picture.pixels()
    if pixels.opacity is not None:
        raise InputError("It is partly transparent. Save it without an alpha channel.")
    if shape[0] == 1 and pixels.has_colour:
        raise InputError("It has colour, but the cases are grey. Save it as a grey image.")
    return np.broadcast_to(pixels.colours.transpose(2, 0, 1)[: shape[0]], shape)


def _require_fit(picture: Picture, shape: tuple[int, ...]) -> None:
    if picture.is_turned:
        raise InputError("Its EXIF data asks for it to be turned. Save it upright, as a PNG.")
    if picture.size != shape[1:]:
        sizes = f"{picture.size[1]} x {picture.size[0]} pixels, but the cases are {shape[2]} x {shape[1]}"
        raise InputError(f"It is {sizes}. Save it without resizing.")
    if picture.is_deep or picture.is_cmyk:
        raise InputError("It is not an 8-bit grey or RGB image. Save finer values in an NPZ file.")
