"""From labels as people save them to class indexes, or to names that a model's classes are matched with."""

from dataclasses import dataclass

import numpy as np

from solver.datasets.dataset import LABELS
from solver.datasets.readers import Request
from solver.datasets.stored import NUMBERS
from solver.encoding import is_utf8
from solver.errors import Ambiguous, InputError
from solver.names import natural_key
from solver.tables import looks_numeric, name_in, whole_in

MISSING = ("na", "n/a", "#n/a", "null", "none", "?", "-")
NUMBERING = "data.numbering"
TELLING_COUNT = 10
"""With this many examples for each class, the lack of a label 0 is no accident."""


@dataclass(frozen=True)
class Labels:
    indexes: np.ndarray
    names: tuple[str, ...] | None = None
    is_numbered: bool = False


def one_for_each(labels: np.ndarray, count: int, request: Request) -> np.ndarray:
    """[count] numbers or strings, from a row, a column or a one-hot matrix."""
    if labels.ndim < 2 or (labels.size == count and count in labels.shape):
        labels = labels.ravel()
    elif labels.ndim == 2:
        labels = labels.ravel() if 1 in labels.shape and count > 1 else _hot(labels, count, request)
    else:
        facts = f"Expected one label for each image, but the shape is {labels.shape}."
        raise InputError(f"{facts} This looks like the images file.", LABELS)
    if len(labels) != count:
        facts = f"There are {len(labels):,} labels for {count:,} images."
        raise InputError(f"{facts} Use the labels of these images.", LABELS)
    return labels if labels.dtype.kind in NUMBERS else np.array(as_strings(labels), object)


def as_strings(labels: np.ndarray) -> list[str]:
    try:
        if labels.dtype.kind == "U":
            labels.astype(labels.dtype.newbyteorder("<")).tobytes().decode("utf-32-le")
        if labels.dtype.kind not in "OSUT":
            raise InputError(f"The labels are of type {labels.dtype}, not numbers or names.", LABELS)
        return [(each.decode() if isinstance(each, bytes) else str(each)).strip() for each in labels.tolist()]
    except UnicodeDecodeError:
        raise InputError("A label has a broken character. Save the names in UTF-8.", LABELS) from None


def understood(labels: np.ndarray, request: Request) -> Labels:
    """`labels` is from `one_for_each`."""
    if labels.dtype.kind in NUMBERS:
        return Labels(_whole(labels))
    texts = [str(label) for label in labels.tolist()]
    distinct = dict.fromkeys(texts)
    for label in distinct:
        if not label or "\0" in label or not is_utf8(label):
            fault = "a label with a broken character" if label else "no label"
            raise InputError(f"Example {texts.index(label)} has {fault}. Correct or remove it.", LABELS)
    if all(map(looks_numeric, distinct)):
        numbers = {text: _number(text) for text in distinct}
        return Labels(_whole(np.array([numbers[text] for text in texts])))
    _require_no_stray(texts, list(distinct))
    if {label.casefold() for label in distinct} <= {"true", "false"}:
        request.note("The label false is read as class 0, and true as class 1.")
        return Labels(np.array([text.casefold() == "true" for text in texts], np.int64))
    return _named(texts)


def numbered(labels: Labels, request: Request, is_suspect: bool = False) -> Labels:
    """Counted from 0. `is_suspect` says that labels in this format often are not."""
    indexes, numbering = labels.indexes, request.reading.numbering
    if labels.names:
        return labels
    if numbering is None:
        _require_no_doubt(indexes, request, is_suspect)
    if numbering in (None, "from_0"):
        return labels
    if numbering == "names":
        return _named([str(index) for index in indexes.tolist()])
    if indexes.min() < 1 or (numbering == "ten_is_0" and indexes.max() > 10):
        facts = f'The labels run from {indexes.min()} to {indexes.max()}, so "{numbering}" does not fit them.'
        raise InputError(f"{facts} Remove this key.", NUMBERING)
    request.note("The label 10 is read as 0." if numbering == "ten_is_0" else "1 was taken from each label.")
    return Labels(indexes % 10 if numbering == "ten_is_0" else indexes - 1)


def numbering_choices(high: int) -> dict[str, str]:
    """For labels with no 0 among them."""
    svhn = {"ten_is_0": "The label 10 is class 0 and the others are as they stand, as in SVHN"}
    return {"from_1": "The label 1 is the model's first class"} | (svhn if high == 10 else {})


def _require_no_doubt(indexes: np.ndarray, request: Request, is_suspect: bool) -> None:
    low, high = int(indexes.min()), int(indexes.max())
    if low < 1:
        return
    if is_suspect or (low == 1 < high and len(indexes) >= TELLING_COUNT * high):
        choices = numbering_choices(high) | {"from_0": "They count from 0, and no example is of class 0"}
        facts = f"The labels run from {low} to {high}, with no 0, so they may count from 1."
        raise Ambiguous(f"{facts} Set data.numbering to {' or '.join(choices)}.", NUMBERING, choices)
    request.note("No label is 0. They are taken to count from 0 all the same: if not, set data.numbering.")


def _hot(labels: np.ndarray, count: int, request: Request) -> np.ndarray:
    rows = labels.T if labels.shape[1] == count != labels.shape[0] else labels
    is_hot = rows.dtype.kind in NUMBERS and rows.size and ((rows == 0) | (rows == 1)).all()
    if not (is_hot and ((rows == 1).sum(axis=1) == 1).all()):
        raise InputError(
            f"Expected one label for each image, but the shape is {labels.shape}, and the rows are not one-hot: "
            "a single 1 among zeros. Save one class for each image.",
            LABELS,
        )
    request.note(f"The labels are one-hot, over {rows.shape[1]} classes.")
    request.is_one_hot = True
    return rows.argmax(axis=1)


def _number(text: str) -> float:
    if (number := whole_in(text)) is None:
        facts = f'The label "{text[:40]}" is not plainly a whole number.'
        raise InputError(f"{facts} Labels must be names, or whole numbers that count the classes.", LABELS)
    return number


def _require_no_stray(texts: list[str], distinct: list[str]) -> None:
    """A heading, a total or a mark for a missing value must not turn the numbers around it into names."""
    words = [text for text in distinct if not looks_numeric(text)]
    if (
        len(words) == 1
        and len(distinct) > 2
        and (words[0].casefold() in MISSING or texts.count(words[0]) == 1)
    ):
        facts = (
            f'Example {texts.index(words[0])} has the label "{words[0][:40]}", but the others are numbers.'
        )
        raise InputError(f"{facts} Correct or remove it.", LABELS)


def _whole(labels: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore", over="ignore"):
        values = labels.astype(np.float64)
    if not (is_whole := np.isfinite(values) & (values == np.rint(values))).all():
        facts = f"Example {is_whole.argmin()} has the label {values[is_whole.argmin()]:g}."
        raise InputError(f"{facts} Labels must be names, or whole numbers that count the classes.", LABELS)
    if np.abs(values).max(initial=0) >= 2**31:
        raise InputError("Some labels are far too large to be class indexes.", LABELS)
    return values.astype(np.int64)


def _named(texts: list[str]) -> Labels:
    """Names that differ only in case are one class, spelt as it is first. But "a" and "A" may be two letters."""
    first: dict[str, str] = {}
    spelt = {
        text: first.setdefault(name_in(text) if len(text) > 1 else text, text)
        for text in dict.fromkeys(texts)
    }
    positions = {name: at for at, name in enumerate(sorted(first.values(), key=natural_key))}
    return Labels(np.array([positions[spelt[text]] for text in texts], np.int64), tuple(positions))
