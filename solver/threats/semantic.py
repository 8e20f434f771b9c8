import math
from typing import Literal

import numpy as np
from pydantic import ConfigDict, Field

from solver.encoding import Encoding
from solver.evidence import Check
from solver.threats.base import Parameters, Threat
from solver.threats.transforms import AnyTransform


class Semantic(Threat):
    """The image may be turned or moved. People judge whether it still shows the same thing."""

    model_config = ConfigDict(title="Rotations and shifts")

    family: Literal["semantic"] = "semantic"
    transforms: tuple[AnyTransform, ...] = Field(
        min_length=1, title="Transforms", description="Applied in this order."
    )
    encoding: Encoding = Field(
        Encoding.UINT8,
        title="Encoding",
        description="With uint8, the model gets the very pixels that readers see.",
    )

    rank = 0
    methods = ("grid",)
    may_assume_validity = False

    def render(self, original: np.ndarray, parameters: Parameters) -> np.ndarray:
        """Apply one setting of each transform, in order, and round once at the end."""
        images = original[None]
        for transform, setting in zip(self.transforms, parameters, strict=True):
            images = transform.apply(images, setting)
        return self.encoding.round(images[0])

    def allows(self, parameters: Parameters) -> bool:
        return len(parameters) == len(self.transforms) and all(
            transform.allows(setting) for transform, setting in zip(self.transforms, parameters, strict=True)
        )

    def strength(self, parameters: Parameters) -> float:
        """The root mean square of each axis's strength: 0 for no change, 1 with every axis at its far end."""
        strengths = [
            axis.strength(setting[axis.name])
            for transform, setting in zip(self.transforms, parameters, strict=True)
            for axis in transform.axes()
        ]
        return math.hypot(*strengths) / math.sqrt(len(strengths))

    def checks(self, original: np.ndarray, image: np.ndarray, parameters: Parameters) -> list[Check]:
        allowed = self.allows(parameters)
        reproduced = allowed and np.array_equal(self.render(original, parameters), image)
        return [
            Check("Every parameter is within its declared range", allowed),
            Check("Transforming the original again gives exactly these pixels", reproduced),
        ]

    def distance(self, original: np.ndarray, image: np.ndarray, parameters: Parameters) -> float:
        return self.strength(parameters) if self.allows(parameters) else math.inf

    def extremes(self, original: np.ndarray) -> list[tuple[str, np.ndarray]]:
        corners = [[transform.settings(2)[end] for transform in self.transforms] for end in (0, -1)]
        return [(self.caption(parameters), self.render(original, parameters)) for parameters in corners]

    def caption(self, parameters: Parameters) -> str:
        return "; ".join(
            f"{transform.kind} "
            + ", ".join(f"{setting[axis.name]:.4g} {axis.name}" for axis in transform.axes())
            for transform, setting in zip(self.transforms, parameters, strict=True)
        )

    def images_per_case(self) -> int:
        return math.prod(len(axis.values(part.grid)) for part in self.transforms for axis in part.axes())

    def describe(self) -> str:
        return " followed by ".join(transform.describe() for transform in self.transforms)
