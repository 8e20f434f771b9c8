import struct
import zlib
from contextlib import suppress

import numpy as np
import pytest
from PIL import Image, ImageOps

from solver.datasets.pictures import Picture
from solver.errors import InputError
from solver.limits import Limits
from tests.support.pictures import altered, deep_png, encoded, png_chunk

RANDOM = np.random.default_rng(0)
COLOUR = RANDOM.integers(0, 256, (6, 5, 3), dtype=np.uint8)
DEEP = RANDOM.integers(0, 65536, (6, 5, 4), dtype=np.uint16)


def pixels(content):
    return Picture(content, Limits()).pixels()


def deep_tiff(values, order, is_deflated):
    body = values.astype(f"{order}u2").tobytes()
    body = zlib.compress(body) if is_deflated else body
    tags = {
        256: 5,
        257: 6,
        258: 16,
        259: 8 if is_deflated else 1,
        262: 2,
        273: 122,
        277: 3,
        278: 6,
        279: len(body),
    }
    entries = b"".join(struct.pack(f"{order}HHIHH", tag, 3, 1, value, 0) for tag, value in tags.items())
    start = (b"II" if order == "<" else b"MM") + struct.pack(f"{order}HIH", 42, 8, len(tags))
    return start + entries + bytes(4) + body


@pytest.mark.parametrize("bands", [1, 2, 3, 4])
def test_a_png_keeps_all_sixteen_bits(bands):
    found = pixels(deep_png(DEEP[..., :bands]))
    assert np.array_equal(found.colours, DEEP[..., : 1 if bands < 3 else 3])
    assert (
        found.opacity is None
        if bands % 2
        else np.allclose(found.opacity[..., 0], DEEP[..., bands - 1] / 65535)
    )


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("is_deflated", [False, True])
def test_a_tiff_keeps_all_sixteen_bits(order, is_deflated):
    assert np.array_equal(pixels(deep_tiff(DEEP[..., :3], order, is_deflated)).colours, DEEP[..., :3])


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "WEBP", "TIFF"])
def test_every_exif_orientation_is_turned_as_pillow_turns_it(kind):
    for orientation in range(1, 9):
        plain = Image.fromarray(pixels(encoded(COLOUR, kind)).colours)
        plain.getexif()[274] = orientation
        picture = Picture(encoded(COLOUR, kind, exif=plain.getexif()), Limits())
        assert picture.is_turned == (orientation > 1)
        expected = np.asarray(ImageOps.exif_transpose(plain))
        assert picture.size == expected.shape[:2] and np.array_equal(picture.pixels().colours, expected)


def test_palettes_and_single_bits_give_their_colours():
    indexed = Image.fromarray(np.array([[0, 1, 2]], np.uint8))
    indexed.putpalette([9, 8, 7, 200, 100, 0, 1, 2, 3])
    found = pixels(encoded(indexed, transparency=1))
    assert found.colours.tolist() == [[[9, 8, 7], [200, 100, 0], [1, 2, 3]]]
    assert found.opacity.ravel().tolist() == [1, 0, 1]
    indexed.putpalette([50, 50, 50, 7, 7, 7, 255, 255, 255])
    for kind in ("PNG", "BMP", "TIFF"):
        assert pixels(encoded(indexed, kind)).colours.tolist() == [[[50], [7], [255]]]
        assert pixels(encoded(np.array([[True, False]]), kind)).colours.tolist() == [[[255], [0]]]


def test_cmyk_becomes_rgb_and_a_cameras_jpeg_is_its_first_frame():
    assert np.array_equal(pixels(encoded(Image.fromarray(COLOUR).convert("CMYK"), "TIFF")).colours, COLOUR)
    camera = encoded(COLOUR, "MPO", save_all=True, append_images=[Image.new("RGB", (2, 2))])
    assert np.array_equal(pixels(camera).colours, pixels(encoded(COLOUR, "JPEG")).colours)


def claiming(side):
    content = encoded(COLOUR)
    return content[:8] + png_chunk(b"IHDR", struct.pack(">II", side, side) + content[24:29]) + content[33:]


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (encoded(COLOUR, "GIF"), "not a PNG"),
        (encoded(COLOUR, "TIFF", save_all=True, append_images=[Image.new("RGB", (5, 6))]), "several frames"),
        (encoded(DEEP[..., 0].astype(np.int32), "TIFF"), "unusual way"),
        (claiming(11_000), "121,000,000.*MAX_PIXELS"),
        (claiming(2**30), "far more pixels"),
    ],
    ids=["gif", "frames", "32 bits", "large", "vast"],
)
def test_the_header_alone_refuses(content, reason):
    with pytest.raises(InputError, match=reason):
        Picture(content, Limits())


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "WEBP", "BMP", "TIFF"])
def test_an_altered_file_is_refused_or_read_at_its_stated_size(kind):
    for content in altered(encoded(COLOUR, kind), 120):
        with suppress(InputError):
            picture = Picture(content, Limits(pixels=10_000))
            colours = picture.pixels().colours
            assert colours.shape[:2] == picture.size
            assert kind != "PNG" or np.array_equal(colours, COLOUR)
