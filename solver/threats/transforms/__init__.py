"""The image transforms that a semantic threat composes. Each module here defines one."""

import itertools
import math
from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar, NamedTuple

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field, SerializeAsAny

from solver.catalogue import Catalogue
from solver.records import Record
from solver.threats.resampling import Sampler

Setting = dict[str, float]


class Axis(NamedTuple):
    """One number that a transform takes, with its allowed range."""

    name: str
    low: float
    high: float
    neutral: float | None = 0.0
    """The value that changes nothing. None for a position, where no value is milder than another."""
    is_whole: bool = False

    def values(self, count: int) -> list[float]:
        spread = (
            [(self.low + self.high) / 2] if count == 1 else np.linspace(self.low, self.high, count).tolist()
        )
        return sorted(set(map(self.nearest, spread)))

    def nearest(self, value: float) -> float:
        """An allowed value. Twelve decimals make a grid's 0.1 the number that a person would write."""
        return float(min(max(round(value, 0 if self.is_whole else 12), self.low), self.high)) + 0.0

    def at(self, share: float) -> float:
        """Turns a uniform draw from 0..1 into a uniform draw from the allowed values."""
        slack = 0.5 * self.is_whole
        return self.nearest(self.low - slack + share * (self.high - self.low + 2 * slack))

    @property
    def mildest(self) -> float:
        return self.at(0.5) if self.neutral is None else self.nearest(self.neutral)

    def far_ends(self) -> tuple[float, float]:
        """Both ends, or the far one twice where the other is the mildest value. A place has its edge and middle."""
        if self.neutral is None:
            return self.low, self.mildest
        if self.low < self.neutral < self.high:
            return self.low, self.high
        far = max(self.low, self.high, key=self.strength)
        return far, far

    def allows(self, value: Any) -> bool:
        is_number = isinstance(value, int | float) and not isinstance(value, bool)
        return is_number and self.low <= value <= self.high and not (self.is_whole and value % 1)

    def strength(self, value: float) -> float:
        """0 for no change, up to 1 at the far end of the range."""
        if self.neutral is None:
            return 0.0
        reach = max(abs(self.low - self.neutral), abs(self.high - self.neutral))
        return abs(value - self.neutral) / reach if reach else 0.0


@dataclass(frozen=True)
class Surface:
    """What transforms work on: the frame, with `margin` more pixels on every side."""

    height: int
    width: int
    sampler: Sampler = field(default_factory=Sampler)
    margin: int = 0

    @property
    def size(self) -> np.ndarray:
        return np.array([self.height, self.width], dtype=np.float64)

    def enlarge(self, framed: np.ndarray) -> np.ndarray:
        return self.sampler.pad(framed, self.margin) if self.margin else framed

    def frame(self, images: np.ndarray) -> np.ndarray:
        return images[..., self.margin : self.margin + self.height, self.margin : self.margin + self.width]

    def holds(self, points: np.ndarray, margin: int = 0) -> np.ndarray:
        """Which points [2, P], as (down, right) from the centre, lie within `margin` of the frame."""
        return (np.abs(points[0]) <= self.height / 2 + margin) & (
            np.abs(points[1]) <= self.width / 2 + margin
        )


class Transform(Record):
    kind: str
    grid: int = Field(5, ge=1, le=10_000, title="Steps", description="How many values to try on each axis.")

    leaves_in_place: ClassVar[bool] = False
    """Whether it only changes how things look, so that a rule need not `follow` them."""
    reads_padding: ClassVar[bool] = False
    """Whether it can bring into the frame what lies beyond it."""

    def axes(self) -> tuple[Axis, ...]:
        raise NotImplementedError

    def apply(self, images: np.ndarray, setting: Setting) -> np.ndarray:
        """Transform float32 images [N, C, H, W]. The result for one image must not depend on the others."""
        raise NotImplementedError

    def apply_on(self, surface: Surface, images: np.ndarray, setting: Setting) -> np.ndarray:
        """For a transform that needs to know where the frame is, or how to resample."""
        return self.apply(images, setting)

    def follow(self, surface: Surface, points: np.ndarray, setting: Setting) -> np.ndarray:
        """Where points [2, P], as (down, right) from the centre, end up. Those that it hides become NaN."""
        return points

    @property
    def can_be_followed(self) -> bool:
        return self.leaves_in_place or type(self).follow is not Transform.follow

    def reach(self, surface: Surface, extent: np.ndarray) -> np.ndarray:
        """How far from the centre it may read, down and across, to fill all that is within `extent`."""
        return extent

    def require_shape(self, shape: tuple[int, ...]) -> None:
        """Raise ValueError if it means nothing for images of this shape."""

    def describe(self) -> str:
        raise NotImplementedError

    def caption(self, setting: Setting) -> str:
        return f"{self.kind} " + ", ".join(f"{setting[axis.name]:.4g} {axis.name}" for axis in self.axes())

    def settings(self, count: int) -> list[Setting]:
        """Every combination of `count` evenly spaced values on each axis."""
        names = [axis.name for axis in self.axes()]
        combinations = itertools.product(*(axis.values(count) for axis in self.axes()))
        return [dict(zip(names, values, strict=True)) for values in combinations]

    def grid_size(self) -> int:
        return math.prod(len(axis.values(self.grid)) for axis in self.axes())

    def allows(self, setting: Any) -> bool:
        axes = self.axes()
        is_complete = isinstance(setting, dict) and len(setting) == len(axes)
        return is_complete and all(axis.allows(setting.get(axis.name)) for axis in axes)


class Framed(Transform):
    """A transform that is written as `apply_on`. Alone, it is bilinear with zero fill."""

    def apply(self, images: np.ndarray, setting: Setting) -> np.ndarray:
        return self.apply_on(Surface(images.shape[2], images.shape[3]), images, setting)

    def apply_on(self, surface: Surface, images: np.ndarray, setting: Setting) -> np.ndarray:
        raise NotImplementedError


class Geometric(Framed):
    """An affine map about the centre."""

    reads_padding = True

    def source(self, surface: Surface, setting: Setting) -> tuple[np.ndarray, np.ndarray]:
        """A matrix and a shift that take a result's (down, right) to the place that it is read from."""
        raise NotImplementedError

    def apply_on(self, surface: Surface, images: np.ndarray, setting: Setting) -> np.ndarray:
        return surface.sampler.warp(images, *self.source(surface, setting))

    def follow(self, surface: Surface, points: np.ndarray, setting: Setting) -> np.ndarray:
        linear, shift = self.source(surface, setting)
        forward = np.linalg.inv(linear)
        moved = forward[:, :1] * (points[0] - shift[0]) + forward[:, 1:] * (points[1] - shift[1])
        return np.where(surface.holds(moved, surface.margin), moved, np.nan)

    def reach(self, surface: Surface, extent: np.ndarray) -> np.ndarray:
        """Only angles peak inside their ranges, and they have one axis. The widest kernel reads 2 pixels more."""
        sources = [self.source(surface, each) for each in self.settings(181 if len(self.axes()) == 1 else 2)]
        return np.max([np.abs(linear) @ extent + np.abs(shift) for linear, shift in sources], axis=0) + 2


def alike(settings: list[Setting]) -> list[tuple[Setting, list[int]]]:
    """Each distinct setting, with the places where it occurs."""
    places: dict[tuple[tuple[str, float], ...], list[int]] = {}
    for place, setting in enumerate(settings):
        places.setdefault(tuple(setting.items()), []).append(place)
    return [(settings[found[0]], found) for found in places.values()]


def between(least: float, most: float) -> AfterValidator:
    """Limits for both ends of a `Span`."""

    def check(span: tuple[float, float]) -> tuple[float, float]:
        if span[0] < least or span[1] > most:
            raise ValueError(f"both ends should lie from {least:g} to {most:g}")
        return span

    return AfterValidator(check)


def require_colour(kind: str, shape: tuple[int, ...]) -> None:
    if shape[0] not in (1, 3):
        raise ValueError(f"{kind} needs 1 or 3 channels, but the images have {shape[0]}. Remove it.")


TRANSFORMS = Catalogue(Transform, __name__)
AnyTransform = Annotated[SerializeAsAny[Transform], BeforeValidator(TRANSFORMS.parse)]
