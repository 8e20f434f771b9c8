"""One candidate from an image file, with its pixels exactly as they are stored."""

import io
import warnings

import numpy as np
from PIL import Image

from solver.errors import InputError

FORMATS = {".png": "PNG", ".bmp": "BMP", ".tif": "TIFF", ".tiff": "TIFF", ".jpg": "JPEG", ".jpeg": "JPEG"}
EIGHT_BIT_MODES = ("1", "L", "LA", "P", "RGB", "RGBA")
DAMAGE = (OSError, SyntaxError, ValueError, Image.DecompressionBombError, Image.DecompressionBombWarning)


def read_picture(content: bytes, shape: tuple[int, ...]) -> np.ndarray:
    """Uint8 [C, H, W]."""
    try:
        with warnings.catch_warnings(action="error", category=Image.DecompressionBombWarning):
            picture = Image.open(io.BytesIO(content), formats=sorted(set(FORMATS.values())))
        _require_fit(picture, shape)
        pixels = np.asarray(picture.convert("RGBA")).transpose(2, 0, 1)
    except InputError:
        raise
    except DAMAGE:
        raise InputError("It is damaged, far too large, or not an image. Save it again as a PNG.") from None
    return _own_channels(pixels[:3], pixels[3], shape[0])


def _require_fit(picture: Image.Image, shape: tuple[int, ...]) -> None:
    if (picture.height, picture.width) != shape[1:]:
        sizes = f"{picture.width} x {picture.height} pixels, but the cases are {shape[2]} x {shape[1]}"
        raise InputError(f"It is {sizes}. Save it without resizing.")
    # Pillow reports 16-bit colour as RGB, and drops the low byte.
    if picture.mode not in EIGHT_BIT_MODES or ";16" in str(getattr(picture, "tile", "")):
        raise InputError("It is not an 8-bit grey or RGB image. Save finer values in an NPZ file.")


def _own_channels(colours: np.ndarray, opacity: np.ndarray, channels: int) -> np.ndarray:
    if (opacity != 255).any():
        raise InputError("It is partly transparent. Save it without an alpha channel.")
    if channels == 1 and (colours != colours[0]).any():
        raise InputError("It has colour, but the cases are grey. Save it as a grey image.")
    return colours[:channels]
