"""A table of file names and labels, matched to the pictures of a folder."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from posixpath import dirname, splitext

from solver.datasets.options import Reading
from solver.datasets.readers import Request
from solver.datasets.splits import chosen_split, splits_in
from solver.datasets.texts import LABEL_HEADINGS
from solver.errors import Ambiguous
from solver.names import natural_key
from solver.tables import NoHeader, Row, Table, key_of, open_grid, open_lines, read_table, refuse_rows

FILE_HEADINGS = (
    *("file_name", "filename", "file", "fname", "path", "file_path", "filepath"),
    *("image", "image_name", "image_path", "image_file", "image_id", "img", "img_name", "img_path"),
)
SPACED = re.compile(r"(?P<file>[^,;\t]+\.[A-Za-z]{3,4}) +(?P<label>[^\s,;]+)")
ROWS_TRIED = 1000


class Finder:
    """A listed name may lack folders or the extension, have further folders, or differ in case or leading zeros."""

    def __init__(self, pictures: Iterable[str], wrapper: str, homes: Iterable[str]) -> None:
        """Among namesakes, a path that is relative to one of `homes` wins, and then any picture under one."""
        self._splits, self._homes = splits_in(wrapper), [f"{home}/".lstrip("/") for home in homes]
        self._by_end: dict[str, list[str]] = defaultdict(list)
        for name in pictures:
            for end in _ends(name) + _ends(splitext(name)[0]):
                self._by_end[end].append(name)

    def find(self, listed: str) -> list[str]:
        path = listed.strip().replace("\\", "/").removeprefix("./")
        whole, *shorter = _ends(path)
        found = self._by_end.get(whole) or self._ending(path, shorter)
        return self._nearest(found, path) if len(found) > 1 else found

    def _ending(self, path: str, ends: list[str]) -> list[str]:
        """train/0.png is not the 0.png of a folder named test."""
        if self._splits and (splits := splits_in(dirname(path))) and splits.isdisjoint(self._splits):
            return []
        found = (
            [name for name in self._by_end.get(end, ()) if name.count("/") == end.count("\0")] for end in ends
        )
        return next(filter(None, found), [])

    def _nearest(self, found: list[str], path: str) -> list[str]:
        exact = [name for home in self._homes for name in found if home + path in (name, splitext(name)[0])]
        under = ([name for name in found if name.startswith(home)] for home in self._homes)
        return exact[:1] if len(set(exact)) == 1 else next(filter(None, under), found)


@dataclass(frozen=True)
class Listing:
    table: Table
    request: Request

    @property
    def has_plain_labels(self) -> bool:
        return bool(_label_keys(self.table.keys, self.request.reading))

    def labelled(self, finder: Finder) -> dict[str, str]:
        """Each listed picture's label, in the order of the rows."""
        file_key = self._file_key(finder)
        label_key, labels, faults = self._label_key(file_key), dict[str, str](), []
        for row in self._rows():
            listed, label = row.cells[file_key], row.cells[label_key].strip()
            if fault := _fault(listed[:120], label, found := finder.find(listed), labels):
                faults.append((row.line, fault))
            else:
                labels[found[0]] = label
        refuse_rows(faults, "Correct or remove each such row.")
        self.request.note(
            f'The file names are from the column "{file_key}", and the labels from "{label_key}".'
        )
        return labels

    def _rows(self) -> list[Row]:
        rows = self.table.rows
        splits = {row.cells.get("split", "").strip() for row in rows}
        if len(splits) < 2:
            return rows
        split = chosen_split(splits - {""}, self.request)
        return [row for row in rows if row.cells["split"].strip() == split]

    def _file_key(self, finder: Finder) -> str:
        """Row numbers and labels can pass for names, so a usual heading or an extension counts for more."""
        keys, named = self.table.keys, self.request.reading.image_column
        if named:
            return self._one([key for key in keys if key == key_of(named)], "file names", "data.image_column")
        others = [key for key in keys if key not in _label_keys(self.table.keys, self.request.reading)]
        ranks = {key: self._rank(key, finder) for key in others}
        best = [key for key, rank in ranks.items() if any(rank) and rank == max(ranks.values())]
        return self._one(best, "file names", "data.image_column")

    def _rank(self, key: str, finder: Finder) -> tuple[bool, bool, int]:
        cells = {row.cells[key].strip() for row in self.table.rows[:ROWS_TRIED]}
        found = [cell for cell in cells if finder.find(cell)]
        return any(splitext(cell)[1] for cell in found), key in FILE_HEADINGS, len(found)

    def _label_key(self, file_key: str) -> str:
        others = [key for key in self.table.keys if key != file_key]
        usual = _label_keys(others, self.request.reading)
        return self._one(
            usual if usual or self.request.reading.label_column else others, "labels", "data.label_column"
        )

    def _one(self, keys: list[str], holds: str, place: str) -> str:
        if len(keys) == 1:
            return keys[0]
        first = self.table.rows[0].cells if self.table.rows else {}
        choices = {key: f'{key}, starting with "{first.get(key, "")[:40]}"' for key in self.table.keys if key}
        raise Ambiguous(f"Which column of the table holds the pictures' {holds}?", place, choices)


def read_listing(content: bytes, request: Request) -> Listing:
    """The columns of a table without a header are named column_1, column_2 and so on."""
    reading = request.reading
    headings = {*FILE_HEADINGS, key_of(reading.image_column or "file")}
    try:
        table = read_table(
            content, lambda keys: bool(headings.intersection(keys) or _label_keys(keys, reading))
        )
    except NoHeader:
        table = _spaced_table(content) or _bare_table(content)
    return Listing(table, request)


def _spaced_table(content: bytes) -> Table | None:
    """A name, a space and a label on each line, as in ImageNet's lists."""
    with open_lines(content) as lines:
        found = [(at, SPACED.fullmatch(line.strip())) for at, line in lines if line.strip()]
    rows = [Row(at, match.groupdict()) for at, match in found if match]
    return Table(["file", "label"], rows) if len(rows) == len(found) else None


def _bare_table(content: bytes) -> Table:
    with open_grid(content) as grid:
        keys = grid.header.keys if grid.header else [f"column_{at + 1}" for at in range(grid.width)]
        return Table(
            keys, [Row(each.line, dict(zip(keys, each.cells, strict=True))) for each in grid.records]
        )


def _label_keys(keys: list[str], reading: Reading) -> list[str]:
    tiers = ((key_of(reading.label_column),),) if reading.label_column else LABEL_HEADINGS
    return next(filter(None, ([key for key in keys if key in tier] for tier in tiers)), [])


def _ends(path: str) -> list[str]:
    """From the whole path to its last part."""
    parts = natural_key(path)[0].split("\0")
    return ["\0".join(parts[start:]) for start in range(len(parts))]


def _fault(listed: str, label: str, found: list[str], taken: dict[str, str]) -> str:
    if not found:
        return f'lists "{listed}", which is not among the pictures'
    if len(found) > 1:
        return f'lists "{listed}", which could be {found[0]} or {found[1]}'
    if found[0] in taken:
        return f"lists {found[0]} again"
    return "" if label else "has no label"
