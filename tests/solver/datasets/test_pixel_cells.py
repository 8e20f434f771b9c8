import numpy as np
import pytest

from solver.datasets import load_dataset
from solver.errors import Ambiguous, InputError

LEVELS = np.random.default_rng(0).integers(256, size=(6, 1, 4, 4), dtype=np.uint8)
LABELS = [0, 2, 1, 0, 1, 2]


def table(**columns):
    packed = [" ".join(map(str, image.ravel())) for image in LEVELS]
    columns = {"emotion": LABELS, "pixels": packed} | columns
    rows = [columns, *zip(*columns.values(), strict=True)]
    return "\n".join(",".join(map(str, row)) for row in rows).encode()


def test_the_only_other_column_holds_the_labels():
    data = load_dataset(table(id=range(6)))
    assert (data.pixels == LEVELS).all() and data.labels.tolist() == LABELS


def test_training_rows_are_not_evaluated_unasked():
    content = table(Usage=["Training"] * 3 + ["PublicTest"] * 3)
    with pytest.raises(Ambiguous) as question:
        load_dataset(content)
    assert (question.value.place, list(question.value.choices)) == ("data.split", ["PublicTest", "Training"])
    data = load_dataset(content, split="PublicTest")
    assert (data.pixels == LEVELS[3:]).all() and data.labels.tolist() == LABELS[3:]


def test_several_other_columns_raise_the_question_of_labels():
    content = table(gender=[0, 1] * 3)
    with pytest.raises(Ambiguous) as question:
        load_dataset(content)
    assert list(question.value.choices) == ["emotion", "gender"]
    assert load_dataset(content, label_column="gender").labels.tolist() == [0, 1] * 3


def test_a_short_row_is_named():
    with pytest.raises(InputError, match="has 3 pixels, where the first row has 16"):
        load_dataset(table() + b"\n1,7 8 9")


def test_texts_with_a_column_of_numbers_stay_texts():
    assert load_dataset(table(text=list("abcdef"), label=LABELS)).is_text
