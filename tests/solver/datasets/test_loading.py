import gzip
import io
import struct

import numpy as np
import pytest

from solver.datasets import load_dataset
from solver.errors import InputError
from solver.fit import require_labels_fit

GREY = np.random.default_rng(0).integers(0, 256, (6, 4, 5), dtype=np.uint8)
COLOUR = np.random.default_rng(1).integers(0, 256, (6, 3, 4, 5), dtype=np.uint8)
LABELS = np.array([0, 1, 2, 2, 1, 0], dtype=np.uint8)


def idx(array):
    return struct.pack(f">BBBB{array.ndim}I", 0, 0, 8, array.ndim, *array.shape) + array.tobytes()


def npz(**arrays):
    buffer = io.BytesIO()
    np.savez_compressed(buffer, **arrays)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("inputs", "labels", "expected"),
    [
        (idx(GREY), idx(LABELS), GREY[:, None]),
        (gzip.compress(idx(GREY)), gzip.compress(idx(LABELS)), GREY[:, None]),
        (npz(images=GREY[..., None], labels=LABELS), None, GREY[:, None]),
        (npz(X=GREY / 255, y=LABELS.astype(float)), None, GREY[:, None]),
        (
            npz(x_test=GREY.astype(np.float32), y_test=LABELS[:, None], x_train=GREY[::-1]),
            None,
            GREY[:, None],
        ),
        (npz(images=COLOUR, labels=LABELS, indices=np.arange(6)), None, COLOUR),
        (npz(anything=COLOUR.transpose(0, 2, 3, 1)), idx(LABELS), COLOUR),
    ],
    ids=range(7),
)
def test_every_form_gives_the_same_cases(inputs, labels, expected):
    dataset = load_dataset(inputs, labels)
    assert np.array_equal(dataset.images(list(range(6))), expected.astype(np.float32) / 255)
    assert dataset.labels.tolist() == LABELS.tolist()


@pytest.mark.parametrize(
    ("inputs", "labels", "place", "cause"),
    [
        (b"", None, "data.inputs", "empty"),
        (b"label,pixel\n", None, "data.inputs", "needs a header"),
        (idx(GREY)[:-3], idx(LABELS), "data.inputs", "promises"),
        (idx(GREY), gzip.compress(idx(LABELS))[:-9], "data.labels", "cut short"),
        (idx(GREY), None, "data.labels", "labels file is needed"),
        (idx(GREY), idx(LABELS[:5]), "data.labels", "5 labels for 6 images"),
        (idx(LABELS), idx(GREY), "data.inputs", "looks like the labels"),
        (npz(images=GREY / 64 - 2, labels=LABELS), None, "data.inputs", "normalize stage"),
        (npz(images=GREY * np.nan, labels=LABELS), None, "data.inputs", "NaN"),
        (npz(images=GREY, labels=LABELS + 0.5), None, "data.labels", "whole numbers"),
        (npz(images=GREY, x=GREY, labels=LABELS), None, "data.image_array", "Cannot tell"),
        (npz(images=GREY, labels=LABELS.astype(object)), None, "data.inputs", "pickled"),
    ],
    ids=range(12),
)
def test_a_bad_file_is_refused_with_its_cause(inputs, labels, place, cause):
    with pytest.raises(InputError, match=cause) as raised:
        load_dataset(inputs, labels)
    assert raised.value.place == place


@pytest.mark.parametrize(
    "whole", [npz(images=GREY, labels=LABELS), idx(GREY), gzip.compress(idx(GREY))], ids=range(3)
)
def test_damage_ends_in_a_message_or_a_whole_read(whole):
    stream, refused = np.random.default_rng(0), 0
    for position in range(len(whole)):
        altered = whole[:position] + bytes([stream.integers(256)]) + whole[position + 1 :]
        for content in (whole[:position], altered):
            try:
                assert len(load_dataset(content, idx(LABELS))) == len(LABELS)
            except InputError:
                refused += 1
    assert refused >= len(whole)


def test_one_stray_label_is_left_to_its_case_but_a_wrong_file_is_refused():
    labels = np.arange(50) % 10
    require_labels_fit(np.append(labels, 77), 10)
    with pytest.raises(InputError, match="from_1 or ten_is_0"):
        require_labels_fit(labels[:10] + 1, 10)
    with pytest.raises(InputError, match="0 to 9, but the model's classes are 0 to 3"):
        require_labels_fit(labels, 4)


def test_mnist_has_its_published_first_labels_and_class_sizes(reference_data):
    mnist = reference_data / "mnist"
    dataset = load_dataset(mnist / "t10k-images-idx3-ubyte.gz", mnist / "t10k-labels-idx1-ubyte.gz")
    assert (dataset.shape, dataset.labels[:5].tolist()) == ((1, 28, 28), [7, 2, 1, 0, 4])
    assert np.bincount(dataset.labels).tolist() == [980, 1135, 1032, 1010, 982, 892, 958, 1028, 974, 1009]
