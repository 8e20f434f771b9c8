"""Reading an image at positions between its pixels."""

import numpy as np


def sample_bilinear(images: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Read images [N, C, H, W] at the positions `rows`, `columns` [H, W]. All is zero beyond the edges.

    Only elementwise arithmetic is used, so an image comes out bit for bit the same alone or in a batch. The
    referee relies on that when it renders a candidate again.
    """
    height, width = images.shape[-2:]
    pixels = images.reshape(*images.shape[:-2], -1)
    result = np.zeros_like(images)
    for row, row_weight in _neighbours(rows, height):
        for column, column_weight in _neighbours(columns, width):
            weight = (row_weight * column_weight).astype(np.float32)
            result += pixels.take(row * width + column, axis=-1) * weight
    return result


def _neighbours(positions: np.ndarray, size: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """The pixel on either side of each position, with its weight."""
    before = np.floor(positions)
    sides = [(before, 1 - (positions - before)), (before + 1, positions - before)]
    return [
        (np.clip(index, 0, size - 1).astype(np.intp), weight * ((index >= 0) & (index < size)))
        for index, weight in sides
    ]
