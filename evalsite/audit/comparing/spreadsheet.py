"""A comparison as CSV: a row for each pair, and then for each case that only one campaign has."""

from collections.abc import Iterator

from adjudication.outside import sheets
from evalsite.audit.comparing.comparison import Comparison
from evalsite.audit.comparing.pairing import Row, rows_of

SIDE = ("case", "state", "clean_outcome")
COLUMNS = ("source", "label", *(f"{name}_{side}" for side in "ab" for name in SIDE), "shared", "tested")


def csv_of(comparison: Comparison) -> bytes:
    return sheets.write(COLUMNS, _lines(comparison))


def _lines(comparison: Comparison) -> Iterator[list[object]]:
    pairing, is_tested = comparison.pairing, not comparison.obstacles
    here = {row[0]: row for row in rows_of(comparison.here, comparison.frozen)}
    there = {row[0]: row for row in rows_of(comparison.there, comparison.frozen)}
    repeats = set(pairing.pairs(lambda group: group.is_repeat))
    for own, other in pairing.pairs(lambda _: True):
        yield _line(here[own], there[other], is_tested and (own, other) not in repeats)
    yield from (_line(here[own], None, False) for own in pairing.only_here)
    yield from (_line(None, there[other], False) for other in pairing.only_there)


def _line(here: Row | None, there: Row | None, is_tested: bool) -> list[object]:
    _, source, label, *_ = next(row for row in (here, there) if row)
    sides = [value for row in (here, there) for value in ((row[0], *row[3:]) if row else ("", "", ""))]
    return [source, label, *sides, bool(here and there), is_tested]
