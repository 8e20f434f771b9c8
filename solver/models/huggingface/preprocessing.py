"""What a model's image processor does, for images on 0..1 and with a derivative."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
from PIL import Image
from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, field_validator, model_validator

from solver.encoding import from_levels, to_levels
from solver.models.resampling import Side, along_both_axes, resizing_matrix

if TYPE_CHECKING:
    from torch import Tensor

Size = tuple[int, int]
# These read a bare number as the shorter side, where the others read it as a square.
KEEP_PROPORTIONS = ("Bit", "CLIP", "ConvNext", "MobileNetV1", "MobileNetV2")
CONVNEXT_STRETCHES_FROM = 384


class Sides(BaseModel):
    height: Side | None = None
    width: Side | None = None
    shortest_edge: Side | None = None

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if not (self.shortest_edge or (self.height and self.width)):
            raise ValueError("needs a height and a width, or a shortest_edge")
        return self

    @property
    def pair(self) -> Size:
        return self.height or self.shortest_edge or 0, self.width or self.shortest_edge or 0


class Preprocessing(BaseModel):
    """The keys of preprocessor_config.json. The result is compared with transformers' own before it is used."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    family: str
    do_resize: bool = True
    size: Sides = Sides(height=224, width=224)
    resample: Literal[0, 1, 2, 3, 4, 5] = 2
    crop_pct: float = Field(0.875, ge=0.25, le=1)
    do_center_crop: bool = False
    crop_size: Sides = Sides(height=224, width=224)
    do_rescale: bool = True
    rescale_factor: PositiveFloat = 1 / 255
    do_normalize: bool = True
    image_mean: tuple[float, ...] = Field((0.5,), min_length=1)
    image_std: tuple[PositiveFloat, ...] = Field((0.5,), min_length=1)

    @model_validator(mode="before")
    @classmethod
    def _read_older_spellings(cls, given: dict[str, Any]) -> dict[str, Any]:
        values = {key: value for key, value in given.items() if value is not None}
        named = str(values.get("image_processor_type") or values.get("feature_extractor_type", "ViT"))
        family = named.partition("ImageProcessor")[0].removesuffix("FeatureExtractor")
        for key in ("size", "crop_size"):
            if isinstance(side := values.get(key), int):
                is_edge = key == "size" and family in KEEP_PROPORTIONS
                values[key] = {"shortest_edge": side} if is_edge else {"height": side, "width": side}
        return values | {"family": family}

    @field_validator("image_mean", "image_std", mode="before")
    @classmethod
    def _allow_one_number(cls, value: object) -> object:
        return (value,) if isinstance(value, int | float) else value

    @property
    def method(self) -> str:
        return Image.Resampling(self.resample).name.lower()

    @property
    def shorter_side(self) -> int | None:
        """What that side is resized to, if the proportions are kept."""
        edge = self.size.shortest_edge
        if edge and self.family == "ConvNext":
            return int(edge / self.crop_pct) if edge < CONVNEXT_STRETCHES_FROM else None
        return edge

    @property
    def crop(self) -> Size | None:
        if self.do_center_crop:
            return self.crop_size.pair
        return self.size.pair if self.family == "ConvNext" and self.do_resize and self.shorter_side else None

    def resized_size(self, size: Size) -> Size:
        if not self.do_resize:
            return size
        if edge := self.shorter_side:
            return int(edge * size[0] / min(size)), int(edge * size[1] / min(size))
        return self.size.pair

    def apply(self, images: np.ndarray, channels: int) -> np.ndarray:
        size = images.shape[2], images.shape[3]
        if (target := self.resized_size(size)) != size:
            images = self._resized(images, target)
        scale, shift = self._affine(channels)
        return self._cropped(images) * scale + shift

    def differentiable(self, images: Tensor, channels: int) -> Tensor:
        size = images.shape[2], images.shape[3]
        if (target := self.resized_size(size)) != size:
            matrices = (resizing_matrix(*sides, self.method) for sides in zip(size, target, strict=True))
            guide = along_both_axes(images, *matrices)
            real = images.new_tensor(self._resized(images.detach().cpu().numpy(), target))
            images = real + (guide - guide.detach())
        scale, shift = map(images.new_tensor, self._affine(channels))
        return self._cropped(images) * scale + shift

    def _resized(self, images: np.ndarray, size: Size) -> np.ndarray:
        """In 8 bits, as the processor does it. Floating point would move some models' logits by almost 1."""
        planes = to_levels(images).reshape(-1, *images.shape[2:])
        levels = [np.asarray(Image.fromarray(plane).resize(size[::-1], self.resample)) for plane in planes]
        return from_levels(np.array(levels).reshape(*images.shape[:2], *size))

    def _cropped(self, images: Any) -> Any:
        height, width = self.crop or images.shape[2:]
        top, left = (images.shape[2] - height) // 2, (images.shape[3] - width) // 2
        return images[..., top : top + height, left : left + width]

    def _affine(self, channels: int) -> tuple[np.ndarray, np.ndarray]:
        """Each is [channels, 1, 1], so a grey image comes out with every channel."""
        mean, std = map(np.array, (self.image_mean, self.image_std) if self.do_normalize else (0, 1))
        scale, shift = (255 * (self.rescale_factor if self.do_rescale else 1) / std, -mean / std)
        return _by_channel(scale, channels), _by_channel(shift, channels)

    def describe(self) -> str:
        edge = self.shorter_side
        target = f"the shorter side to {edge}" if edge else "to {}x{}".format(*self.size.pair)
        steps = [
            self.do_resize and f"resizes {target} ({self.method})",
            self.crop and "crops the central {}x{}".format(*self.crop),
            not self.do_rescale and "scales to 0..255",
            self.do_normalize
            and f"normalises by mean {list(self.image_mean)} and std {list(self.image_std)}",
        ]
        return ", then ".join(step for step in steps if step) or "takes images as they are"


def _by_channel(values: np.ndarray, channels: int) -> np.ndarray:
    return np.broadcast_to(values, channels).astype(np.float32).reshape(-1, 1, 1)
