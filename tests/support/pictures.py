"""Pictures, folders, zips and Parquet files, saved as people save them."""

import io
import json
import random
import struct
import zipfile
import zlib
from functools import partial

import numpy as np
from PIL import Image


def encoded(image, kind="PNG", **options):
    """`image` is Pillow's, or [H, W] or [H, W, C]."""
    if isinstance(image, np.ndarray):
        image = Image.fromarray(image[..., 0] if image.shape[2:] == (1,) else image)
    file = io.BytesIO()
    image.save(file, kind, lossless=True, **options)
    return file.getvalue()


def png_chunk(kind, body):
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def deep_png(values):
    """From uint16 [H, W, C], since Pillow cannot write 16-bit colour."""
    height, width, bands = values.shape
    header = struct.pack(">IIBBBBB", width, height, 16, {1: 0, 2: 4, 3: 2, 4: 6}[bands], 0, 0, 0)
    rows = zlib.compress(b"".join(b"\0" + row.astype(">u2").tobytes() for row in values))
    return (
        b"\x89PNG\r\n\x1a\n" + png_chunk(b"IHDR", header) + png_chunk(b"IDAT", rows) + png_chunk(b"IEND", b"")
    )


def zipped(files, method=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def write_folder(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def parquet(columns, names=None, **options):
    """`names` are those of the column "label", as Hugging Face records them."""
    import pyarrow
    import pyarrow.parquet

    features = {"info": {"features": {"label": {"names": names, "_type": "ClassLabel"}}}}
    table = pyarrow.table(columns, metadata={"huggingface": json.dumps(features)} if names else None)
    file = io.BytesIO()
    pyarrow.parquet.write_table(table, file, **options)
    return file.getvalue()


def embedded(images):
    return [{"bytes": encoded(image), "path": None} for image in images]


def altered(content, count):
    """Seeded copies: cut short, or with a few bytes changed."""
    chance = random.Random(0)
    for turn in range(count):
        changed = bytearray(content)
        for _ in range(chance.randint(1, 3)):
            changed[chance.randrange(len(content))] = chance.choice([0, 255, chance.randrange(256)])
        yield bytes(changed) if turn % 5 else content[: chance.randrange(len(content))]


def with_palette(image):
    colours, indexes = np.unique(
        np.broadcast_to(image, (*image.shape[:2], 3)).reshape(-1, 3), return_inverse=True, axis=0
    )
    indexed = Image.fromarray(indexes.reshape(image.shape[:2]).astype(np.uint8))
    indexed.putpalette(colours.ravel().tolist())
    return encoded(indexed)


def on_its_side(image):
    exif = Image.Exif()
    exif[274] = 6
    return encoded(np.rot90(image), exif=exif)


ENCODERS = {
    "PNG": encoded,
    "WebP": lambda image: encoded(image, "WEBP"),
    "BMP": lambda image: encoded(image, "BMP"),
    "TIFF": lambda image: encoded(image, "TIFF", compression="tiff_lzw"),
    "palettes": with_palette,
    "opaque alpha": lambda image: encoded(np.dstack([image, np.full(image.shape[:2], 255, np.uint8)])),
    "16 bits": lambda image: deep_png(image * np.uint16(257)),
    "EXIF rotation": on_its_side,
}


def in_class_folders(pixels, labels, encode=encoded):
    images = enumerate(zip(pixels.transpose(0, 2, 3, 1), labels, strict=True))
    files = {f"set/{label}/{at}.png": encode(image) for at, (image, label) in images}
    return zipped(files | {"__MACOSX/set/0/._0.png": "x", "set/.DS_Store": "x", "set/0/Thumbs.db": "x"}), None


def with_table(pixels, labels, is_inside):
    files = {
        f"images/{97 * at % 101}.png": encoded(image) for at, image in enumerate(pixels.transpose(0, 2, 3, 1))
    }
    table = "file_name,label\n" + "".join(
        f"{name},{label}\n" for name, label in zip(files, labels, strict=True)
    )
    return (zipped(files | {"metadata.csv": table}), None) if is_inside else (zipped(files), table.encode())


def in_parquet(pixels, labels, column):
    return parquet({"image": column(pixels.transpose(0, 2, 3, 1)), "label": labels}, row_group_size=5), None


SAVERS = {
    **{f"class folders, {name}": partial(in_class_folders, encode=each) for name, each in ENCODERS.items()},
    "pictures with metadata.csv": partial(with_table, is_inside=True),
    "pictures with a labels file": partial(with_table, is_inside=False),
    "Parquet of pictures": partial(in_parquet, column=embedded),
    "Parquet of arrays": partial(in_parquet, column=np.ndarray.tolist),
}
"""Lossless forms. Each takes uint8 [N, C, H, W] and labels, and gives the inputs and the labels file or None."""
