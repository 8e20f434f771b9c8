"""Files as they are downloaded or exported, which need no keys."""

import gzip
import io
import os
import pickle
import tarfile
from contextlib import suppress

import numpy as np
import pytest
from scipy.io import savemat

from solver.datasets import load_dataset
from solver.errors import Ambiguous, InputError
from tests.support.pictures import altered, encoded, zipped

IMAGES = np.random.default_rng(0).integers(0, 256, (6, 1, 4, 4), np.uint8)
LABELS = np.arange(6) % 3
ROWS = np.column_stack([LABELS, IMAGES.reshape(6, -1)])


def table(rows):
    return "".join(",".join(map(str, row)) + "\n" for row in rows).encode()


def tarred(files):
    with tarfile.open(fileobj=(content := io.BytesIO()), mode="w") as tar:
        for name, value in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(value)
            tar.addfile(member, io.BytesIO(value))
    return content.getvalue()


def by_scipy():
    savemat(content := io.BytesIO(), {"X": ROWS[:, 1:], "y": ROWS[:, :1]})
    return content.getvalue()


def folders(split, images):
    return {f"{split}/{LABELS[at]}/{at}.png": encoded(image[0]) for at, image in enumerate(images)}


@pytest.mark.parametrize(
    "download",
    [
        lambda: zipped({"digits.csv": table(ROWS), "README.md": b"Digits"}),
        lambda: zipped({"digits_train.csv": table(ROWS[::-1]), "digits_test.csv": table(ROWS)}),
        lambda: zipped(folders("training", IMAGES[::-1]) | folders("testing", IMAGES)),
        lambda: tarred(folders("./digits", IMAGES)),
        lambda: gzip.compress(tarred({"digits/all.mat": by_scipy()})),
    ],
)
def test_a_download_is_read_as_it_is_and_leaves_nothing_behind(download, tmp_path):
    dataset = load_dataset(download(), into=tmp_path / "pixels.npy")
    assert np.array_equal(dataset.pixels, IMAGES) and np.array_equal(dataset.labels, LABELS)
    assert [path.name for path in tmp_path.iterdir()] == ["pixels.npy"]


def test_cifars_download_gives_its_test_batch():
    records = np.random.default_rng(0).integers(0, 10, (4, 3073), np.uint8)
    files = {"data_batch_1.bin": records[:2].tobytes(), "test_batch.bin": records[2:].tobytes()}
    dataset = load_dataset(gzip.compress(tarred(files)), white=255)
    assert np.array_equal(dataset.pixels.reshape(2, -1), records[2:, 1:])


def test_flat_rows_from_matlab_itself_are_asked_about():
    with pytest.raises(Ambiguous, match="pixel_order"):
        load_dataset(b"MATLAB 5.0 MAT-file, Platform: GLNXA64".ljust(116) + by_scipy()[116:])


def test_a_dark_corner_is_not_taken_for_the_labels():
    with pytest.raises(Ambiguous, match="label_column"):
        load_dataset(table(np.column_stack([[0, 0, 0, 0, 0, 1], ROWS[:, 2:], LABELS * 100])))


@pytest.mark.parametrize(
    ("files", "told"),
    [({"../a.csv": b"1"}, "leaves its folder"), ({"test_batch": pickle.dumps({})}, "binary version")],
)
def test_a_tar_file_is_held_to_the_rules_of_a_zip(files, told):
    with pytest.raises(InputError, match=told):
        load_dataset(tarred(files))


@pytest.mark.parametrize(("kind", "told"), [(tarfile.REGTYPE, "limit"), (tarfile.XHDTYPE, "damaged")])
def test_a_huge_member_is_refused_by_its_header(kind, told):
    member = tarfile.TarInfo("huge.csv")
    member.size, member.type = 2**32, kind
    with pytest.raises(InputError, match=told):
        load_dataset(member.tobuf())


def test_a_damaged_tar_file_never_loses_examples_in_silence():
    whole = tarred(folders("digits", IMAGES))
    with pytest.raises(InputError, match="cut short"):
        load_dataset(whole[:4096])
    for content in altered(whole, 30):
        with suppress(InputError):
            assert np.array_equal(load_dataset(content).labels, LABELS)


def test_a_refusal_removes_no_output_that_is_not_a_plain_file(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with pytest.raises(InputError, match="empty"):
        load_dataset(b"", into=pipe)
    assert pipe.is_fifo()
