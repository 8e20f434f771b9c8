import gzip
import io
import pickle
import struct
import tracemalloc
import zlib
from types import SimpleNamespace

import h5py
import numpy as np
import pytest

from solver.aligning import aligned, require_labels_fit
from solver.datasets import as_dataset, load_dataset
from solver.errors import Ambiguous, InputError
from solver.fit import require_fit
from solver.models import load_model
from solver.protocol import parse_protocol
from solver.system import System
from tests.support.datasets import (
    GREY,
    LABELS,
    NAMES,
    PIXELS,
    cifar,
    flat,
    idx,
    last,
    mat,
    mat73,
    named,
    npy,
    npz,
    table,
)
from tests.support.linear import document
from tests.support.networks import dense_network, random_layers
from tests.support.pictures import zipped

IMAGES, CLASSES = idx(GREY), idx(LABELS.astype("u1"))
LARGE = np.random.default_rng(0).integers(0, 256, (24, 3, 32, 32), dtype=np.uint8)
SQUARES = LARGE[:, 0, :4, :4]
ROWS = table(
    np.column_stack([LABELS, flat(SQUARES)]), ["label", *(f"p{at}" for at in range(16))]
).splitlines()


def rows_with(line, text):
    return "\n".join([*ROWS[: line - 1], text, *ROWS[line:]]).encode()


def question(inputs, labels=None, **keys):
    with pytest.raises(Ambiguous) as raised:
        load_dataset(inputs, labels, **keys)
    return raised.value.place, list(raised.value.choices)


BAD = [
    (b"", None, "inputs", "empty"),
    (b"\xff\xd8\xff\xe0\0\x10JFIF\0", None, "inputs", "none of the formats"),
    (IMAGES[:-3], CLASSES, "inputs", "promises"),
    (npy(GREY) + npy(LABELS), CLASSES, "inputs", "more than its header"),
    (IMAGES, gzip.compress(CLASSES)[:-9], "labels", "cut short"),
    (IMAGES, None, "labels", "labels file is needed"),
    (table(flat(SQUARES)).encode(), None, "labels", "labels file is needed"),
    (IMAGES, npy(LABELS[:5]), "labels", "5 labels for 24 images"),
    (CLASSES, IMAGES, "inputs", "looks like the labels"),
    (IMAGES, npy(LABELS + 0.5), "labels", "whole numbers"),
    (IMAGES, npy(np.eye(11)[LABELS] * 0.9), "labels", "not one-hot"),
    (
        IMAGES,
        table([[each] for each in [*LABELS[1:], "NA"]]).encode(),
        "labels",
        'Example 23 has the label "NA"',
    ),
    (npz(images=GREY * np.nan, labels=LABELS), None, "inputs", "NaN"),
    (npz(images=GREY / 240 - 0.02, labels=LABELS), None, "inputs", "clip"),
    (npz(images=GREY, x=GREY, labels=LABELS), None, "image_array", "Cannot tell"),
    (npz(x_test=GREY, y_train=LABELS), None, "label_array", "Cannot tell"),
    (npz(GREY, LABELS, GREY, LABELS), None, "image_array", "Cannot tell"),
    (npz(images=GREY, labels=LABELS.astype(object)), None, "inputs", "pickled"),
    (pickle.dumps({b"data": flat(LARGE)}, 2), None, "inputs", "binary version"),
    (zipped({"archive/data.pkl": b"."}), None, "inputs", "PyTorch"),
    (cifar(LARGE, LABELS % 10)[:-5], None, "inputs", "CIFAR batch is damaged"),
    (rows_with(9, ROWS[8].rpartition(",")[0]), None, "inputs", "Line 9 has 16 cells"),
    (rows_with(2, ROWS[1] + "x"), None, "inputs", 'Line 2 has ".*x"'),
    (rows_with(20, "," + ROWS[19].partition(",")[2]), None, "inputs", "Line 20 has no label"),
]


@pytest.mark.parametrize(("inputs", "labels", "place", "cause"), BAD, ids=[each[3] for each in BAD])
def test_a_bad_file_is_refused_with_its_cause(inputs, labels, place, cause):
    with pytest.raises(InputError, match=cause) as raised:
        load_dataset(inputs, labels)
    assert raised.value.place == f"data.{place}"


def test_normalised_images_are_explained_with_their_mean_and_std():
    mean, std = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])
    with pytest.raises(
        InputError, match=r"\[0.485, 0.456, 0.406\].*\[0.229, 0.224, 0.225\].*normalize stage"
    ):
        load_dataset(npz(x=(last(LARGE) / 255 - mean) / std, y=LABELS))


@pytest.mark.parametrize(("top", "choices"), [(16, ["16", "255"]), (4095, ["4095", "16383", "65535"])])
def test_an_unusual_scale_is_asked_about(top, choices):
    values = np.rint(PIXELS / 255 * top).astype(np.uint16)
    assert question(npy(values), CLASSES) == ("data.white", choices)
    assert np.array_equal(
        load_dataset(npy(values), CLASSES, white=str(top)).pixels, (values / top).astype("f4")
    )


def test_fine_values_are_kept_and_binary_ones_span_black_to_white():
    fine = np.concatenate([PIXELS / 255, np.random.default_rng(0).random(PIXELS.shape)]).astype("f4")
    assert np.array_equal(as_dataset(fine, np.tile(LABELS, 2)).pixels, fine)
    for binary in (PIXELS > 99, (PIXELS > 99).astype("u1")):
        assert np.array_equal(as_dataset(binary, LABELS).images([0]), binary[:1])


def test_transparency_needs_a_background():
    content = npy(np.tile(np.array([200, 100, 0, 51], np.uint8), (24, 5, 5, 1)))
    assert question(content, CLASSES)[0] == "data.background"
    colours = [
        load_dataset(content, CLASSES, background=each).pixels[0, :, 0, 0].tolist()
        for each in ("white", "black", "ignore")
    ]
    assert colours == [[244, 224, 204], [40, 20, 0], [200, 100, 0]]


def test_channels_that_fit_at_either_end_are_asked_about_unless_the_model_takes_only_one():
    both = LARGE[:, :, :5, :3]
    assert question(npy(both), CLASSES, model_shape=(3, 9, 9)) == ("data.channels", ["first", "last"])
    assert np.array_equal(
        load_dataset(npy(both), CLASSES, channels="last").pixels, both.transpose(0, 3, 1, 2)
    )
    dataset = load_dataset(npy(both), CLASSES, model_shape=(3, 5, 3))
    assert np.array_equal(dataset.pixels, both) and dataset.reading.channels == "first"


def test_rows_take_the_models_shape_and_can_be_read_again_without_it():
    dataset = load_dataset(npy(flat(GREY)), CLASSES, model_shape=(6, 5, 1))
    assert np.array_equal(load_dataset(npy(flat(GREY)), CLASSES, dataset.reading).pixels, GREY)
    assert any("6 rows by 5 columns" in note for note in dataset.notes)


def test_a_blank_corner_tells_which_end_has_the_labels_even_when_sorted_by_class():
    pixels, labels = flat(SQUARES) * (np.arange(16) > 0), np.arange(24) // 8
    dataset = load_dataset(table(np.column_stack([pixels, labels])).encode())
    assert np.array_equal(flat(dataset.pixels), pixels) and np.array_equal(dataset.labels, labels)


def test_svhn_has_its_examples_last_and_10_for_0():
    content = mat(X=LARGE.transpose(2, 3, 1, 0), y=(np.arange(24) % 10 + 1).astype("u1")[:, None])
    assert question(content) == ("data.numbering", ["from_1", "ten_is_0", "from_0"])
    dataset = load_dataset(content, numbering="ten_is_0")
    assert np.array_equal(dataset.pixels, LARGE) and dataset.labels[7:11].tolist() == [8, 9, 0, 1]


def test_a_mat_array_with_as_many_labels_as_either_end_is_asked_about():
    assert question(mat(X=LARGE[:, 0, :, :24], y=LABELS))[0] == "data.example_axis"


def test_many_labels_without_a_0_are_asked_about_in_any_format():
    assert question(IMAGES, npy(LABELS % 2 + 1))[0] == "data.numbering"
    assert load_dataset(b"text,label\na,1\nb,2", numbering="from_1").labels.tolist() == [0, 1]


def test_a_split_keeps_its_own_labels():
    content = npz(x_train=GREY[::-1], y_train=LABELS[::-1], x_test=GREY, y_test=LABELS)
    assert any("Only the test split" in note for note in load_dataset(content).notes)
    assert np.array_equal(load_dataset(content, content, split="train").labels, LABELS[::-1])
    assert question(content, split="val") == ("data.split", ["test", "train"])


def test_cifar_batches_alone_joined_or_in_their_folder(tmp_path):
    labels = LABELS % 10
    (tmp_path / "test_batch.bin").write_bytes(whole := cifar(LARGE, labels))
    (tmp_path / "data_batch_1.bin").write_bytes(cifar(LARGE[::-1], labels))
    halves = [cifar(LARGE[:5], labels[:5]), cifar(LARGE[5:], labels[5:])]
    for inputs in (whole, gzip.compress(whole), halves, tmp_path, cifar(LARGE, LABELS + 9, labels)):
        dataset = load_dataset(inputs)
        assert np.array_equal(dataset.pixels, LARGE) and np.array_equal(dataset.labels, labels)
    assert np.array_equal(
        load_dataset(cifar(LARGE, LABELS, LABELS + 80), label_array="coarse").labels, LABELS
    )


def test_hdf5_is_read_by_another_process_whose_crash_is_a_message(monkeypatch):
    content = mat73(X=PIXELS.transpose(2, 3, 1, 0), y=named(LABELS).tolist())
    dataset = load_dataset(content)
    assert np.array_equal(dataset.pixels, PIXELS)
    assert [dataset.class_names[label] for label in dataset.labels] == named(LABELS).tolist()
    monkeypatch.setattr("solver.datasets.hdf5_process.SERVE", "import os; os._exit(139)")
    with pytest.raises(InputError, match="damaged"):
        load_dataset(content)


def npy_header(shape):
    file = io.BytesIO()
    np.lib.format.write_array_header_1_0(file, {"descr": "|u1", "fortran_order": False, "shape": shape})
    return file.getvalue()


def mat_header(*shape):
    parts = struct.pack("<4I2I4iHH4sII", 6, 8, 9, 0, 5, 16, *shape, 1, 1, b"X", 2, int(np.prod(shape)))
    packed = zlib.compress(struct.pack("<II", 14, len(parts) + int(np.prod(shape))) + parts + bytes(10**6))
    return mat()[:128] + struct.pack("<II", 15, len(packed)) + packed


def hdf5_without_values(**options):
    buffer = io.BytesIO()
    with h5py.File(buffer, "w") as file:
        file.create_dataset("images", (24, 1000, 1000), "u1", **options)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("inputs", "labels", "cause"),
    [
        (
            gzip.compress(struct.pack(">4B3I", 0, 0, 8, 3, 10**9, 28, 28) + bytes(10**6)),
            CLASSES,
            "UNPACKED_BYTES",
        ),
        (zipped({"x.npy": npy_header((24, 11_000, 11_000))}), CLASSES, "PIXELS"),
        (npy_header((24, 9000, 9000)), CLASSES, "cut short"),
        (IMAGES, npy_header((10**10,)), "TENSOR_BYTES"),
        (IMAGES, npy_header((10**10, 0)), "TENSOR_BYTES"),
        (mat_header(7000, 7000, 3, 24), CLASSES, "UNPACKED_BYTES"),
        (hdf5_without_values(chunks=True), CLASSES, "missing"),
        (hdf5_without_values(external=[("elsewhere", 0, 24 * 10**6)]), CLASSES, "another file"),
    ],
    ids=range(8),
)
@pytest.mark.usefixtures("hdf5_in_process")
def test_what_a_header_promises_is_refused_before_it_is_allocated(inputs, labels, cause, monkeypatch):
    monkeypatch.setenv("COUNTERPROOF_MAX_UNPACKED_BYTES", "3GB")
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=cause):
            load_dataset(inputs, labels)
        assert tracemalloc.get_traced_memory()[1] < 20 * 10**6
    finally:
        tracemalloc.stop()


def test_a_gzipped_table_that_expands_like_a_bomb_is_refused(monkeypatch):
    monkeypatch.setenv("COUNTERPROOF_MAX_TENSOR_BYTES", "1MB")
    with pytest.raises(InputError, match="TENSOR_BYTES"):
        load_dataset(gzip.compress("\n".join(ROWS).encode() + b"\n" * 2_000_000))


def test_names_follow_the_model_and_never_the_alphabet():
    dataset, nameless = as_dataset(GREY, named(LABELS)), SimpleNamespace(class_names=None, class_count=11)
    with pytest.raises(InputError, match=r'data.classes: .*\["eight", "five"'):
        aligned(dataset, nameless)
    assert np.array_equal(aligned(dataset, nameless, [name.upper() for name in NAMES]).labels, LABELS)
    assert np.array_equal(
        aligned(load_dataset(npz(x=GREY, y=LABELS, classes=NAMES)), nameless).labels, LABELS
    )
    assert as_dataset(GREY[:2], np.array(["Cat", "CAT"])).class_names == ("Cat",)
    letters = SimpleNamespace(class_names=("a", "A"), class_count=2)
    assert aligned(as_dataset(GREY[:2], np.array(["A", "a"])), letters).labels.tolist() == [1, 0]


def test_classes_named_by_numbers_out_of_order_are_asked_about():
    model, classes = load_model(dense_network(*random_layers([30, 11], seed=0))), sorted(map(str, range(11)))
    asked = document()
    asked["data"] |= {"classes": classes}
    with pytest.raises(Ambiguous, match="a name or a position"):
        require_fit(parse_protocol(asked), System(model, ()), load_dataset(IMAGES, CLASSES))
    dataset = aligned(load_dataset(IMAGES, CLASSES, numbering="names"), model, classes)
    assert [int(classes[label]) for label in dataset.labels] == LABELS.tolist()


def test_one_stray_label_is_left_to_its_case_but_a_wrong_file_is_refused():
    labels = np.arange(50) % 10
    require_labels_fit(np.append(labels, 77), 10)
    with pytest.raises(Ambiguous, match="from_1 or ten_is_0"):
        require_labels_fit(labels[:10] + 1, 10)
    with pytest.raises(InputError, match="0 to 9, but the model's classes are 0 to 3"):
        require_labels_fit(labels, 4)


def test_mnist_has_its_published_first_labels_and_class_sizes(reference_data):
    mnist = reference_data / "mnist"
    dataset = load_dataset(mnist / "t10k-images-idx3-ubyte.gz", mnist / "t10k-labels-idx1-ubyte.gz")
    assert (dataset.shape, dataset.labels[:5].tolist()) == ((1, 28, 28), [7, 2, 1, 0, 4])
    assert np.bincount(dataset.labels).tolist() == [980, 1135, 1032, 1010, 982, 892, 958, 1028, 974, 1009]
