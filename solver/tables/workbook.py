"""Excel's workbooks. A cell becomes the text that a CSV file would hold, with a point for decimals."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date, datetime, time
from functools import cached_property
from itertools import dropwhile, islice
from typing import IO, Any

from solver.errors import InputError
from solver.limits import limits_in_force
from solver.tables.sheet import HEADER_WITHIN, Record
from solver.tables.text import Source, opened

FIX = "Open it in a spreadsheet, and save it as .xlsx or CSV."
MAIN_PART = "xl/workbook.xml"
OLD_EXCEL = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
OTHER_FORMATS = {"content.xml": ".ods", "xl/workbook.bin": ".xlsb", "Index/Document.iwa": "Numbers"}
MOST_ROWS = 2**20
"""Excel's own limit."""
BYTES_FOR_CELL = 8
CONTROL = re.compile(r"_x(00[01][0-9A-F])_")
NEVER_CALCULATED = re.compile(rb'fullCalcOnLoad="(1|true)"')


def is_workbook(source: Source) -> bool:
    """By content. It is also true of the spreadsheet formats that the readers refuse by name, such as .ods."""
    with opened(source) as file:
        file.seek(0)
        start = file.read(len(OLD_EXCEL))
        names = _names(file) if start.startswith(b"PK\x03\x04") else set()
        file.seek(0)
    is_open_document = {"content.xml", "mimetype"} <= names
    is_other = not names.isdisjoint(OTHER_FORMATS.keys() - {"content.xml"})
    return start.startswith(OLD_EXCEL) or MAIN_PART in names or is_open_document or is_other


def sheets_of_workbook(file: IO[bytes]) -> list["Worksheet"]:
    """Hidden sheets are left out."""
    _require_xlsx(file)
    with _damage_explained():
        _require_within_limits(zipfile.ZipFile(file))
        book = _Book(file)
        return [
            Worksheet(book, each.title) for each in book.typed.worksheets if each.sheet_state == "visible"
        ]


@dataclass(frozen=True)
class _Book:
    file: IO[bytes]

    @cached_property
    def typed(self) -> Any:
        return self._loaded(data_only=False)

    @cached_property
    def calculated(self) -> Any:
        return self._loaded(data_only=True)

    @cached_property
    def has_placeholders(self) -> bool:
        """Programs that cannot calculate store 0 for each formula, and ask Excel to do it on opening."""
        return NEVER_CALCULATED.search(zipfile.ZipFile(self.file).read(MAIN_PART)) is not None

    def _loaded(self, data_only: bool) -> Any:
        import openpyxl

        with warnings.catch_warnings(action="ignore"):
            return openpyxl.load_workbook(self.file, read_only=True, data_only=data_only, keep_links=False)


@dataclass(frozen=True)
class Worksheet:
    book: _Book
    name: str
    separator: str = ""

    @cached_property
    def top(self) -> list[Record]:
        return list(islice(self._records(is_strict=False), HEADER_WITHIN))

    def records(self, first: Record) -> Iterator[Record]:
        return dropwhile(lambda record: record.line < first.line, self._records(is_strict=True))

    def _records(self, is_strict: bool) -> Iterator[Record]:
        with _damage_explained():
            results = _Results(self)
            for line, cells in _rows(self.book.typed[self.name]):
                values = [
                    results.at(line, cell, is_strict) if cell.data_type == "f" else cell.value
                    for cell in cells
                ]
                if not (record := Record(line, list(map(_text, values)))).is_blank:
                    yield record


class _Results:
    """The stored values of formulas. They take a second reading of the sheet, which most never need."""

    def __init__(self, sheet: Worksheet) -> None:
        self._sheet = sheet
        self._line = 0
        self._cells: tuple = ()

    @cached_property
    def _rows(self) -> Iterator[tuple[int, tuple]]:
        return _rows(self._sheet.book.calculated[self._sheet.name])

    def at(self, line: int, formula: Any, is_strict: bool) -> object:
        while self._line < line:
            self._line, self._cells = next(self._rows)
        cell = self._cells[formula.column - 1]
        is_absent = cell.value is None and cell.data_type != "str"
        if is_strict and (is_absent or (cell.value == 0 and self._sheet.book.has_placeholders)):
            raise InputError(
                f'Cell {formula.coordinate} of the sheet "{self._sheet.name}" is a formula that has never been '
                "calculated. Open the workbook in a spreadsheet and save it, or write the table as CSV."
            )
        return cell.value


def _rows(sheet: Any) -> Iterator[tuple[int, tuple]]:
    # Some programs state a size that is too small, and rows would be lost.
    sheet.reset_dimensions()
    limits, count = limits_in_force(), 0
    for line, cells in enumerate(sheet.iter_rows(), 1):
        if line > MOST_ROWS:
            raise ValueError("too many rows")
        count += len(cells)
        limits.require("tensor_bytes", count * BYTES_FOR_CELL, "The size of the sheet's cells, in bytes,")
        yield line, cells


def _text(value: object) -> str:
    if isinstance(value, str):
        return CONTROL.sub(lambda code: chr(int(code[1], 16)), value)
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return str(int(value))
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    return "" if value is None else value.isoformat() if isinstance(value, date | time) else str(value)


def _names(file: IO[bytes]) -> set[str]:
    try:
        return set(zipfile.ZipFile(file).namelist())
    except (zipfile.BadZipFile, ValueError, OSError, NotImplementedError):
        return set()


def _require_xlsx(file: IO[bytes]) -> None:
    file.seek(0)
    if file.read(len(OLD_EXCEL)) == OLD_EXCEL:
        raise InputError(f"The file is an old .xls workbook, or one with a password. {FIX}")
    if MAIN_PART not in (names := _names(file)):
        kind = next(kind for part, kind in OTHER_FORMATS.items() if part in names)
        raise InputError(f"The file is a workbook in the {kind} format, which cannot be read here. {FIX}")


def _require_within_limits(archive: zipfile.ZipFile) -> None:
    """zipfile never gives more of a part than its stated size."""
    limits, parts = limits_in_force(), archive.infolist()
    size = sum(part.file_size for part in parts)
    limits.require("files", len(parts), "The number of parts in the workbook")
    for limit in "unpacked_bytes", "tensor_bytes":
        limits.require(limit, size, "The workbook's unpacked size, in bytes,")


@contextmanager
def _damage_explained() -> Iterator[None]:
    try:
        yield
    except (InputError, ImportError):
        raise
    except Exception:  # openpyxl passes on whatever its zip and XML parsers raise
        raise InputError(f"The workbook is damaged. {FIX}") from None
