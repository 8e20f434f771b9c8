"""JPEG with a soft rounding of its coefficients, so that it has a useful derivative."""

import numpy as np
from scipy.fft import dct
from torch import Tensor
from torch.nn import functional

from solver.system.derivatives.rounding import soft_round

BLOCK = 8
BASIS = dct(np.eye(BLOCK), axis=0, norm="ortho")
BLOCK_BASIS = np.kron(BASIS, BASIS)
"""[64, 64]: from a flattened block to its flattened coefficients."""
TO_YCBCR = np.array([[0.299, 0.587, 0.114], [-0.168736, -0.331264, 0.5], [0.5, -0.418688, -0.081312]])
TO_RGB = np.linalg.inv(TO_YCBCR)


def smooth_jpeg(images: Tensor, tables: np.ndarray) -> Tensor:
    """`images` [N, 1 or 3, H, W] on 0..1. `tables` [2, 64] holds the steps for brightness and for colour."""
    height, width = images.shape[2:]
    centred = images * 255 - 128
    if images.shape[1] == 1:
        decoded = _coded(_padded(centred, BLOCK), tables[0])
    else:
        decoded = _coded_in_colour(_padded(centred, 2 * BLOCK), tables)
    return (decoded[..., :height, :width] + 128) / 255


def _coded_in_colour(images: Tensor, tables: np.ndarray) -> Tensor:
    """Colour is stored at half the resolution (4:2:0)."""
    brightness = _coded(_mixed(images, TO_YCBCR[:1]), tables[0])
    colour = _coded(functional.avg_pool2d(_mixed(images, TO_YCBCR[1:]), 2), tables[1])
    return brightness + _mixed(functional.interpolate(colour, scale_factor=2, mode="bilinear"), TO_RGB[:, 1:])


def _mixed(images: Tensor, weights: np.ndarray) -> Tensor:
    return (images.new_tensor(weights) @ images.flatten(2)).unflatten(2, images.shape[2:])


def _padded(images: Tensor, multiple: int) -> Tensor:
    height, width = images.shape[2:]
    return functional.pad(images, (0, -width % multiple, 0, -height % multiple), mode="replicate")


def _coded(planes: Tensor, table: np.ndarray) -> Tensor:
    blocks = planes.unflatten(3, (-1, BLOCK)).unflatten(2, (-1, BLOCK)).transpose(3, 4)
    steps = soft_round(blocks.flatten(4) @ planes.new_tensor(BLOCK_BASIS.T / table))
    decoded = steps @ planes.new_tensor(table[:, None] * BLOCK_BASIS)
    return decoded.reshape(blocks.shape).transpose(3, 4).reshape(planes.shape)
