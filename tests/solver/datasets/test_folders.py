from contextlib import suppress

import numpy as np
import pytest
from PIL import Image

from solver.datasets import load_dataset
from solver.errors import Ambiguous, InputError
from tests.support.pictures import altered, encoded, zipped

COLOUR = np.random.default_rng(0).integers(0, 256, (8, 12, 3), dtype=np.uint8)


def packed(files):
    """A number stands for a picture of that shade."""
    shaded = {
        name: np.full((2, 2), each, np.uint8) if isinstance(each, int) else each
        for name, each in files.items()
    }
    return zipped(
        {name: encoded(each) if isinstance(each, np.ndarray) else each for name, each in shaded.items()}
    )


def read(files, labels=None, **keys):
    return load_dataset(packed(files), labels, **keys)


def examples(dataset):
    """Each one's shade and label."""
    labels = [dataset.class_names[label] if dataset.class_names else label for label in dataset.labels]
    return list(zip(dataset.pixels[:, 0, 0, 0].tolist(), labels, strict=True))


def question(files, **keys):
    with pytest.raises(Ambiguous) as raised:
        read(files, **keys)
    return raised.value.place, list(raised.value.choices)


def pair(first, second=None):
    return {"0/a.png": first, "1/b.png": first if second is None else second}


def test_a_numbered_folder_is_that_class_even_if_others_are_missing():
    files = {
        "10/2.png": 2,
        "2/10.png": 10,
        "07/more/9": 9,
        "README.md": "hello",
        "10/GT.csv": "a,b",
        "2/GT.csv": "a,b",
    }
    dataset = read(files)
    assert examples(dataset) == [(2, 10), (9, 7), (10, 2)] and "README.md" in " ".join(dataset.notes)


def test_one_folder_named_train_is_a_class():
    assert examples(read({"train/a.png": 1, "bus/b.png": 2})) == [(1, "train"), (2, "bus")]


@pytest.mark.parametrize(("first", "second"), [("val", "train"), ("old", "new")])
def test_a_level_above_the_classes_is_asked_about(first, second):
    files = {
        f"{first}/cat/a.png": 1,
        f"{first}/dog/b.png": 2,
        f"{second}/cat/a.png": 3,
        f"{second}/dog/b.png": 4,
    }
    assert question(files) == ("data.split", [second, first, "none"])
    assert examples(read(files, split=second)) == [(3, "cat"), (4, "dog")]


@pytest.mark.parametrize(
    "table",
    [
        "file_name,label\nimages/1.png,5\nimages/0.png,3\n",
        "Label;Image\n5;1\n3;0\n",
        "id,label\n001,5\n000,3\n",
        ",photo,class\n0,1.png,5\n1,0.png,3\n",
        "path\ttarget\nC:\\data\\images\\1.PNG\t5\nC:\\data\\images\\0.PNG\t3\n",
        "1.png,5\n0.png,3\n",
        "1.png 5\n0.png 3\n",
        '{"file_name": "./images/1.png", "label": 5}\n{"file_name": "images/0.png", "label": 3}\n',
    ],
)
def test_a_table_inside_or_beside_gives_labels_and_order(table):
    files = {"images/0.png": 10, "images/1.png": 11, "images/2.png": 12}
    for dataset in (read(files | {"labels.csv": table}), read(files, table.encode())):
        assert examples(dataset) == [(11, 5), (10, 3)]
        assert any("left out, 1 in all" in note and "2.png" in note for note in dataset.notes)


@pytest.mark.parametrize(
    "tables",
    [
        {"train/metadata.csv": "file_name,label\na.png,1", "test/metadata.csv": "file_name,label\na.png,2"},
        {"train.csv": "file,label\na.png,1", "test.csv": "file,label\na.png,2"},
        {"metadata.csv": "file,label\ntrain/a.png,1\ntest/a.png,2"},
        {"metadata.csv": "file,label,split\na.png,1,train\na.png,2,test"},
    ],
)
def test_each_split_gets_its_own_rows(tables):
    files = {"train/a.png": 1, "test/a.png": 2} | tables
    assert examples(read(files, split="train")) == [(1, 1)] and examples(read(files, split="test")) == [
        (2, 2)
    ]


def test_a_plain_list_of_labels_follows_the_natural_order():
    assert examples(read({"10.png": 10, "2.png": 2}, b"0\n1\n")) == [(2, 0), (10, 1)]


@pytest.mark.parametrize(
    ("files", "keys", "reason"),
    [
        ({"a.png": 1}, {}, "nothing gives their labels"),
        ({"notes.txt": "x"}, {}, "no pictures, only notes.txt"),
        (pair(1) | {"c.png": 1}, {}, "no class's folder: c.png"),
        (pair(1) | {"0/c.gif": "x"}, {}, "Convert or remove 0/c.gif"),
        (pair(1, "<html>"), {}, "1/b.png: It is damaged"),
        ({"train/0/a.png": 1, "train/1/a.png": 1}, {"split": "test"}, "there is only train"),
        (pair(1), {"labels": b"0\n1\n"}, "order is unclear"),
        (pair(COLOUR), {"image_shape": "1x8x12"}, "0/a.png has colour"),
        (
            {"a.png": 1, "t.csv": "file,label\nb.png,1\na.png,1\na,2"},
            {},
            'Line 2 lists "b.png".*4 lists a.png again',
        ),
        ({"x/a.png": 1, "y/a.png": 1, "t.csv": "file,label\na.png,1"}, {}, "could be x/a.png or y/a.png"),
        ({"test/a.png": 1}, {"labels": b"file,label\ntrain/a.png,1"}, "not among the pictures"),
        (
            {
                "train/a.png": 1,
                "test/a.png": 2,
                "train.csv": "file,label\na.png,1",
                "submission.csv": "file,label\na,0",
            },
            {"split": "test"},
            "nothing gives their labels",
        ),
    ],
)
def test_a_refusal_names_the_files(files, keys, reason):
    with pytest.raises(InputError, match=reason):
        read(files, **keys)


def test_mixed_sizes_are_resized_only_when_asked_and_as_asked():
    files = pair(COLOUR[:, 2:10], COLOUR)
    assert question(files, model_shape=(3, 8, 8)) == ("data.resize", ["crop", "stretch"])
    assert question(files, resize="crop") == ("data.image_shape", ["3x8x8", "3x8x12", "3x224x224"])
    cropped = read(files, resize="crop", model_shape=(8, 8, 3))
    assert (cropped.pixels.transpose(0, 2, 3, 1) == COLOUR[:, 2:10]).all()
    assert cropped.reading.image_shape == "3x8x8" and "1 of the 2 pictures were cropped" in " ".join(
        cropped.notes
    )
    stretched = read(files, resize="stretch", image_shape="3x4x6").pixels[1].transpose(1, 2, 0)
    assert np.array_equal(stretched, Image.fromarray(COLOUR).resize((6, 4), Image.Resampling.BILINEAR))


def test_grey_and_colour_turn_into_each_other_only_without_loss():
    grey = COLOUR[..., 0]
    as_rgb = np.dstack([grey] * 3)
    assert (read(pair(grey, COLOUR)).pixels[0] == grey).all()
    assert read(pair(grey), model_shape=(3, 8, 12)).shape == (3, 8, 12)
    assert read(pair(as_rgb, COLOUR), model_shape=(1, 8, 12)).shape == (3, 8, 12)
    for model_shape in [(1, 8, 12), (96,), (0, 0, 1)]:
        dataset = read(pair(as_rgb, grey), model_shape=model_shape)
        assert np.array_equal(dataset.pixels, [[grey]] * 2)
        assert np.array_equal(read(pair(as_rgb, grey), reading=dataset.reading).pixels, dataset.pixels)


def test_transparency_is_asked_about():
    files = pair(np.array([[[100, 255], [100, 0], [100, 51]]], np.uint8))
    assert question(files)[0] == "data.background"
    for background, row in {"white": [100, 255, 224], "black": [100, 0, 20], "ignore": [100] * 3}.items():
        assert read(files, background=background).pixels[0].ravel().tolist() == row


def test_sixteen_bits_are_kept_and_an_unfilled_range_is_asked_about():
    full, twelve = np.array([[1, 60000]], np.uint16), np.array([[1, 4095]], np.uint16)
    mixed = read(pair(np.array([[51, 255]], np.uint8), full))
    assert np.allclose(mixed.images([0, 1]).ravel(), [0.2, 1, 1 / 65535, 60000 / 65535], atol=0)
    assert question(pair(twelve)) == ("data.white", ["4095", "16383", "65535"])
    assert np.allclose(read(pair(twelve), white="4095").images([0]).ravel(), [1 / 4095, 1], atol=0)


def test_too_many_pixels_in_all_are_refused(monkeypatch):
    monkeypatch.setenv("COUNTERPROOF_MAX_UNPACKED_BYTES", "10000")
    with pytest.raises(InputError, match=r"20,000.*UNPACKED_BYTES"):
        read(pair(np.zeros((100, 100), np.uint8)))


def test_an_altered_zip_is_refused_or_keeps_true_labels():
    for content in altered(packed({"a.png": 1, "b.png": 2, "labels.csv": "file,label\na,1\nb,2"}), 100):
        with suppress(InputError):
            assert set(examples(load_dataset(content))) <= {(1, 1), (2, 2)}
