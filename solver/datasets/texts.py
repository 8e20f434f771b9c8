"""Labelled texts from a table, and the plain form in which they are stored."""

import json
from dataclasses import dataclass, replace

import numpy as np

from solver.datasets.dataset import INPUTS, Dataset
from solver.encoding import as_texts, is_utf8
from solver.errors import Ambiguous, InputError
from solver.limits import PREFIX, limits_in_force
from solver.tables import (
    NoHeader,
    Row,
    Source,
    Table,
    key_of,
    looks_numeric,
    name_in,
    read_table,
    refuse_rows,
    whole_in,
)

LARGEST_INDEX = 10**9
LONGEST_HEADING = 40
MOST_CHOICES = 50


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

    def key(self, table: Table, other: "_Column") -> str:
        found, taken = self.among(table.keys), other.among(table.keys)
        if len(found) == 1:
            return found[0]
        keys = found or [key for key in table.keys if key and [key] != taken]
        absent = f'There is no column "{self.named}". ' if self.named else ""
        listed = " or ".join(f'"{key}"' for key in keys[:MOST_CHOICES])
        raise Ambiguous(
            f"{absent}Cannot tell whether {listed} holds the {self.holds}. Name the column with {self.place}.",
            self.place,
            {key: _described(key, table) for key in keys[:MOST_CHOICES]},
        )


TEXT_HEADINGS = (
    ("text", "sentence", "review", "texts", "sentences", "review_text", "comment_text", "question", "query"),
    ("content", "body", "comment", "message", "tweet", "document", "utterance", "phrase", "sms", "input"),
    ("tweet_text", "headline", "description"),
)
LABEL_HEADINGS = (
    ("label", "labels", "target", "class", "gold_label", "class_index"),
    ("sentiment", "category", "intent", "polarity", "topic", "y", "label_text", "label_name"),
)


def read_texts(source: Source, text_column: str | None = None, label_column: str | None = None) -> Dataset:
    """Raises Ambiguous, with the columns as its choices, where the headings do not say which to read."""
    texts = _Column("data.text_column", "texts", TEXT_HEADINGS, text_column)
    labels = _Column("data.label_column", "labels", LABEL_HEADINGS, label_column)
    try:
        table = _table(source, texts, labels)
        columns = texts.key(table, labels), labels.key(table, texts)
        return replace(_dataset(table.rows, *columns), columns=columns)
    except InputError as error:
        error.place = error.place or INPUTS
        raise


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


def _table(source: Source, texts: _Column, labels: _Column) -> Table:
    try:
        return read_table(source, lambda keys: bool(texts.among(keys) and labels.among(keys)))
    except NoHeader as error:
        if table := _with_unusual_headings(source, error.keys):
            return table
        raise InputError(
            f'{error.message} A table of texts needs a header with the columns "{texts.named or "text"}" and '
            f'"{labels.named or "label"}", or others named by data.text_column and data.label_column.'
        ) from None


def _with_unusual_headings(source: Source, likely: list[str]) -> Table | None:
    """None if the likely header may be a row of data, which an answer about its columns would lose."""
    if sum(map(bool, likely)) < 2 or any(key.isdigit() or len(key) > LONGEST_HEADING for key in likely):
        return None
    table = read_table(source, lambda keys: keys[: len(likely)] == likely)
    recurs = any(key_of(row.cells[key]) == key for row in table.rows for key in table.keys if key)
    return table if table.rows and not recurs else None


def _described(key: str, table: Table) -> str:
    first = next((text for row in table.rows if (text := row.cells[key].strip())), "")
    return f'The column "{key}", which starts with "{first[:60]}"' if first else f'The empty column "{key}"'


def _dataset(rows: list[Row], text_key: str, label_key: str) -> Dataset:
    if text_key == label_key:
        raise InputError("The texts and the labels need a column each.", "data.label_column")
    if not rows:
        raise InputError("The table has a header but no rows.")
    texts, labels = [row.cells[text_key] for row in rows], [row.cells[label_key].strip() for row in rows]
    are_indexes = 2 * sum(map(looks_numeric, labels)) > len(labels)
    longest = limits_in_force().text_length
    faults = (
        _text_fault(text, longest) or _label_fault(label, are_indexes)
        for text, label in zip(texts, labels, strict=True)
    )
    refuse_rows(
        [(row.line, fault) for row, fault in zip(rows, faults, strict=True) if fault],
        "Correct or remove each such row.",
    )
    return Dataset(as_texts(texts), *(_indexes(labels) if are_indexes else _named(labels)))


def _text_fault(text: str, longest: int) -> str:
    if not text.strip():
        return "has no text"
    if len(text) > longest:
        return f"has a text of {len(text):,} characters, and the limit is {longest:,} ({PREFIX}TEXT_LENGTH)"
    return "" if is_utf8(text) and "\0" not in text else "has a text with a broken character"


def _label_fault(label: str, is_index: bool) -> str:
    if not label:
        return "has no label"
    if not is_utf8(label) or "\0" in label:
        return "has a label with a broken character"
    if is_index and ((index := whole_in(label)) is None or abs(index) >= LARGEST_INDEX):
        return f'has the label "{label[:40]}", which is not a class index'
    return ""


def _indexes(labels: list[str]) -> tuple[np.ndarray, None]:
    return np.array(list(map(whole_in, labels)), np.int64), None


def _named(labels: list[str]) -> tuple[np.ndarray, tuple[str, ...]]:
    """Names that differ only in case are one class, spelt as it is first."""
    spellings = {name_in(label): label for label in reversed(labels)}
    positions = {name: at for at, name in enumerate(sorted(spellings))}
    indexes = np.array([positions[name_in(label)] for label in labels], np.int64)
    return indexes, tuple(spellings[name] for name in positions)
