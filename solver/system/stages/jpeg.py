import io
from functools import cache
from typing import TYPE_CHECKING, Literal

import numpy as np
from PIL import Image, JpegImagePlugin
from pydantic import ConfigDict, Field

from solver.encoding import from_levels, to_levels
from solver.system.stages import Shape, Stage, Surrogate, identity

if TYPE_CHECKING:
    from torch import Tensor


class Jpeg(Stage):
    """Compress and decompress with Pillow's JPEG codec, on round(255 x). Grey stays grey."""

    model_config = ConfigDict(title="JPEG")

    kind: Literal["jpeg"] = "jpeg"
    quality: int = Field(75, ge=1, le=100, title="Quality", description="From 1, the coarsest, to 100.")

    obstacle = "the codec rounds its coefficients, so its gradient is zero almost everywhere"
    needs_unit_range = True

    def apply(self, images: np.ndarray) -> np.ndarray:
        levels = to_levels(images)
        for pixels in levels.transpose(0, 2, 3, 1):
            picture = Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)
            pixels[:] = np.asarray(_compressed(picture, self.quality)).reshape(pixels.shape)
        return from_levels(levels)

    def surrogates(self) -> dict[str, Surrogate]:
        return {"identity": identity, "smooth": self._smooth}

    def _smooth(self, images: "Tensor") -> "Tensor":
        from solver.system.derivatives.jpeg import smooth_jpeg

        return smooth_jpeg(images, _tables(self.quality))

    def output_shape(self, shape: Shape) -> Shape:
        if shape[0] not in (1, 3):
            raise ValueError(f"JPEG needs 1 or 3 channels, but the images have {shape[0]}")
        return shape

    def describe(self) -> str:
        return f"JPEG at quality {self.quality}"


def _compressed(picture: Image.Image, quality: int) -> JpegImagePlugin.JpegImageFile:
    file = io.BytesIO()
    picture.save(file, "JPEG", quality=quality)
    file.seek(0)
    return JpegImagePlugin.JpegImageFile(file)


@cache
def _tables(quality: int) -> np.ndarray:
    """[2, 64]: the codec's own steps for brightness and for colour."""
    tables = _compressed(Image.new("RGB", (8, 8)), quality).quantization
    return np.array([tables[0], tables[1]], dtype=np.float64)
