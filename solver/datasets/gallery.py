"""Many image files as chunks of one shape. Whatever would lose something is asked about first, and then noted."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice

import numpy as np
from PIL import Image, ImageOps

from solver.datasets.options import shape_text
from solver.datasets.pictures import Picture, Pixels
from solver.datasets.readers import Chunk, Request, chunk_length, require_room
from solver.errors import Ambiguous, InputError
from solver.limits import limits_in_force

DEEP_WHITES = (1, 255, 1023, 4095, 16383, 65535)
MOST_SIZES_OFFERED = 4
LONGEST_CHUNK = 4096
RESIZINGS = {
    "crop": "Keep the centre of each picture, undistorted",
    "stretch": "Keep the whole of each picture, stretched to fit",
}
BACKGROUNDS = {
    "white": "Lay them on white",
    "black": "Lay them on black",
    "ignore": 'Drop the transparency, as Pillow\'s convert("RGB") does',
}


@dataclass(frozen=True)
class Shot:
    name: str
    content: bytes
    label: str | int | None


Shots = Callable[[], Iterable[Shot]]
"""Called for each pass over the files, so that none has to stay in memory."""


@dataclass
class _Survey:
    sizes: Counter[tuple[int, int]] = field(default_factory=Counter)
    grey: int = 0
    deep: int = 0
    turned: int = 0
    cmyk: int = 0
    webp: int = 0

    @property
    def channels(self) -> int:
        return 1 if self.grey == self.sizes.total() else 3

    def add(self, picture: Picture) -> None:
        self.sizes[picture.size] += 1
        self.grey += picture.is_grey
        self.deep += picture.is_deep
        self.turned += picture.is_turned
        self.cmyk += picture.is_cmyk
        self.webp += picture.is_webp


def chunks_of(shots: Shots, request: Request) -> Iterator[Chunk]:
    """Each chunk's type tells its scale."""
    survey = _survey(shots)
    size = _size(survey, request)
    require_room(survey.sizes.total(), (survey.channels, *size))
    shape = (_channels(shots, survey, size, request), *size)
    if survey.deep and request.reading.white is None:
        _require_plain_white(shots)
    _note(survey, shape, request)
    examples = _examples(shots, shape, bool(survey.deep), request)
    while batch := list(islice(examples, min(chunk_length(shape), LONGEST_CHUNK))):
        images, labels = zip(*batch, strict=True)
        yield Chunk(_stacked(images), None if labels[0] is None else np.array(labels))


def _pictures(shots: Shots) -> Iterator[tuple[Shot, Picture]]:
    limits = limits_in_force()
    for shot in shots():
        with _naming(shot):
            picture = Picture(shot.content, limits)
        yield shot, picture


def _decoded(shot: Shot, picture: Picture) -> Pixels:
    with _naming(shot):
        return picture.pixels()


@contextmanager
def _naming(shot: Shot) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{shot.name}: {error.message}") from None


def _survey(shots: Shots) -> _Survey:
    survey, limits, size = _Survey(), limits_in_force(), 0
    for shot, picture in _pictures(shots):
        size += len(shot.content)
        limits.require("unpacked_bytes", size, "The size of the pictures' files so far, in bytes,")
        survey.add(picture)
    if not survey.sizes:
        raise InputError("It holds no pictures.")
    return survey


def _size(survey: _Survey, request: Request) -> tuple[int, ...]:
    """Pictures of one size need not be of the model's, since the system may resize them."""
    reading, wanted, (first, *others) = request.reading, request.wanted_shape, survey.sizes
    if not (others or reading.resize or (reading.shape and reading.shape[1:] != first)):
        if wanted and wanted[1:] != first:
            request.note("The pictures are not of the model's size. Add a resize stage, or set data.resize.")
        return first
    if not reading.resize:
        goal = f"{wanted[2]} x {wanted[1]}" if wanted else "one size"
        raise Ambiguous(
            f"{_sizes_text(survey)} How should they be brought to {goal}?", "data.resize", RESIZINGS
        )
    if wanted is None:
        raise _which_shape(survey)
    return wanted[1:]


def _sizes_text(survey: _Survey) -> str:
    common = survey.sizes.most_common(MOST_SIZES_OFFERED)
    listed = ", ".join(f"{count:,} of {width} x {height}" for (height, width), count in common)
    return f"The pictures' sizes are: {listed}{', and others' * (len(survey.sizes) > len(common))}."


def _which_shape(survey: _Survey) -> Ambiguous:
    sizes = [size for size, _ in survey.sizes.most_common(MOST_SIZES_OFFERED)] + [(224, 224)]
    choices = {
        shape_text((survey.channels, height, width)): f"{width} x {height} pixels" for height, width in sizes
    }
    return Ambiguous(f"{_sizes_text(survey)} Which size does the model take?", "data.image_shape", choices)


def _channels(shots: Shots, survey: _Survey, size: tuple[int, ...], request: Request) -> int:
    """Grey and RGB turn into each other only where nothing is lost."""
    stored = survey.channels
    may_be_grey = survey.grey + survey.webp == survey.sizes.total()  # WebP has no grey mode
    wanted = _wanted_channels(request, size) or (1 if may_be_grey else 3)
    if wanted >= stored:
        return wanted
    if (coloured := _first_coloured(shots)) is None:
        request.note("The pictures that are stored in colour show only grey, and were read as grey.")
        return 1
    if request.reading.shape:
        raise InputError(
            f"{coloured} has colour. Ask for 3 channels, or save it as grey.", "data.image_shape"
        )
    return 3


def _wanted_channels(request: Request, size: tuple[int, ...]) -> int | None:
    """A model's shape may be flat, or have 0 for a height and width that it leaves free."""
    if request.wanted_shape:
        return request.wanted_shape[0]
    fixed = [side for side in request.model_shape or () if side]
    if fixed in ([1], [3]):
        return fixed[0]
    return {math.prod(size): 1, 3 * math.prod(size): 3}.get(math.prod(fixed)) if fixed else None


def _first_coloured(shots: Shots) -> str | None:
    in_colour = ((shot, picture) for shot, picture in _pictures(shots) if not picture.is_grey)
    return next((shot.name for shot, picture in in_colour if _decoded(shot, picture).has_colour), None)


def _require_plain_white(shots: Shots) -> None:
    """Cameras and scanners often fill only the low bits of 16, and such pictures would pass for black."""
    highest, is_plain = 0.0, True
    for colours in (_decoded(shot, picture).colours for shot, picture in _pictures(shots) if picture.is_deep):
        highest = max(highest, float(colours.max()))
        if colours.dtype == np.uint16 and highest > DEEP_WHITES[-2]:
            return
        is_plain &= highest <= (1 if colours.dtype.kind == "f" else 0)
    if not is_plain:
        whites = [white for white in DEEP_WHITES if white >= highest] or [math.ceil(min(highest, 2**128))]
        raise Ambiguous(
            f"The pictures have more than 8 bits, and their highest value is {highest:g}. Which value is white?",
            "data.white",
            {str(white): f"{white:,}" for white in whites},
        )


def _note(survey: _Survey, shape: tuple[int, ...], request: Request) -> None:
    count, white = survey.sizes.total(), request.reading.white
    manner = "cropped to their centre and resized" if request.reading.resize == "crop" else "resized whole"
    changes = {
        "turned upright, as their EXIF data asks": survey.turned,
        "converted from CMYK to RGB, without a colour profile": survey.cmyk,
        "grey, and were repeated in three channels": survey.grey * (shape[0] == 3),
        "deeper than 8 bits, and were read in full": survey.deep,
        f"divided by {white or 1:g}, the value of white": (survey.deep or count) * bool(white),
        f"{manner} to {shape[2]} x {shape[1]} (bilinear)": count - survey.sizes[shape[1], shape[2]],
    }
    for change, changed in changes.items():
        if changed:
            request.note(f"{changed:,} of the {count:,} pictures were {change}.")
    if request.reading.resize or shape[0] != survey.channels:
        request.settle(image_shape=shape_text(shape))


def _examples(
    shots: Shots, shape: tuple[int, ...], has_deep: bool, request: Request
) -> Iterator[tuple[np.ndarray, str | int | None]]:
    """Each image is [C, H, W]: uint8, or float32 on 0..1."""
    for shot, picture in _pictures(shots):
        pixels = _decoded(shot, picture)
        with _naming(shot):
            colours = _scaled(pixels.colours, request.reading.white if picture.is_deep == has_deep else None)
        if pixels.opacity is not None:
            colours = _flattened(colours, pixels.opacity, shot, request)
        if picture.size != shape[1:]:
            colours = _resized(colours, (shape[2], shape[1]), request.reading.resize == "crop")
        yield np.broadcast_to(colours.transpose(2, 0, 1)[: shape[0]], shape), shot.label


def _scaled(colours: np.ndarray, white: float | None) -> np.ndarray:
    if colours.dtype == np.uint8 and white in (None, 255):
        return colours
    white = white or (1 if colours.dtype.kind == "f" else np.iinfo(colours.dtype).max)
    if not 0 <= colours.min() <= colours.max() <= white:
        facts = f"Its values run from {colours.min():g} to {colours.max():g}, but white is {white:g}."
        raise InputError(f"{facts} Correct data.white, or save the picture before any normalisation.")
    return colours.astype(np.float32) / np.float32(white)


def _flattened(colours: np.ndarray, opacity: np.ndarray, shot: Shot, request: Request) -> np.ndarray:
    if (background := request.reading.background) is None:
        question = f"{shot.name} is partly transparent. What should be done with such pictures?"
        raise Ambiguous(question, "data.background", BACKGROUNDS)
    if background == "ignore":
        request.note("The transparency of some pictures was dropped.")
        return colours
    request.note(f"Partly transparent pictures were laid on {background}.")
    behind = (background == "white") * (255 if colours.dtype == np.uint8 else 1)
    mixed = colours * opacity + behind * (1 - opacity)
    return np.rint(mixed).astype(np.uint8) if colours.dtype == np.uint8 else mixed.clip(0, 1)


def _resized(colours: np.ndarray, size: tuple[int, int], crops: bool) -> np.ndarray:
    """Band by band, since Pillow has no RGB of floats. `size` is width and height."""
    resize = ImageOps.fit if crops else Image.Image.resize
    bands = [Image.fromarray(band) for band in colours.transpose(2, 0, 1)]
    resized = np.dstack([np.asarray(resize(band, size, Image.Resampling.BILINEAR)) for band in bands])
    return resized if resized.dtype == np.uint8 else resized.clip(0, 1)


def _stacked(images: tuple[np.ndarray, ...]) -> np.ndarray:
    if all(image.dtype == np.uint8 for image in images):
        return np.stack(images)
    return np.stack([image / np.float32(255) if image.dtype == np.uint8 else image for image in images])
