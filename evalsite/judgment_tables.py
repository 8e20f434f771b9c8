"""Tables with a row for each judgment: an item, a rater and a label."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache

from solver.encoding import is_utf8
from solver.errors import InputError
from solver.tables import NoHeader, Row, Table, key_of, read_table, refuse_rows

# A later tier counts only where the table has no heading of an earlier one. Any may end in "id", "name" or "s".
HEADINGS = {
    "item": ("item", "task unit subject", "example sample case question image document doc token", "id key"),
    "rater": ("rater", "worker annotator coder reader judge observer labeler labeller", "participant user slot"),
    "label": ("label", "answer rating judgment judgement annotation response choice", "class category code score"),
    "gold": ("gold goldlabel goldanswer truth groundtruth truelabel",),
    "reading": ("reading", "repeat attempt round"),
}  # fmt: skip
REQUIRED = "item", "rater", "label"
NO_NUMBER = frozenset(["na", "n/a", "#n/a", "<na>", "nan", "null", "none", "\\n", ".", "-", "*"])
"""What programs write for a missing value. Among words, one of these may be a real label."""

# "1,000" is left as text, since it is a thousand to some and one to others.
NUMBER = re.compile(r"[-+]?(\d{1,30}(\.\d{0,30}|,(?!\d{3}$)\d{1,30})?|\.\d{1,30})(e[-+]?\d{1,2})?", re.ASCII)
FAILED = re.compile(r"#(REF!|VALUE!|DIV/0!|NAME\?|NUM!|NULL!)")
LOST = re.compile(rf"{FAILED.pattern}|#N/A|NaN|nan|n/a|N/A|<NA>")
"""Not a name. Rows that have lost theirs would otherwise pass for reads of one item, or by one rater."""
WHOLE = re.compile(r"(\d+)[.,]0{1,2}")


@dataclass(frozen=True)
class JudgmentRow:
    line: int
    item: str
    rater: str
    label: str
    """Each label has one spelling throughout the table."""
    gold: str
    """Empty if unknown."""
    reading: Decimal | None
    """Which of the rater's readings of the item it is, where the table says."""
    cells: Mapping[str, str]
    """The whole row as typed, by the `key_of` its headings."""


@dataclass(frozen=True)
class JudgmentTable:
    rows: list[JudgmentRow]
    blank: int
    """Rows with no label, which are left out."""
    columns: Mapping[str, str]
    """The heading that was taken for each role."""
    respelt: Mapping[str, str]
    """The labels that were typed in more than one way, from each other spelling to the one in use."""

    def triples(self) -> list[tuple[str, str, str]]:
        """Earlier readings first: by their numbers if all have one, and else as they stand in the file."""
        numbered = all(row.reading is not None for row in self.rows)
        rows = sorted(self.rows, key=lambda row: row.reading or 0) if numbered else self.rows
        return [(row.item, row.rater, row.label) for row in rows]


def read_judgments(
    content: bytes, named: Mapping[str, str] | None = None, missing: Iterable[str] = ()
) -> JudgmentTable:
    """`named` gives the headings of any roles that have unusual ones. `missing` lists labels that mean "no answer"."""
    table, columns = _table(content, named or {})
    absent = _absent([row.cells[columns["label"]] for row in table.rows], missing)
    rows = [row for row in table.rows if label_key(row.cells[columns["label"]]) not in absent]
    if not rows:
        raise InputError("The table has a header but no labels. Add a row for each judgment.")
    refuse_rows(
        [(row.line, fault) for row in rows if (fault := _fault(row, columns))],
        "Correct or remove each such row.",
    )
    labels = _spellings(_column(rows, columns, "label") + _column(rows, columns, "gold"), label_key, _spelt)
    labels = {typed: "" if label_key(typed) in absent else label for typed, label in labels.items()}
    raters = _spellings(_column(rows, columns, "rater"), lambda typed: _name(typed).casefold(), _name)
    judgments = [_judgment(row, columns, labels, raters) for row in rows]
    return JudgmentTable(judgments, len(table.rows) - len(rows), columns, _respelt(labels))


@lru_cache(maxsize=4096)
def label_key(typed: str) -> Decimal | str:
    """Equal for the spellings of one label, such as 3 and 3.0, or Cat and cat."""
    text = _tidy(typed).casefold()
    return Decimal(text.replace(",", ".")) if NUMBER.fullmatch(text) else text


def _table(content: bytes, named: Mapping[str, str]) -> tuple[Table, dict[str, str]]:
    needed = list(dict.fromkeys([*REQUIRED, *named]))
    try:
        table = read_table(content, lambda keys: all(_headings(role, keys, named) for role in needed))
    except NoHeader as error:
        wanted = ", ".join(f'"{named.get(role, role)}"' for role in needed)
        raise InputError(
            f"{error.message} It needs a header with the columns {wanted}, and a row for each judgment."
        ) from None
    found = {role: _headings(role, table.keys, named) for role in HEADINGS}
    for role in needed:
        if len(found[role]) > 1:
            facts = f'Cannot tell whether "{found[role][0]}" or "{found[role][1]}" holds the {role}.'
            raise InputError(f'{facts} Change the heading of the right one to "{role}".')
    columns = {role: keys[0] for role, keys in found.items() if len(keys) == 1}
    if len(set(columns.values())) < len(columns):
        raise InputError(f"One column is named twice. Each of these needs its own: {', '.join(columns)}.")
    return table, columns


def _headings(role: str, keys: Sequence[str], named: Mapping[str, str]) -> list[str]:
    if role in named:
        return [key for key in keys if key == key_of(named[role])]
    free = [key for key in keys if key not in map(key_of, named.values())]
    for tier in HEADINGS[role]:
        for ending in ("", "id", "name", "s"):
            if found := [
                key for key in free if key.replace("_", "") in [word + ending for word in tier.split()]
            ]:
                return found
    return []


def _absent(labels: Sequence[str], missing: Iterable[str]) -> set[Decimal | str]:
    absent = {"", *map(label_key, missing)}
    others = {label_key(label) for label in set(labels)} - absent - NO_NUMBER
    return absent | NO_NUMBER if all(isinstance(key, Decimal) for key in others) else absent


def _fault(row: Row, columns: Mapping[str, str]) -> str:
    if lacking := [role for role in ("item", "rater") if not row.cells[columns[role]].strip()]:
        return f"has a label but no {lacking[0]}"
    for role in "item", "rater":
        if LOST.fullmatch(typed := row.cells[columns[role]].strip()):
            return f'has "{typed}" in place of its {role}'
    if FAILED.fullmatch(typed := row.cells[columns["label"]].strip()):
        return f'has "{typed}" in place of its label'
    return "" if all(is_utf8(row.cells[key]) for key in columns.values()) else "has a broken character"


def _column(rows: Sequence[Row], columns: Mapping[str, str], role: str) -> list[str]:
    return [row.cells[columns[role]] for row in rows] if role in columns else []


def _spellings(
    typed: Sequence[str], key: Callable[[str], object], spelt: Callable[[str], str]
) -> dict[str, str]:
    """From each way that a value is typed to the first."""
    first: dict[object, str] = {}
    return {each: first.setdefault(key(each), spelt(each)) for each in dict.fromkeys(typed)}


def _respelt(labels: Mapping[str, str]) -> dict[str, str]:
    ways: dict[str, set[str]] = {}
    for typed, label in labels.items():
        ways.setdefault(label, set()).add(_tidy(typed))
    return {
        way: label
        for label, all_ in ways.items()
        if label and len(all_) > 1
        for way in sorted(all_ - {label})
    }


def _judgment(
    row: Row, columns: Mapping[str, str], labels: Mapping[str, str], raters: Mapping[str, str]
) -> JudgmentRow:
    cells = {role: row.cells[key] for role, key in columns.items()}
    reading = label_key(cells.get("reading", ""))
    return JudgmentRow(
        line=row.line,
        item=_name(cells["item"]),
        rater=raters[cells["rater"]],
        label=labels[cells["label"]],
        gold=labels.get(cells.get("gold", ""), ""),
        reading=reading if isinstance(reading, Decimal) else None,
        cells=row.cells,
    )


def _tidy(typed: str) -> str:
    text = " ".join(typed.split())
    if text.isascii():
        return text
    number = unicodedata.normalize("NFKC", text)  # East Asian keyboards type wide digits
    return number if NUMBER.fullmatch(number) else unicodedata.normalize("NFC", text)


def _name(typed: str) -> str:
    """A spreadsheet may turn 7 into 7.0. Otherwise names are text, so 007 is not 7."""
    text = _tidy(typed)
    return whole[1] if (whole := WHOLE.fullmatch(text)) else text


def _spelt(typed: str) -> str:
    key = label_key(typed)
    return str(int(key)) if isinstance(key, Decimal) and key == int(key) else _tidy(typed)
