import math
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache
from typing import Literal, Self

import numpy as np
from pydantic import ConfigDict, Field, model_validator

from solver.access import Access
from solver.encoding import Encoding, ImageEncoding
from solver.errors import InputError
from solver.evidence import Check
from solver.limits import PREFIX, limits_in_force
from solver.records import Amount, Record, write_amount
from solver.threats.base import Parameters, Threat
from solver.threats.norms import Norm
from solver.threats.resampling import Interpolation, Padding, Sampler
from solver.threats.transforms import AnyTransform, Axis, Setting, Surface, Transform, alike

LARGEST_USUAL_GRID = 10_000
"""Beyond this many candidates for each case, the usual searches are random and refine."""


class Canvas(StrEnum):
    FRAME = "frame"
    ENLARGED = "enlarged"


class Within(Record):
    """A norm ball around the original that the final image must also lie in."""

    norm: Norm = Field(Norm.LINF, title="Norm", description="How the change to the pixels is measured.")
    epsilon: Amount = Field(
        ge=0,
        le=1e9,
        title="Largest norm of the change (epsilon)",
        description="With pixels on the 0..1 scale.",
    )

    @model_validator(mode="after")
    def _on_the_unit_scale(self) -> Self:
        if self.norm is Norm.LINF and self.epsilon > 1:
            levels = f"{self.epsilon:g}"
            raise InputError(
                f'pixels run from 0 to 1, so for {levels} grey levels write "{levels}/255"', "epsilon"
            )
        return self

    def describe(self) -> str:
        return f"an {self.norm.in_words} distance of {write_amount(self.epsilon)}"


@dataclass(frozen=True)
class Extreme:
    caption: str
    image: np.ndarray
    is_feasible: bool


class Semantic(Threat):
    """The image may be turned, moved, relit, covered or compressed. People or a rule judge what it then shows."""

    model_config = ConfigDict(title="Rotations and shifts, lighting and more")

    family: Literal["semantic"] = "semantic"
    transforms: tuple[AnyTransform, ...] = Field(
        min_length=1, max_length=32, title="Transforms", description="Applied in this order."
    )
    interpolation: Interpolation = Field(
        Interpolation.BILINEAR, title="Interpolation", description="How geometric steps read between pixels."
    )
    padding: Padding = Field(
        Padding.CONSTANT,
        title="Padding",
        description="What lies beyond the image: the fill value, its edge repeated, or its mirror image.",
    )
    fill: float = Field(
        0, ge=0, le=1, title="Fill", description="For constant padding. 0 is black and 1 is white."
    )
    canvas: Canvas = Field(
        Canvas.FRAME,
        title="Canvas",
        description="The frame cuts off what leaves it at every step. An enlarged canvas is cut only at the end.",
    )
    within: Within | None = Field(
        None, title="Also within a norm ball", description="Candidates outside it never reach the model."
    )
    encoding: ImageEncoding = Field(
        Encoding.UINT8,
        title="Encoding",
        description="With uint8, the model gets the very pixels that readers see.",
    )

    rank = 0
    methods = ("grid", "random", "refine", "verify")
    may_assume_validity = False

    @model_validator(mode="after")
    def _use_the_fill(self) -> Self:
        if self.fill and self.padding is not Padding.CONSTANT:
            raise InputError('is only used with padding = "constant"', "fill")
        return self

    def usual_methods(self) -> tuple[str, ...]:
        searches = ("grid",) if self.grid_size() <= LARGEST_USUAL_GRID else ("random", "refine")
        kinds = {transform.kind for transform in self.transforms}
        is_lighting = bool(kinds) and kinds <= {"brightness", "contrast"}
        return (*searches, "verify") if is_lighting and self.access is Access.GRADIENTS else searches

    def require_modest_grid(self) -> None:
        if self.grid_size() > (most := limits_in_force().candidates):
            steps = " x ".join(f"{transform.grid_size():,}" for transform in self.transforms)
            raise InputError(
                f"the grid has {steps} settings for each case, and the limit is {most:,} in all "
                f"({PREFIX}CANDIDATES). "
                'Use fewer steps, or the methods "random" and "refine".',
                "threat.transforms",
            )

    def require_shape(self, shape: tuple[int, ...]) -> None:
        if self.encoding is Encoding.UINT8 and shape[0] > 4:
            raise InputError(f'a PNG cannot hold {shape[0]} channels. Use "float32".', "threat.encoding")
        for at, transform in enumerate(self.transforms):
            try:
                transform.require_shape(shape)
            except ValueError as error:
                raise InputError(str(error), f"threat.transforms.{at}") from None

    def surface(self, shape: tuple[int, ...]) -> Surface:
        frame = Surface(shape[-2], shape[-1], Sampler(self.interpolation, self.padding, self.fill))
        return frame if self.canvas is Canvas.FRAME else _enlarged(frame, self.transforms)

    def render(self, original: np.ndarray, parameters: Parameters) -> np.ndarray:
        """Apply one setting of each transform, in order, and round once at the end."""
        surface = self.surface(original.shape)
        images = surface.enlarge(original[None])
        for transform, setting in self._steps(parameters):
            images = transform.apply_on(surface, images, setting)
        return self.encoding.round(surface.frame(images)[0])

    def follow(self, shape: tuple[int, ...], points: np.ndarray, batch: list[Parameters]) -> np.ndarray:
        """[2, N, P]: where points [2, P], as (down, right) from the centre, end up. NaN if out of view."""
        surface, moved = self.surface(shape), np.repeat(points[:, None], len(batch), axis=1)
        for step, transform in enumerate(self.transforms):
            for setting, rows in alike([parameters[step] for parameters in batch]):
                followed = transform.follow(surface, moved[:, rows].reshape(2, -1), setting)
                moved[:, rows] = followed.reshape(2, len(rows), -1)
        return np.where(surface.holds(moved), moved, np.nan) if surface.margin else moved

    def axes(self) -> list[Axis]:
        return [axis for transform in self.transforms for axis in transform.axes()]

    def parameters_of(self, values: list[float]) -> Parameters:
        """From one value for each of `axes`."""
        remaining = iter(values)
        return [{axis.name: next(remaining) for axis in transform.axes()} for transform in self.transforms]

    def values_of(self, parameters: Parameters) -> list[float]:
        return [
            setting[axis.name] for transform, setting in self._steps(parameters) for axis in transform.axes()
        ]

    def allows(self, parameters: Parameters) -> bool:
        return len(parameters) == len(self.transforms) and all(
            transform.allows(setting) for transform, setting in self._steps(parameters)
        )

    def strength(self, parameters: Parameters) -> float:
        """The root mean square of each axis's strength: 0 for no change, 1 with every axis at its far end."""
        strengths = [
            axis.strength(setting[axis.name])
            for transform, setting in self._steps(parameters)
            for axis in transform.axes()
            if axis.neutral is not None
        ]
        return math.hypot(*strengths) / math.sqrt(len(strengths) or 1)

    def checks(self, original: np.ndarray, image: np.ndarray, parameters: Parameters) -> list[Check]:
        allowed = self.allows(parameters)
        reproduced = allowed and np.array_equal(self.render(original, parameters), image)
        checks = [
            Check("Every parameter is within its declared range", allowed),
            Check("Transforming the original again gives exactly these pixels", reproduced),
        ]
        if self.within:
            name = f"The final image is within {self.within.describe()} of the original"
            checks.append(Check(name, self._is_within(original, image)))
        return checks

    def admits(self, original: np.ndarray, images: np.ndarray, parameters: list[Parameters]) -> np.ndarray:
        return np.array([self._is_within(original, image) for image in images], dtype=bool)

    def distance(self, original: np.ndarray, image: np.ndarray, parameters: Parameters) -> float:
        return self.strength(parameters) if self.allows(parameters) else math.inf

    def extremes(self, original: np.ndarray) -> list[tuple[str, np.ndarray]]:
        return [(each.caption, each.image) for each in self.far_ends(original) if each.is_feasible]

    def far_ends(self, original: np.ndarray) -> list[Extreme]:
        """With every axis at the first of its far ends, and then at the second."""
        ends = dict.fromkeys(zip(*(axis.far_ends() for axis in self.axes()), strict=True))
        corners = [self.parameters_of(list(values)) for values in ends]
        rendered = [(self.caption(parameters), self.render(original, parameters)) for parameters in corners]
        return [Extreme(caption, image, self._is_within(original, image)) for caption, image in rendered]

    def each_alone(self) -> list[Self]:
        return [self.model_copy(update={"transforms": (transform,)}) for transform in self.transforms]

    def caption(self, parameters: Parameters) -> str:
        if not self.allows(parameters):
            return "parameters that the threat does not allow"
        return "; ".join(transform.caption(setting) for transform, setting in self._steps(parameters))

    def grid_size(self) -> int:
        return math.prod(transform.grid_size() for transform in self.transforms)

    def images_per_case(self) -> int:
        return min(self.grid_size(), limits_in_force().candidates)

    def describe(self) -> str:
        steps = " followed by ".join(transform.describe() for transform in self.transforms)
        return f"{steps}, within {self.within.describe()}" if self.within else steps

    def rendering(self) -> str:
        reading = f"{self.interpolation.capitalize()} interpolation, with {self.describe_padding()}"
        cut = "at every step" if self.canvas is Canvas.FRAME else "only after the last step"
        return f"{reading}. What leaves the frame is cut off {cut}."

    def describe_padding(self) -> str:
        return f"{self.padding} padding" + f" of {self.fill:g}" * (self.padding is Padding.CONSTANT)

    @property
    def can_show_padding(self) -> bool:
        return any(transform.reads_padding for transform in self.transforms)

    def _steps(self, parameters: Parameters) -> "zip[tuple[Transform, Setting]]":
        return zip(self.transforms, parameters, strict=True)

    def _is_within(self, original: np.ndarray, image: np.ndarray) -> bool:
        return (
            not self.within
            or self.within.norm.of(self.encoding.change(image, original)) <= self.within.epsilon
        )


@lru_cache(maxsize=64)
def _enlarged(frame: Surface, transforms: tuple[Transform, ...]) -> Surface:
    """Room for all that could come back into view, up to the image's longer side."""
    extent, margin = frame.size / 2, 0.0
    for transform in reversed(transforms):
        extent = transform.reach(frame, extent)
        margin = max(margin, *(extent - frame.size / 2))
    return Surface(frame.height, frame.width, frame.sampler, math.ceil(min(margin, frame.size.max())))
