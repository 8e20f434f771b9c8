"""The one encoder for everything that readers see."""

import hashlib
import io
import json
import math
import unicodedata

import numpy as np
from PIL import Image

from adjudication import writing
from adjudication.models import Medium, Stimulus

CONTENT_TYPES: dict[str, str] = {Medium.IMAGE: "image/png", Medium.TEXT: "application/json"}
BLOCK = 1024
LONGEST_ESCAPE = len(json.dumps(chr(0x10FFFF)))
TAKING_NO_ROOM = {"Cc", "Cf", "Me", "Mn"}  # Unicode's controls, format characters and combining marks


def encode(shown: np.ndarray | str) -> bytes:
    return _encode_text(shown) if isinstance(shown, str) else _encode_pixels(shown)


def store(shown: np.ndarray | str, medium: str) -> Stimulus:
    stimulus = encoded(shown, medium)
    writing.insert_if_new(stimulus)
    return stimulus


def encoded(shown: np.ndarray | str, medium: str) -> Stimulus:
    """Not yet stored."""
    if isinstance(shown, str) != (medium == Medium.TEXT):
        raise ValueError(f"Every item of this study must be of its medium: {medium}.")
    content = encode(shown)
    return Stimulus(hashlib.sha256(content).hexdigest(), content)


def _encode_text(text: str) -> bytes:
    """A JSON string, which no browser takes for a page, and whose every character survives decoding.

    It is padded, so its length depends only on the number of characters that take up room: a lookalike from
    another alphabet, or an invisible character, would otherwise show in the file size. The padding runs out
    only if there are more invisible characters than visible ones.
    """
    content = json.dumps(text).encode()
    visible = sum(unicodedata.category(character) not in TAKING_NO_ROOM for character in text)
    return content.ljust(BLOCK * math.ceil(max(2 * LONGEST_ESCAPE * visible, len(content)) / BLOCK))


def _encode_pixels(pixels: np.ndarray) -> bytes:
    """A PNG of uint8 pixels [C, H, W], with no metadata.

    It is uncompressed and always in colour, so its length depends only on its height and width: noise, or
    a grey picture's number of channels, would otherwise show in the file size.
    """
    if pixels.dtype != np.uint8 or pixels.ndim != 3 or len(pixels) not in (1, 3) or not pixels.size:
        raise ValueError(
            f"A stimulus is uint8 [C, H, W] with 1 or 3 channels, not {pixels.dtype} {list(pixels.shape)}."
        )
    image = Image.fromarray(pixels.repeat(3 // len(pixels), axis=0).transpose(1, 2, 0))
    file = io.BytesIO()
    image.save(file, "PNG", compress_level=0)
    return file.getvalue()
