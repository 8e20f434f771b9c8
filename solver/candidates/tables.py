"""Which case each file of a folder is for, from a table or else from the file's name."""

import csv
import io
import json
import re
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any

from solver.errors import InputError

INDEX_NAME = re.compile(r"(.*_)?(cases?|index|indexes|indices|idx|idxs)|(case_|sample_|image_|example_)?ids?")
FILE_NAME = re.compile(r"(image_?|file_?)?(file|name|path)|image|artifact")
DELIMITERS = ",;\t|"
LARGEST_INDEX = 2**31
INDEX_IN_NAME = [
    re.compile(r"(?:^|[^a-z])(?:case|index|idx)[-_ ]?([0-9]+)", re.IGNORECASE),
    re.compile(r"^([0-9]+)(?:$|[-_ ])"),
    re.compile(r"^[^0-9]*([0-9]+)[^0-9]*$"),
]


@dataclass(frozen=True)
class Entry:
    index: int
    file: str
    columns: dict[str, Any] = field(default_factory=dict)


def key_of(heading: str) -> str:
    return re.sub(r"[\W_]+", "_", heading.lower()).strip("_")


def index_key(keys: list[str]) -> str | None:
    """ "case" is preferred to "test_index", and that to "index" or "id", which may only number the rows."""
    found = [key for key in keys if INDEX_NAME.fullmatch(key)]
    best = [key for key in found if "case" in key] or [key for key in found if "_" in key] or found
    if len(best) > 1:
        raise InputError(f'Cannot tell whether {" or ".join(best)} holds the case indexes. Name one "case".')
    return best[0] if best else None


def entry_from_name(name: PurePosixPath) -> Entry:
    for pattern in INDEX_IN_NAME:
        if (match := pattern.search(name.stem)) and int(match[1]) < LARGEST_INDEX:
            return Entry(int(match[1]), str(name))
    raise InputError(
        f"Cannot tell which case {name} is for. Name each image by its case's index, as in 17.png or 17_b.png, "
        'or add a CSV table with the columns "case" and "file".'
    )


def entries_from_table(name: PurePosixPath, content: bytes) -> list[Entry]:
    try:
        return _entries(content.decode(json.detect_encoding(content), errors="replace"))
    except (InputError, csv.Error) as error:
        raise InputError(f"{name}: {error}") from None


def _entries(text: str) -> list[Entry]:
    for delimiter in DELIMITERS:
        reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
        for cells in reader:
            keys = [key_of(cell) for cell in cells]
            files = [key for key in keys if FILE_NAME.fullmatch(key)]
            if files and (index := index_key(keys)):
                file = "file" if "file" in files else files[0]
                rows = (row for row in reader if any(map(str.strip, row)) and row != cells)
                return [_entry(keys, row, index, file, reader.line_num) for row in rows]
    raise InputError('It needs a header with the columns "case" and "file". Add one, or remove the table.')


def _entry(keys: list[str], cells: list[str], index_key: str, file_key: str, line: int) -> Entry:
    row = {key: cell.strip() for key, cell in zip(keys, cells, strict=False) if key}
    index, file = row.pop(index_key, ""), row.pop(file_key, "")
    if not (match := re.fullmatch(r"([0-9]{1,9})(?:[.,]0{1,2})?", index)):
        raise InputError(
            f'On line {line}, "{index}" is not a case index. Write a whole number, such as 1234.'
        )
    if not file:
        raise InputError(f"Line {line} names no file. Fill it in, or remove the line.")
    return Entry(int(match[1]), file.replace("\\", "/"), row)
