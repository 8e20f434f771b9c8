"""Resizing by Pillow, and the same operation as a matrix for each axis."""

from functools import lru_cache
from typing import TYPE_CHECKING, Annotated, Literal

import numpy as np
from PIL import Image
from pydantic import Field

if TYPE_CHECKING:
    from torch import Tensor

LONGEST_SIDE = 4096
Side = Annotated[int, Field(ge=1, le=LONGEST_SIDE)]
Method = Literal["bilinear", "nearest", "bicubic", "lanczos"]


def resized(images: np.ndarray, height: int, width: int, method: str) -> np.ndarray:
    """Each plane of `images` [..., H, W] alone, in floating point."""
    planes = np.asarray(images, np.float32).reshape(-1, *images.shape[-2:])
    result = np.empty((len(planes), height, width), np.float32)
    for position, plane in enumerate(planes):
        picture = Image.fromarray(plane).resize((width, height), Image.Resampling[method.upper()])
        result[position] = np.asarray(picture)
    return result.reshape(*images.shape[:-2], height, width)


@lru_cache(maxsize=128)
def resizing_matrix(before: int, after: int, method: str) -> np.ndarray:
    """[after, before]. Resizing is linear, so resizing the identity gives Pillow's own weights."""
    return resized(np.eye(before), after, before, method)


def along_both_axes(images: "Tensor", vertical: np.ndarray, horizontal: np.ndarray) -> "Tensor":
    """Apply `vertical` [..., H', H] and `horizontal` [..., W', W] to `images` [N, C, H, W]."""
    return images.new_tensor(vertical) @ (images @ images.new_tensor(horizontal).mT)
