"""What counted in an import, and what did not."""

from collections import Counter
from dataclasses import dataclass

from adjudication import studies
from adjudication.models.outside import Import, ImportedRow, Origin
from adjudication.outside import sheets
from adjudication.outside.fates import ANSWERS, Fate
from adjudication.outside.labels import Labels


@dataclass(frozen=True)
class Rater:
    name: str
    pseudonym: str
    """Empty for a script or a model."""
    counted: int


@dataclass(frozen=True)
class Receipt:
    rows: int
    counted: int
    fates: list[tuple[Fate, int]]
    raters: list[Rater]
    saw_siblings: list[str]
    compared: int
    """Labels from a script or a model, on items that readers have settled."""
    matching: int


def receipt_for(batch: Import) -> Receipt:
    rows = list(batch.rows.select_related("task__item"))
    fates = Counter(row.fate for row in rows) + Counter({Fate.BLANK.value: batch.blank})
    matches = _matches(batch, [row for row in rows if row.fate == Fate.NOT_HUMAN])
    return Receipt(
        rows=fates.total(),
        counted=fates[Fate.COUNTED],
        fates=[(fate, fates[fate]) for fate in Fate if fates[fate]],
        raters=_raters(batch, rows),
        saw_siblings=sorted({row.rater for row in rows if row.saw_sibling}),
        compared=len(matches),
        matching=sum(matches),
    )


def sheet(batch: Import) -> bytes:
    labels = Labels(batch.study.classes)
    rows = (
        [
            row.place,
            row.task.token,
            row.rater,
            labels.name(row.choice) if row.fate in ANSWERS else "",
            Fate(row.fate).label,
            row.saw_sibling,
        ]
        for row in batch.rows.select_related("task").order_by("pk")
    )
    return sheets.write(["place", "item", "rater", "label", "outcome", "saw_sibling"], rows)


def _raters(batch: Import, rows: list[ImportedRow]) -> list[Rater]:
    enrolled = batch.study.enrolments.filter(reader__outsider__origin=Origin.ELSEWHERE)
    pseudonyms = {
        each.reader.outsider.name: each.pseudonym for each in enrolled.select_related("reader__outsider")
    }
    counted = Counter(row.rater for row in rows if row.fate == Fate.COUNTED)
    names = sorted({row.rater for row in rows if row.fate in ANSWERS})
    return [Rater(name, pseudonyms.get(name, ""), counted[name]) for name in names]


def _matches(batch: Import, rows: list[ImportedRow]) -> list[bool]:
    settled = studies.resolutions(batch.study, {row.task.item.key for row in rows})
    return [row.choice == settled[row.task.item.key] for row in rows if row.task.item.key in settled]
