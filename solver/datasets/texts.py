"""Labelled texts from a table, and the plain form in which they are stored."""

import json
import re
from dataclasses import dataclass, replace

import numpy as np

from solver.datasets.dataset import INPUTS, Dataset
from solver.encoding import as_texts, is_utf8
from solver.errors import InputError
from solver.tables import NoHeader, Row, Table, key_of, read_table, refuse_rows

LONGEST_TEXT = 100_000
INDEX = re.compile(r"([-+]?[0-9]{1,9})([.,]0{1,2}|\.0{4,})?([eE]\+?0+)?")
NUMBER = re.compile(r"[-+]?[0-9]*[.,]?[0-9]+([eE][-+]?[0-9]+)?")


@dataclass(frozen=True)
class _Column:
    place: str
    holds: str
    usual: tuple[tuple[str, ...], ...]
    """Headings, in tiers. A later tier counts only where the table has none of an earlier one."""
    named: str | None

    def among(self, keys: list[str]) -> list[str]:
        tiers = self.usual if self.named is None else ((key_of(self.named),),)
        return next((found for tier in tiers if (found := [key for key in keys if key in tier])), [])

    def key(self, table: Table) -> str:
        first, *others = self.among(table.keys)
        if others:
            facts = f'Cannot tell whether "{first}" or "{others[0]}" holds the {self.holds}.'
            raise InputError(f"{facts} Name the column with {self.place}, or remove the other.", self.place)
        return first


TEXT_HEADINGS = (
    ("text", "sentence", "review", "texts", "sentences", "review_text", "comment_text", "question", "query"),
    ("content", "body", "comment", "message", "tweet", "document", "utterance", "phrase", "sms", "input"),
    ("tweet_text", "headline", "description"),
)
LABEL_HEADINGS = (
    ("label", "labels", "target", "class", "gold_label", "class_index"),
    ("sentiment", "category", "intent", "polarity", "topic", "y", "label_text", "label_name"),
)


def read_texts(content: bytes, text_column: str | None = None, label_column: str | None = None) -> Dataset:
    texts = _Column("data.text_column", "texts", TEXT_HEADINGS, text_column)
    labels = _Column("data.label_column", "labels", LABEL_HEADINGS, label_column)
    try:
        table = read_table(content, lambda keys: bool(texts.among(keys) and labels.among(keys)))
        columns = texts.key(table), labels.key(table)
        return replace(_dataset(table.rows, *columns), columns=columns)
    except NoHeader as error:
        raise InputError(
            f'{error.message} A table of texts needs a header with the columns "{text_column or "text"}" and '
            f'"{label_column or "label"}", or others named by data.text_column and data.label_column. '
            "Images need an IDX, NPZ or NPY file.",
            INPUTS,
        ) from None
    except InputError as error:
        raise InputError(error.message, error.place or INPUTS) from None


def pack_texts(dataset: Dataset) -> bytes:
    """JSON, since NumPy would pickle the strings. The same data set always gives the same bytes."""
    parts = {
        "texts": dataset.pixels.tolist(),
        "labels": dataset.labels.tolist(),
        "names": dataset.class_names,
    }
    return json.dumps(parts, ensure_ascii=False).encode()


def unpack_texts(content: bytes) -> Dataset:
    parts = json.loads(content)
    names = parts["names"] and tuple(parts["names"])
    return Dataset(as_texts(parts["texts"]), np.array(parts["labels"], np.int64), names)


def _dataset(rows: list[Row], text_key: str, label_key: str) -> Dataset:
    if text_key == label_key:
        raise InputError("The texts and the labels need a column each.", "data.label_column")
    if not rows:
        raise InputError("The table has a header but no rows.")
    texts, labels = [row.cells[text_key] for row in rows], [row.cells[label_key].strip() for row in rows]
    are_indexes = 2 * sum(bool(NUMBER.fullmatch(label)) for label in labels) > len(labels)
    faults = (
        _text_fault(text) or _label_fault(label, are_indexes)
        for text, label in zip(texts, labels, strict=True)
    )
    refuse_rows(
        [(row.line, fault) for row, fault in zip(rows, faults, strict=True) if fault],
        "Correct or remove each such row.",
    )
    return Dataset(as_texts(texts), *(_indexes(labels) if are_indexes else _named(labels)))


def _text_fault(text: str) -> str:
    if not text.strip():
        return "has no text"
    if len(text) > LONGEST_TEXT:
        return f"has a text of {len(text):,} characters, and the limit is {LONGEST_TEXT:,}"
    return "" if is_utf8(text) and "\0" not in text else "has a text with a broken character"


def _label_fault(label: str, is_index: bool) -> str:
    if not label:
        return "has no label"
    if not is_utf8(label) or "\0" in label:
        return "has a label with a broken character"
    if is_index and not INDEX.fullmatch(label):
        return f'has the label "{label[:40]}", which is not a class index'
    return ""


def _indexes(labels: list[str]) -> tuple[np.ndarray, None]:
    return np.array([int(re.split("[.,eE]", label)[0]) for label in labels], np.int64), None


def _named(labels: list[str]) -> tuple[np.ndarray, tuple[str, ...]]:
    """Names that differ only in case are one class, spelt as it is first."""
    spellings = {label.casefold(): label for label in reversed(labels)}
    positions = {name: at for at, name in enumerate(sorted(spellings))}
    indexes = np.array([positions[label.casefold()] for label in labels], np.int64)
    return indexes, tuple(spellings[name] for name in positions)
