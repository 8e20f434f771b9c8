import hashlib
import io

import numpy as np
import pytest
from PIL import Image

from adjudication import stimuli, studies
from adjudication.design import Design, Mode
from adjudication.models import Purpose
from tests.adjudication.reading import add, study_with


def noise(*shape):
    return np.random.default_rng(0).integers(0, 256, shape, dtype=np.uint8)


def chunk_names(png):
    names, offset = set(), 8
    while offset < len(png):
        names.add(png[offset + 4 : offset + 8])
        offset += 12 + int.from_bytes(png[offset : offset + 4])
    return names


@pytest.mark.parametrize("channels", [1, 3])
def test_fault_smoothed_or_sideways_images(db, channels):
    pixels = noise(channels, 5, 9)
    stimulus = add(study_with([], keys=""), "a", pixels=pixels).stimulus
    stimulus.refresh_from_db()
    decoded = np.atleast_3d(Image.open(io.BytesIO(stimulus.content)))
    assert np.array_equal(decoded, np.broadcast_to(np.moveaxis(pixels, 0, -1), (5, 9, 3)))
    assert stimulus.sha256 == hashlib.sha256(stimulus.content).hexdigest()


@pytest.mark.parametrize("shape", [(1, 28, 28), (3, 32, 32), (3, 224, 224)])
def test_the_file_reveals_nothing_but_pixels(shape):
    blank, noisy = stimuli.encode(np.zeros(shape, np.uint8)), stimuli.encode(noise(*shape))
    assert len(blank) == len(noisy)
    assert chunk_names(noisy) == {b"IHDR", b"IDAT", b"IEND"}


@pytest.mark.parametrize("pixels", [np.zeros((1, 4, 4)), noise(4, 4), noise(4, 4, 3), noise(1, 0, 4)])
def test_other_arrays_are_refused(db, pixels):
    with pytest.raises(ValueError, match="uint8"):
        add(study_with([], keys=""), "a", pixels=pixels)


def test_adding_a_key_again_keeps_the_first_item(db):
    study = study_with([], keys="")
    first, again = add(study, "a"), add(study, "a", pixels=noise(3, 2, 2))
    assert (again.pk, again.stimulus_id) == (first.pk, first.stimulus_id)
    assert add(study_with([], keys=""), "a").pk != first.pk


def test_a_grey_picture_is_the_same_file_with_one_channel_or_three():
    grey = noise(1, 5, 9)
    assert stimuli.encode(grey) == stimuli.encode(np.concatenate([grey] * 3))


def test_a_texts_file_length_shows_neither_look_alikes_nor_invisible_characters():
    for length in range(1, 400):
        texts = ["a" * length, "\U0001d41a" * length, "a\u200b" * length, "a" * length + "\u0301"]
        assert len({len(stimuli.encode(text)) for text in texts}) == 1


@pytest.mark.parametrize(
    ("classes", "design"),
    [
        ("a", {}),
        ("ab", {"reads": 0}),
        ("ab", {"reads": 6}),
        ("ab", {"controls": 1}),
        ("ab", {"qualification": 2}),
    ],
)
def test_impossible_studies_are_refused(db, classes, design):
    with pytest.raises(ValueError, match="A study"):
        studies.create_study(classes, Design(**design))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"expected": 0}, "no expected answer"),
        ({"purpose": Purpose.TRAINING}, "needs its expected answer"),
        ({"purpose": Purpose.CONTROL, "expected": 3}, "no class 3"),
        ({"original": None}, "beside its original"),
    ],
)
def test_impossible_items_are_refused(db, options, message):
    study = study_with([], keys="", mode=Mode.PAIRED)
    with pytest.raises(ValueError, match=message):
        add(study, "a", **options)
    assert not study.items.exists()
