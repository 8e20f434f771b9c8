"""The files in a bundle's `study/` folder. It needs no database, so an audit can read them back."""

import csv
import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, get_type_hints

from adjudication.choices import UNUSABLE, Choice
from adjudication.design import Design, Mode, Rule
from adjudication.settling import Basis
from evalsite.campaigns.studying.findings import evidence
from evalsite.campaigns.studying.findings.evidence import NO_CLASS, Evidence, SampleFrame, spelt
from solver.errors import InputError

FORMAT = 1
FOLDER = "study"
CHOICES = {"choice", "imported"}
FREE_TEXT = {"comment", "reason"}
LONGEST_CELL = 2**31 - 1


@dataclass(frozen=True)
class Table:
    name: str
    row: Any
    """The named tuple that its first columns fill."""
    more: tuple[str, ...] = ()
    """Columns that no figure rests on."""

    @property
    def columns(self) -> list[str]:
        return [*self.row._fields, *self.more]


HASHES = "artifact_sha256", "stimulus_sha256", "reference_sha256"
READERS = Table("readers", evidence.ReaderRow, ("active", "edition_confirmed"))
ITEMS = Table("items", evidence.ItemRow, ("source_sha256", *HASHES))
JUDGMENTS = Table(
    "judgments",
    evidence.JudgmentRow,
    (*HASHES, "classes_sha256", "mode", "edition", "instructions_sha256", "seconds", "at", "comment"),
)
RESOLUTIONS = Table("resolutions", evidence.ResolutionRow, ("at", "reason"))
CASES = Table("cases", evidence.CaseRow, ("source_sha256",))
CANDIDATES = Table("candidates", evidence.CandidateRow, ("fails_as_shown",))
TABLES = READERS, ITEMS, JUDGMENTS, RESOLUTIONS, CASES, CANDIDATES


def cells_of(columns: Sequence[str], values: Sequence[Any]) -> dict[str, Any]:
    return {column: _cell(column, value) for column, value in zip(columns, values, strict=True)}


def _cell(column: str, value: Any) -> Any:
    if column in CHOICES:
        return spelt(value)
    if column in FREE_TEXT:
        return _quoted(value) if value else ""
    if isinstance(value, datetime):
        return value.isoformat(timespec="microseconds")
    if isinstance(value, timedelta):
        return value.total_seconds()
    return json.dumps(value) if isinstance(value, bool) else value


def _quoted(text: str) -> str:
    """A JSON string. It starts with a quotation mark and holds no separator, so no part can become a formula."""
    return json.dumps(text, ensure_ascii=False).replace(";", r"\u003b").replace(",", r"\u002c")


def read_evidence(bundle: Path) -> Evidence:
    """Raises InputError, naming the file and the place, if the folder is not as it was written."""
    folder = bundle / FOLDER
    try:
        study, frame = _json(folder / "study.json"), folder / "frame.json"
        if study["format"] != FORMAT:
            raise InputError(
                f"{folder} has format {study['format']}, and this version reads {FORMAT}. Upgrade it."
            )
        design = study["design"] | {
            "mode": Mode(study["design"]["mode"]),
            "rule": Rule(study["design"]["rule"]),
        }
        drawn = SampleFrame.of(_json(frame)) if study["frame_sha256"] else None
        settings = study["classes"], Design(**design), study["unusable"], drawn
    except (KeyError, TypeError, ValueError, OSError) as error:
        raise InputError(
            f"{folder}: study.json or frame.json is damaged ({error}). Export the bundle again."
        ) from None
    tables: dict[str, Any] = {table.name: list(_rows(folder, table)) for table in TABLES}
    return Evidence(*settings, **tables)


def _json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def _rows(folder: Path, table: Table) -> Iterator[Any]:
    path, number = folder / f"{table.name}.csv", 0
    parsers = {name: _parser(name, kind) for name, kind in get_type_hints(table.row).items()}
    csv.field_size_limit(LONGEST_CELL)
    try:
        with path.open(encoding="utf-8", newline="") as file:
            for cells in csv.DictReader(file):
                yield table.row._make(parse(cells[name]) for name, parse in parsers.items())
                number += 1
    except (KeyError, TypeError, ValueError, OSError, csv.Error) as error:
        raise InputError(
            f"{path}: row {number + 1} cannot be read ({error}). Export the bundle again."
        ) from None


def _parser(column: str, kind: Any) -> Callable[[str], Any]:
    truth = {"true": True, "false": False}
    parsers: dict[Any, Callable[[str], Any]] = {
        str: str,
        int: int,
        Basis: Basis,
        bool: truth.__getitem__,
        int | None: lambda cell: int(cell) if cell else None,
        bool | None: lambda cell: truth[cell] if cell else None,
    }
    return _choice if column in CHOICES else parsers[kind]


def _choice(cell: str) -> Choice:
    return None if cell == NO_CLASS else UNUSABLE if cell == UNUSABLE else int(cell)
