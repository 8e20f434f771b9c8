"""From an array as another tool saved it to the image that the system is given."""

import math

import numpy as np

from solver.encoding import TOP_LEVEL, Encoding
from solver.errors import InputError
from solver.limits import limits_in_force

OVERSHOOT = 0.5
"""How far an attack that forgot to clip may leave its scale, as a share of it, and still be taken to be on it."""
NORMALISED_REACH = 16
"""Normalised images stay below this, and those on 0..255 hardly ever do."""

DIVIDED = "Its values were on 0..255, and were divided by 255."
NARROWED = "Its values were float64. The system receives float32, so each was taken as the nearest float32."


def require_modest(count: int, shape: tuple[int, ...]) -> None:
    size = count * math.prod(shape) * np.dtype(np.float32).itemsize
    limits_in_force().require("tensor_bytes", size, f"The size of its {count:,} images, in bytes,")


def channels_first(images: np.ndarray, shape: tuple[int, ...], leading: int) -> np.ndarray | None:
    """[..., C, H, W], with the first `leading` axes kept. None if the other axes are not one image of `shape`."""
    (channels, height, width), outer, inner = shape, images.shape[:leading], images.shape[leading:]
    if inner == shape or (channels == 1 and inner in [(height, width), (height * width,)]):
        return images.reshape(*outer, *shape)
    return np.moveaxis(images, -1, -3) if inner == (height, width, channels) else None


def on_unit_scale(images: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """Float32 on the 0..1 scale, and what had to be done for that. Values outside 0..1 stay outside."""
    if images.dtype.kind not in "iuf":
        raise InputError(f"The images hold values of type {images.dtype}, not numbers.")
    is_float, top = images.dtype.kind == "f", _top_of_scale(images)
    notes = [DIVIDED] * (is_float and top == TOP_LEVEL) + [NARROWED] * (is_float and images.itemsize > 4)
    precise = np.result_type(images.dtype, np.float32)
    return np.divide(images, top, dtype=precise).astype(np.float32, copy=False), notes


def encoded(image: np.ndarray, encoding: Encoding, name: str) -> bytes:
    """Raises InputError unless decoding gives back exactly these values."""
    if encoding is Encoding.UINT8:
        altered = image[encoding.round(np.nan_to_num(image)) != image]
        if altered.size:
            raise InputError(
                f"The threat allows only 8-bit images, but {name} holds {float(altered[0]) * TOP_LEVEL:.9g}/255. "
                "Import never rounds, because that makes another candidate. Save them as uint8 yourself."
            )
    return encoding.to_bytes(image)


def _top_of_scale(images: np.ndarray) -> int:
    if images.dtype == np.uint8:
        return TOP_LEVEL
    finite = np.isfinite(images)
    low, high = float(images.min(initial=0, where=finite)), float(images.max(initial=0, where=finite))
    if images.dtype.kind == "f" and low >= -OVERSHOOT and high <= 1 + OVERSHOOT:
        return 1
    looks_like_levels = high > NORMALISED_REACH or (low >= 0 and (images == np.rint(images)).all())
    if looks_like_levels and low >= -OVERSHOOT * TOP_LEVEL and high <= (1 + OVERSHOOT) * TOP_LEVEL:
        return TOP_LEVEL
    raise InputError(
        f"The values run from {low:.4g} to {high:.4g}, which is neither 0..1 nor 0..255. "
        "Save the candidates as they enter the system, before any normalisation."
    )
