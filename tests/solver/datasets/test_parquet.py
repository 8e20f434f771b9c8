import io
from contextlib import suppress

import numpy as np
import pytest

from solver.datasets import load_dataset
from solver.datasets.footers import row_groups
from solver.errors import Ambiguous, InputError
from tests.support.pictures import altered, embedded, parquet, write_folder, zipped

IMAGES = np.random.default_rng(0).integers(0, 256, (4, 6, 5), dtype=np.uint8)
NAMES = ["zebra", "ant"]


def shard(rows, names=NAMES):
    return parquet({"image": embedded(IMAGES[rows]), "label": [row % 2 for row in rows]}, names)


def test_the_shards_of_one_split_are_joined_in_order_with_their_class_names(tmp_path):
    files = {
        "README.md": "About",
        "data/test-00001-of-00002.parquet": shard([2, 3]),
        "data/test-00000-of-00002.parquet": shard([0, 1]),
        "data/train-00000-of-00001.parquet": shard([3]),
    }
    for source in (write_folder(tmp_path, files), zipped(files)):
        with pytest.raises(Ambiguous) as raised:
            load_dataset(source)
        assert (raised.value.place, list(raised.value.choices)) == ("data.split", ["data/test", "data/train"])
        dataset = load_dataset(source, split="test")
        assert np.array_equal(dataset.pixels[:, 0], IMAGES) and dataset.labels.tolist() == [0, 1, 0, 1]
        assert dataset.class_names == ("zebra", "ant") and dataset.is_numbered


def test_the_footer_is_read_as_pyarrow_reads_it():
    from pyarrow.parquet import read_metadata

    file = io.BytesIO(parquet({"image": [[0.5] * 70] * 40, "label": [True] * 40}, NAMES, row_group_size=2))
    groups = read_metadata(file).to_dict()["row_groups"]
    assert [(each.rows, [(part.values, part.size) for part in each.parts]) for each in row_groups(file)] == [
        (
            each["num_rows"],
            [(part["num_values"], part["total_uncompressed_size"]) for part in each["columns"]],
        )
        for each in groups
    ]


def test_two_columns_of_labels_are_asked_about():
    content = parquet({"img": embedded(IMAGES[:2]), "fine_label": [7, 8], "coarse_label": [0, 1]})
    with pytest.raises(Ambiguous, match=r"data\.label_column"):
        load_dataset(content)
    assert load_dataset(content, label_column="fine_label").labels.tolist() == [7, 8]


def test_texts_stay_as_typed_and_keep_their_class_names():
    texts = ["NA", ' a "stray\nquote ', "café\u2028"]
    columns = {"idx": [0, 1, 2], "sentence": texts, "input_ids": [[1], [2, 3], []], "label": [1, 0, 1]}
    dataset = load_dataset(parquet(columns, NAMES))
    assert (dataset.pixels.tolist(), dataset.labels.tolist()) == (texts, [1, 0, 1])
    assert dataset.class_names == ("zebra", "ant") and dataset.is_numbered
    assert load_dataset(parquet(columns), reading=dataset.reading).pixels.tolist() == texts


@pytest.mark.parametrize(
    ("saved", "reason"),
    [
        (lambda: parquet({"image": embedded(IMAGES[:2]), "label": [0, -1]}, NAMES), "row 2, has no label"),
        (lambda: parquet({"text": ["a"], "label": [-1]}), "labelled split"),
        (lambda: parquet({"text": ["a"], "label": [2]}, NAMES), "only 2 classes"),
        (lambda: parquet({"image": embedded(IMAGES)}), "no column of labels"),
        (
            lambda: parquet(
                {"image": [*embedded(IMAGES[:1]), {"bytes": None, "path": "a.png"}], "label": [0, 1]}
            ),
            "never followed",
        ),
        (lambda: parquet({"image": [[[1, 2]], [[1], [2]]], "label": [0, 1]}), "differ in shape"),
        (
            lambda: zipped({"0.parquet": shard([0]), "1.parquet": shard([1], NAMES[::-1])}),
            "other columns or classes",
        ),
        (lambda: parquet({"text": ["a"], "labels": [[1, 2]]}), "not one-hot"),
        (lambda: shard([0])[:-9], "cut short"),
    ],
)
def test_a_refusal_gives_its_reason(saved, reason):
    with pytest.raises(InputError, match=reason):
        load_dataset(saved())


@pytest.mark.parametrize("limit", ["FILES", "UNPACKED_BYTES", "TENSOR_BYTES", "TEXT_LENGTH"])
def test_a_small_file_that_holds_much_is_refused(monkeypatch, limit):
    content = parquet({"text": ["a" * 5000] * 5000, "label": [0] * 5000}, compression="zstd")
    monkeypatch.setenv(f"COUNTERPROOF_MAX_{limit}", "4000")
    with pytest.raises(InputError, match=limit):
        load_dataset(content)


@pytest.mark.parametrize(
    "column", [embedded(IMAGES), IMAGES.tolist(), list("abcd")], ids=["pictures", "arrays", "texts"]
)
def test_an_altered_file_is_refused_or_read(column):
    for content in altered(parquet({"input": column, "label": [0, 1, 0, 1]}, NAMES), 60):
        with suppress(InputError):
            dataset = load_dataset(content)
            assert len(dataset.pixels) == len(dataset.labels) > 0
