"""The one encoder for everything that readers see."""

import hashlib
import io

import numpy as np
from PIL import Image

from adjudication.models import Stimulus


def encode(pixels: np.ndarray) -> bytes:
    """A PNG of uint8 pixels [C, H, W], with no metadata.

    It is uncompressed, so its length depends only on the shape: noise would otherwise show in the file size.
    """
    if pixels.dtype != np.uint8 or pixels.ndim != 3 or len(pixels) not in (1, 3) or not pixels.size:
        raise ValueError(
            f"A stimulus is uint8 [C, H, W] with 1 or 3 channels, not {pixels.dtype} {list(pixels.shape)}."
        )
    image = Image.fromarray(pixels[0] if len(pixels) == 1 else pixels.transpose(1, 2, 0))
    file = io.BytesIO()
    image.save(file, "PNG", compress_level=0)
    return file.getvalue()


def store(pixels: np.ndarray) -> Stimulus:
    png = encode(pixels)
    stimulus, _ = Stimulus.objects.get_or_create(
        sha256=hashlib.sha256(png).hexdigest(), defaults={"png": png}
    )
    return stimulus
