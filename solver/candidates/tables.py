"""Which case each file of a folder is for, from a table or else from the file's name."""

import re
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any

from solver.errors import InputError
from solver.tables import NoHeader, Row, read_table, refuse_rows, whole_in

INDEX_NAME = re.compile(r"(.*_)?(cases?|index|indexes|indices|idx|idxs)|(case_|sample_|image_|example_)?ids?")
FILE_NAME = re.compile(r"(image_?|file_?)?(file|name|path)|image|artifact")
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
        return _entries(content)
    except NoHeader:
        fault = 'It needs a header with the columns "case" and "file". Add one, or remove the table.'
        raise InputError(f"{name}: {fault}") from None
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def _entries(content: bytes) -> list[Entry]:
    table = read_table(content, lambda keys: any(map(FILE_NAME.fullmatch, keys)) and bool(index_key(keys)))
    index, file = index_key(table.keys) or "", _file_key(table.keys)
    refuse_rows(
        [(row.line, fault) for row in table.rows if (fault := _fault(row.cells[index], row.cells[file]))],
        "Give each row a whole number, such as 1234, and a file.",
    )
    return [_entry(row, index, file) for row in table.rows]


def _file_key(keys: list[str]) -> str:
    """A "name" or an "image" may be only a title. Neither is preferred for standing first."""
    found = [key for key in keys if FILE_NAME.fullmatch(key)]
    return min(
        found, key=lambda key: (key != "file", "path" not in key, "file" not in key, key == "name", key)
    )


def _fault(index: str, file: str) -> str:
    if (whole := whole_in(index)) is None or not 0 <= whole < LARGEST_INDEX:
        return f'has "{index.strip()[:40]}", which is not a case index'
    return "" if file.strip() else "names no file"


def _entry(row: Row, index_key: str, file_key: str) -> Entry:
    columns = {key: cell.strip() for key, cell in row.cells.items() if key}
    index, file = whole_in(columns.pop(index_key)), columns.pop(file_key)
    assert index is not None
    return Entry(index, file.replace("\\", "/"), columns)
