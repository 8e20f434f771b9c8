"""Blurring an image with one kernel for all its channels."""

import numpy as np


def blur_image(image: np.ndarray, kernel: np.ndarray) -> np.ndarray:
    """Float64 [..., H, W]: the cross-correlation of `image` with `kernel` [height, width], padded with zeros."""
    weights = np.asarray(kernel, np.float64)
    blurred = np.zeros(image.shape)
    # Summed one tap at a time, so that the result does not depend on the BLAS library.
    for weight, shifted in zip(weights.ravel(), shifts(image, *weights.shape), strict=True):
        blurred += weight * shifted
    return blurred


def shifts(image: np.ndarray, height: int, width: int) -> np.ndarray:
    """Float64 [height * width, ..., H, W]: what each tap of a kernel sees, in row order."""
    rows, columns = image.shape[-2:]
    margins = [((size - 1) // 2, size // 2) for size in (height, width)]
    padded = np.pad(np.asarray(image, np.float64), [(0, 0)] * (image.ndim - 2) + margins)
    return np.stack(
        [padded[..., top : top + rows, left : left + columns] for top, left in np.ndindex(height, width)]
    )


def identity_tap(height: int, width: int) -> int:
    """The tap that sees the image unshifted. On an even side it is the earlier of the middle two."""
    return (height - 1) // 2 * width + (width - 1) // 2
