"""Which value is white, judged from all of an array's values."""

from dataclasses import dataclass, field

import numpy as np

from solver.datasets.readers import Request
from solver.encoding import TOP_LEVEL
from solver.errors import Ambiguous, InputError

WHITE = "data.white"
SLACK = 1e-6
"""Rounding, on 0..1: float32 arithmetic, or six decimals in a table."""
TOP_16_BIT = 65535
DEPTHS = (1023, 4095, 16383, TOP_16_BIT)
DIM, TELLING_SIZE = 32, 1000
"""That many values, with none brighter than that, are hardly on 0..255."""
OVERSHOOT = 0.2


@dataclass
class Range:
    """For each channel."""

    lows: np.ndarray = field(default_factory=lambda: np.array(np.inf))
    highs: np.ndarray = field(default_factory=lambda: np.array(-np.inf))
    size: int = 0
    is_whole: bool = True
    is_16_bit: bool = True
    """By its type, or because every value is an 8-bit one that was widened."""

    def include(self, pixels: np.ndarray) -> None:
        with np.errstate(invalid="ignore"):
            self.lows = np.minimum(self.lows, pixels.min(axis=(0, 2, 3)))
            self.highs = np.maximum(self.highs, pixels.max(axis=(0, 2, 3)))
        if not np.isfinite([self.lows, self.highs]).all():
            raise InputError("The images contain NaN or infinity. Correct or remove those images.")
        self.size += pixels.size
        self.is_whole = self.is_whole and (
            pixels.dtype.kind != "f" or bool((pixels == np.rint(pixels)).all())
        )
        if self.is_16_bit and pixels.dtype.str[1:] != "u2":
            self.is_16_bit = not (pixels % np.float64(TOP_16_BIT // TOP_LEVEL)).any()


def white_of(values: Range, request: Request) -> float:
    low, high = float(values.lows.min()), float(values.highs.max())
    if low < -SLACK:
        raise InputError(_not_raw(values, low, high))
    white = request.reading.white or _usual_white(values, low, high)
    if high > white * (1 + SLACK):
        raise InputError(f"The values reach {high:g}, so white is not {white:g}. Correct this key.", WHITE)
    request.note(f"The values run from {low:.6g} to {high:.6g}, and white is taken to be {white:g}.")
    return white


def _usual_white(values: Range, low: float, high: float) -> float:
    is_telling = values.size >= TELLING_SIZE
    if is_telling and 0 < high <= (1 + SLACK) / TOP_LEVEL:
        raise _which(high, (1 / TOP_LEVEL, 1), "They may have been divided by 255 twice.")
    if high <= 1 + SLACK:
        return 1
    if high < DIM and not values.is_whole:
        raise InputError(_not_raw(values, low, high))
    if high < DIM and is_telling:
        raise _which(high, (high, TOP_LEVEL), "On 0..255, every image would be nearly black.")
    if high <= TOP_LEVEL * (1 + SLACK):
        return TOP_LEVEL
    if high > TOP_16_BIT or not values.is_whole:
        raise InputError(_not_raw(values, low, high))
    if values.is_16_bit and high > DEPTHS[-2]:
        return TOP_16_BIT
    raise _which(high, tuple(top for top in DEPTHS if top >= high), "That is more than 8 bits hold.")


def _which(high: float, whites: tuple[float, ...], why: str) -> Ambiguous:
    choices = {f"{white:.9g}": f"White is {white:.6g}" for white in whites}
    return Ambiguous(
        f"The values reach {high:.6g}. {why} Set data.white to the value of white.", WHITE, choices
    )


def _not_raw(values: Range, low: float, high: float) -> str:
    facts = f"The values run from {low:.4g} to {high:.4g}, but images must be on 0..1 or 0..255."
    for top in (1, TOP_LEVEL):
        if -OVERSHOOT * top < low < OVERSHOOT * top and abs(high - top) < OVERSHOOT * top:
            return f"{facts} Resizing or noise can overshoot like this. Save `np.clip(images, 0, {top})`."
    if low >= 0:
        return (
            f"{facts} If they were normalised, save the raw images and add a normalize stage to the system. "
            "If they are only on another scale, set data.white."
        )
    return (
        f"{facts} They look normalised{_seeming(values)}. An attack's size is measured on raw pixels, so save the "
        "images as they were before that step, and add a normalize stage to the system with your mean and std."
    )


def _seeming(values: Range) -> str:
    """(x - mean) / std takes 0 to -mean / std, and 1 to (1 - mean) / std."""
    with np.errstate(all="ignore"):
        stds = 1 / (values.highs - values.lows)
        means = -values.lows * stds
    if not ((means > 0) & (means < 1)).all():
        return ""
    mean, std = (", ".join(f"{each:.4g}" for each in part) for part in (means, stds))
    return f": if they include pure black and white, with mean = [{mean}] and std = [{std}]"
