"""How an input becomes the bytes of an artifact, and back.

Images are float32 on 0..1, channels first. A text is an array of shape () that holds a string.
"""

import hashlib
import io
from collections.abc import Sequence
from enum import StrEnum
from typing import Annotated, Literal

import numpy as np
from PIL import Image
from pydantic import BeforeValidator

TOP_LEVEL = 255
TEXT_SHAPE: tuple[int, ...] = ()


def as_text(text: str) -> np.ndarray:
    return np.array(text, dtype=object)


def as_texts(texts: Sequence[str]) -> np.ndarray:
    return np.array(texts, dtype=object)


def text_of(example: np.ndarray | str) -> str:
    """It also takes a bare string, which is what indexing a batch of texts gives."""
    return example if isinstance(example, str) else example.item()


def is_text(example: np.ndarray | str) -> bool:
    """Of one example or a batch."""
    return isinstance(example, str) or example.dtype.kind in "OU"


def is_utf8(text: str) -> bool:
    """Python's strings can also hold halves of characters, and bytes that were not decoded."""
    return text.encode(errors="replace").decode() == text


def to_levels(images: np.ndarray) -> np.ndarray:
    return np.rint(np.clip(images, 0, 1) * TOP_LEVEL).astype(np.uint8)


def from_levels(levels: np.ndarray) -> np.ndarray:
    return levels.astype(np.float32) / np.float32(TOP_LEVEL)


def exact_levels(image: np.ndarray) -> np.ndarray:
    """The image on the 0..255 scale in float64, with whole numbers wherever it holds an 8-bit value."""
    levels = to_levels(image)
    return np.where(from_levels(levels) == image, levels, image.astype(np.float64) * TOP_LEVEL)


def to_png(image: np.ndarray) -> bytes:
    pixels = to_levels(image).transpose(1, 2, 0)
    buffer = io.BytesIO()
    Image.fromarray(pixels[..., 0] if pixels.shape[-1] == 1 else pixels).save(buffer, "PNG")
    return buffer.getvalue()


def content_hash(image: np.ndarray) -> str:
    """Identifies an example by its values alone, whichever file or data set it came from."""
    if is_text(image):
        return hashlib.sha256(b"text" + text_of(image).encode()).hexdigest()
    values = np.ascontiguousarray(image, dtype="<f4")
    return hashlib.sha256(str(values.shape).encode() + values.tobytes()).hexdigest()


class Encoding(StrEnum):
    FLOAT32 = "float32"
    UINT8 = "uint8"
    TEXT = "text"

    @property
    def suffix(self) -> str:
        return {Encoding.FLOAT32: ".npy", Encoding.UINT8: ".png", Encoding.TEXT: ".txt"}[self]

    def round(self, images: np.ndarray) -> np.ndarray:
        """The values that encoding and then decoding would give."""
        if self is Encoding.TEXT:
            return images
        return images.astype(np.float32) if self is Encoding.FLOAT32 else from_levels(to_levels(images))

    def to_bytes(self, image: np.ndarray) -> bytes:
        if self is Encoding.TEXT:
            return text_of(image).encode(errors="surrogateescape")
        if self is Encoding.UINT8:
            return to_png(image)
        buffer = io.BytesIO()
        np.save(buffer, np.ascontiguousarray(image, dtype="<f4"))
        return buffer.getvalue()

    def from_bytes(self, content: bytes) -> np.ndarray:
        if self is Encoding.TEXT:
            return as_text(content.decode(errors="surrogateescape"))
        if self is Encoding.FLOAT32:
            return np.load(io.BytesIO(content), allow_pickle=False)
        pixels = np.asarray(Image.open(io.BytesIO(content), formats=["PNG"]))
        return from_levels(np.atleast_3d(pixels).transpose(2, 0, 1))

    def change(self, image: np.ndarray, original: np.ndarray) -> np.ndarray:
        """`image - original` in float64. Eight levels come to exactly 8/255, which float32 values would not."""
        if self is Encoding.UINT8:
            return (exact_levels(image) - exact_levels(original)) / TOP_LEVEL
        return image.astype(np.float64) - original.astype(np.float64)


def _for_images(name: object) -> object:
    if name not in (Encoding.FLOAT32, Encoding.UINT8):
        raise ValueError("should be 'float32' or 'uint8'")
    return name


ImageEncoding = Annotated[Literal[Encoding.FLOAT32, Encoding.UINT8], BeforeValidator(_for_images)]
