"""Checking every row of a file against the study, before anything is stored."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from adjudication.choices import Choice
from adjudication.models import Medium, Study
from adjudication.models.outside import ImportedRow, Task
from adjudication.outside.errors import Refused
from adjudication.outside.fates import ANSWERS, Fate
from adjudication.outside.labels import Labels
from adjudication.outside.rows import Row
from adjudication.outside.shown import PNG_PREFIX, as_value
from adjudication.remarks import MAX_COMMENT, UNSTORABLE

LONGEST_NAME = 150
LABELS_LISTED = 12


@dataclass(frozen=True)
class Checked:
    row: Row
    task: Task
    rater: str
    choice: Choice
    no_judgment: Fate | None


def check(study: Study, rows: list[Row], *, human: bool, site: str) -> list[Checked]:
    labels = Labels(study.classes)
    exported = Task.objects.filter(export__study=study).select_related("item", "export__edition")
    tasks = {task.token: task for task in exported}
    _refuse_any(
        [f"{row.place} {fault}." for row in rows for fault in _faults(row, tasks, labels, study)], labels
    )
    earlier = list(ImportedRow.objects.filter(batch__study=study).select_related("batch", "task"))
    raters = _raters(rows, earlier, site)
    checked = [_checked(row, tasks[_token(row)], raters[_name(row)], labels) for row in rows]
    _require_answers(checked)
    _require_same_kind(checked, earlier, human)
    _require_unchanged(checked, earlier, labels)
    return checked


def _token(row: Row) -> str:
    """A tool that lists the plain folder may give a file's name."""
    return re.sub(r"^.*[/\\]|\.(png|txt)$", "", row.task.strip().lower())


def _name(row: Row) -> str:
    return " ".join(row.rater.casefold().split())


def _no_judgment(row: Row) -> Fate | None:
    return row.no_judgment or (None if row.label.strip() else Fate.BLANK)


def _faults(row: Row, tasks: dict[str, Task], labels: Labels, study: Study) -> Iterator[str]:
    if UNSTORABLE.search(row.task + row.rater + row.label):
        yield "has a character that is not text"
        return
    if _token(row) not in tasks:
        yield f'has the task "{row.task[:80]}", which is in no export of this study'
    elif _was_altered(row, tasks[_token(row)], study.medium):
        yield f"does not show the {study.medium} that was exported as {row.task}"
    if len(_name(row)) > LONGEST_NAME:
        yield f"has a rater's name of over {LONGEST_NAME} characters"
    if len(row.comment) > MAX_COMMENT:
        yield f"has a comment of over {MAX_COMMENT:,} characters"
    if not _no_judgment(row) and not _name(row):
        yield "has no rater"
    if not _no_judgment(row) and row.label not in labels:
        yield f'has the label "{row.label[:80]}", which is not one of the study\'s'


def _was_altered(row: Row, task: Task, medium: str) -> bool:
    """An image that was moved to a file server cannot be compared."""
    if row.shown is None or (medium == Medium.IMAGE and not row.shown.startswith(PNG_PREFIX)):
        return False
    return row.shown != as_value(task.item.stimulus, medium)


def _refuse_any(faults: list[str], labels: Labels) -> None:
    names = list(labels.offered)
    listed = "in plain/labels.txt" if len(names) > LABELS_LISTED else ", ".join(names)
    if faults:
        raise Refused(f"Correct these rows and import it again. The labels are {listed}.", faults)


def _raters(rows: list[Row], earlier: list[ImportedRow], site: str) -> dict[str, str]:
    """A person may be a number in one export and an address in the next. A shared annotation gives them away."""
    prefix = " ".join(site.casefold().split())[:40]
    raters = {name: f"{prefix}: {name}" if prefix and name else name for name in map(_name, rows)}
    marked = {(row.task.token, row.mark): row.rater for row in earlier if row.mark and row.rater}
    return raters | {
        _name(row): marked[_token(row), row.mark]
        for row in rows
        if _name(row) and (_token(row), row.mark) in marked
    }


def _checked(row: Row, task: Task, rater: str, labels: Labels) -> Checked:
    no_judgment = _no_judgment(row)
    return Checked(row, task, rater, None if no_judgment else labels.choice(row.label), no_judgment)


def _require_answers(checked: list[Checked]) -> None:
    if all(each.no_judgment for each in checked):
        raise Refused("It has no answers. Blank labels, skips, drafts and predictions are not judgments.")


def _require_same_kind(checked: list[Checked], earlier: list[ImportedRow], human: bool) -> None:
    others = {row.rater for row in earlier if row.batch.human != human and row.fate in ANSWERS}
    if clashes := sorted(others & {each.rater for each in checked if not each.no_judgment}):
        kind = "a script or a model" if human else "a person"
        faults = [f'"{rater}" was declared as {kind} in an earlier import.' for rater in clashes]
        raise Refused("A rater cannot be both a person and a script. Check who chose these labels.", faults)


def _require_unchanged(checked: list[Checked], earlier: list[ImportedRow], labels: Labels) -> None:
    given = {
        (row.rater, row.task.item_id): (row.choice, f"import {row.batch.number}")
        for row in earlier
        if row.fate in ANSWERS
    }
    faults = []
    for each in (each for each in checked if not each.no_judgment):
        choice, where = given.setdefault(
            (each.rater, each.task.item_id), (each.choice, each.row.place.lower())
        )
        if choice != each.choice:
            faults.append(
                f'{each.row.place} has "{labels.name(each.choice)}" from {each.rater}, '
                f'who gave "{labels.name(choice)}" for the same item in {where}.'
            )
    if faults:
        raise Refused(
            "An answer is never changed, so remove the later ones. If two people share a name or a number, "
            "import their answers separately, and say where each was collected.",
            faults,
        )
