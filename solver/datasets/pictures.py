"""One image file's pixels as they are stored. Its format is told from its content, and its size from its header."""

import io
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import ExifTags, Image

from solver.errors import InputError
from solver.limits import Limits

FORMATS = ("PNG", "JPEG", "WEBP", "BMP", "TIFF")
SUFFIXES = (".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".webp", ".bmp", ".tif", ".tiff")
STARTS = (b"\x89PNG", b"\xff\xd8\xff", b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
GREY_MODES = ("1", "L", "LA", "I;16", "I;16L", "I;16B", "F")
COLOUR_MODES = ("P", "PA", "RGB", "RGBA", "RGBX", "CMYK", "YCbCr")
TAG = ExifTags.Base
UPRIGHT = 1
OTHER_ORDER = {"B": "L", "L": "B", "N": "B" if sys.byteorder == "little" else "L"}
DEEP_COLOUR = {f"{bands};16{order}" for bands in ("RGB", "RGBA", "RGBX") for order in OTHER_ORDER}


@dataclass(frozen=True)
class Pixels:
    colours: np.ndarray
    """[H, W, 1 or 3]: uint8, uint16 or float32."""
    opacity: np.ndarray | None
    """[H, W, 1] on 0..1, or None if every pixel is opaque."""

    @property
    def has_colour(self) -> bool:
        return bool((self.colours[..., 1:] != self.colours[..., :1]).any())


def is_picture(start: bytes) -> bool:
    """`start` is at least the first 16 bytes."""
    is_webp = start[:4] == b"RIFF" and start[8:12] == b"WEBP"
    return start.startswith(STARTS) or is_webp or (start[:2] == b"BM" and start[6:10] == bytes(4))


class Picture:
    """Making one reads only the header. Every fault is an InputError whose message begins with "It"."""

    def __init__(self, content: bytes, limits: Limits) -> None:
        self._content = content
        with _explained():
            self._image = self._opened()
            _require_modest(self._image, limits)
            _require_supported(self._image)
            self.is_deep = _is_deep(self._image)
            """With more than 8 bits for a value."""
            self._raw_mode = _raw_mode(self._image)
            self.is_grey = _is_grey(self._image)
            """By its mode or its palette. One stored as RGB is not, whatever it shows."""
            self._orientation = _orientation(self._image, content)
            self.is_turned = self._orientation != UPRIGHT or _tags(self._image).get(TAG.Orientation) in range(
                2, 9
            )
            """Whether it is stored otherwise than upright."""
        self.is_cmyk = self._image.mode == "CMYK"
        self.is_webp = self._image.format == "WEBP"

    @property
    def size(self) -> tuple[int, int]:
        """Height and width, once upright."""
        width, height = self._image.size
        return (width, height) if self._orientation > 4 else (height, width)

    def pixels(self) -> Pixels:
        """Upright."""
        with _explained():
            if self._image.format == "PNG":
                self._opened().verify()  # decoding alone skips the checksums
            bands = self._deep_bands() if self.is_deep else self._plain_bands()
        return _split(_upright(np.atleast_3d(bands), self._orientation))

    def _opened(self) -> Any:
        return Image.open(io.BytesIO(self._content), formats=FORMATS)

    def _plain_bands(self) -> np.ndarray:
        image = self._image
        mode = ("L" if self.is_grey else "RGB") + "A" * image.has_transparency_data
        return np.asarray(image if image.mode == mode else image.convert(mode))

    def _deep_bands(self) -> np.ndarray:
        bands = self._deep_values()
        if (clear := self._image.info.get("transparency")) is None:
            return bands
        is_opaque = (np.atleast_3d(bands) != clear).any(axis=2)
        return np.dstack([bands, is_opaque * np.uint16(np.iinfo(np.uint16).max)])

    def _deep_values(self) -> np.ndarray:
        """Pillow keeps only the high byte of 16-bit colour. Told the other byte order, it keeps the low one."""
        if self._raw_mode == "LA;16B":
            return self._unpacked_as("RGBA").view(">u2").astype(np.uint16)
        if self._image.mode in GREY_MODES:
            return np.asarray(self._image).astype(np.float32 if self._image.mode == "F" else np.uint16)
        low = self._unpacked_as(self._raw_mode[:-1] + OTHER_ORDER[self._raw_mode[-1]])
        return np.asarray(self._image).astype(np.uint16) << 8 | low

    def _unpacked_as(self, raw_mode: str) -> np.ndarray:
        image = self._opened()
        image.tile = [
            tile._replace(args=raw_mode if isinstance(tile.args, str) else (raw_mode, *tile.args[1:]))
            for tile in image.tile
        ]
        return np.asarray(image)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise InputError("It has far more pixels than the limit. Save it at a smaller size.") from None
    except Exception:  # Pillow's parsers answer damage with almost every kind of error
        raise InputError(
            "It is damaged, or not a PNG, JPEG, WebP, BMP or TIFF image. Save it again."
        ) from None


def _tags(image: Any) -> Any:
    return getattr(image, "tag_v2", {})


def _require_modest(image: Any, limits: Limits) -> None:
    tile = int(_tags(image).get(TAG.TileWidth, 0)) * int(_tags(image).get(TAG.TileLength, 0))
    limits.require("pixels", max(image.width * image.height, tile), "Its number of pixels")


def _require_supported(image: Any) -> None:
    # The further frames of a camera's JPEG (MPO) are previews and depth maps.
    if getattr(image, "is_animated", False) and image.format != "MPO":
        raise InputError("It has several frames. Save the one that you mean as a file of its own.")
    if image.mode not in GREY_MODES + COLOUR_MODES or (_is_deep(image) and not _has_readable_depth(image)):
        raise InputError(
            "It holds its values in an unusual way. Save it as a grey or RGB PNG of 8 or 16 bits."
        )


def _has_readable_depth(image: Any) -> bool:
    tags = _tags(image)
    is_inverted, is_planar = (
        tags.get(TAG.PhotometricInterpretation) == 0,
        tags.get(TAG.PlanarConfiguration) == 2,
    )
    if image.mode in GREY_MODES:
        return not is_inverted
    return not is_planar and _raw_mode(image) in {"LA;16B", *DEEP_COLOUR}


def _raw_mode(image: Any) -> str:
    args = image.tile[0].args if image.tile else ""
    return args if isinstance(args, str) else str(args[0])


def _is_deep(image: Any) -> bool:
    if image.format == "PNG":
        return ";16" in _raw_mode(image)
    return max(_tags(image).get(TAG.BitsPerSample, [1])) > 8


def _is_grey(image: Any) -> bool:
    if image.mode not in ("P", "PA"):
        return image.mode in GREY_MODES or _raw_mode(image) == "LA;16B"
    entries = Image.new("P", (1, 1))
    entries.putpalette(image.palette)  # asking the image itself would decode it
    palette = entries.getpalette() or []
    return palette[0::3] == palette[1::3] == palette[2::3]


def _orientation(image: Any, content: bytes) -> int:
    if image.format == "TIFF":
        return UPRIGHT  # Pillow turns these itself
    # A PNG's own method decodes every pixel, in case the EXIF comes after them.
    exif = image.getexif() if b"eXIf" in content else Image.Image.getexif(image)
    orientation = exif.get(TAG.Orientation, UPRIGHT)
    return int(orientation) if orientation in range(1, 9) else UPRIGHT


def _upright(bands: np.ndarray, orientation: int) -> np.ndarray:
    turned = bands.swapaxes(0, 1) if orientation > 4 else bands
    return turned[:: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1]


def _split(bands: np.ndarray) -> Pixels:
    if bands.shape[2] in (1, 3):
        return Pixels(bands, None)
    alpha, top = bands[..., -1:], np.iinfo(bands.dtype).max
    return Pixels(bands[..., :-1], None if (alpha == top).all() else alpha / np.float32(top))
