"""The image transforms that a semantic threat composes. Each module here defines one."""

import itertools
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import BeforeValidator, Field, SerializeAsAny

from solver.records import Catalogue, Record

Setting = dict[str, float]


@dataclass(frozen=True)
class Axis:
    """One number that a transform takes, with its allowed range and the value that changes nothing."""

    name: str
    low: float
    high: float
    neutral: float = 0.0

    def values(self, count: int) -> list[float]:
        if count == 1:
            return [(self.low + self.high) / 2]
        return sorted(set(np.linspace(self.low, self.high, count).tolist()))

    def strength(self, value: float) -> float:
        """0 for no change, up to 1 at the far end of the range."""
        reach = max(abs(self.low - self.neutral), abs(self.high - self.neutral))
        return abs(value - self.neutral) / reach if reach else 0.0


class Transform(Record):
    kind: str
    grid: int = Field(5, ge=1, le=10_000, title="Steps", description="How many values to try on each axis.")

    def axes(self) -> tuple[Axis, ...]:
        raise NotImplementedError

    def apply(self, images: np.ndarray, setting: Setting) -> np.ndarray:
        """Transform float32 images [N, C, H, W]. The result for one image must not depend on the others."""
        raise NotImplementedError

    def describe(self) -> str:
        raise NotImplementedError

    def settings(self, count: int) -> list[Setting]:
        """Every combination of `count` evenly spaced values on each axis."""
        names = [axis.name for axis in self.axes()]
        combinations = itertools.product(*(axis.values(count) for axis in self.axes()))
        return [dict(zip(names, values, strict=True)) for values in combinations]

    def allows(self, setting: Setting) -> bool:
        return all(axis.low <= setting.get(axis.name, np.nan) <= axis.high for axis in self.axes())


TRANSFORMS = Catalogue(Transform, __name__)
AnyTransform = Annotated[SerializeAsAny[Transform], BeforeValidator(TRANSFORMS.parse)]
