"""Reading what Label Studio exports, as JSON or JSON-MIN."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from adjudication.outside.errors import Refused
from adjudication.outside.fates import Fate
from adjudication.outside.label_studio import COMMENT, LABEL, TASK
from adjudication.outside.rows import Row

ADVICE = "Export the project from Label Studio as JSON or JSON-MIN, and import that file as it is."
LONGEST_READ = 365 * 24 * 3600

Record = dict[str, Any]


class Malformed(Exception):
    """Its message is a predicate, such as "has no task id"."""


def is_export(text: str) -> bool:
    """An export is an array of tasks; a storage bucket holds one task in each file."""
    return bool(re.match(r"\s*\[\s*[{\]]", text) or (re.match(r"\s*\{", text) and '"annotations"' in text))


def read_rows(text: str) -> list[Row]:
    rows: list[Row] = []
    faults = []
    for number, entry in enumerate(_entries(text), 1):
        place = _place(number, entry)
        try:
            rows += _rows(_record(entry), place)
        except Malformed as fault:
            faults.append(f"{place} {fault}.")
    if faults:
        raise Refused(ADVICE, faults)
    return rows


def _entries(text: str) -> list[Any]:
    try:
        document = json.loads(text)
    except json.JSONDecodeError as error:
        raise Refused(f"Line {error.lineno} is not valid JSON, or the file is cut short. {ADVICE}") from None
    except (ValueError, RecursionError):
        raise Refused(f"The file's JSON cannot be read. {ADVICE}") from None
    return document if isinstance(document, list) else [document]


def _place(number: int, entry: object) -> str:
    known_as = entry.get("id") if isinstance(entry, dict) else None
    return f"Entry {number}" + (f" (id {known_as})" if isinstance(known_as, int) else "")


def _rows(entry: Record, place: str) -> Iterator[Row]:
    data = _record(entry.get("data", entry))
    if not isinstance(data.get(TASK), str):
        raise Malformed(f'has no "{TASK}" field, so it is not one of the exported tasks')
    shown = data.get("image", data.get("text"))
    blank = Row(place, data[TASK], "", "", shown=shown if isinstance(shown, str) else None)
    if data is entry:
        yield _from_min(blank, entry)
    else:
        yield from list(_from_full(blank, entry)) or [replace(blank, no_judgment=Fate.BLANK)]


def _from_min(blank: Row, entry: Record) -> Row:
    label = entry.get(LABEL)
    chosen = label.get("choices") if isinstance(label, dict) else label
    row = _timed(blank, entry, entry.get("annotation_id"), entry.get("annotator"))
    return _answered(row, _texts(chosen), _texts(entry.get(COMMENT)))


def _from_full(blank: Row, entry: Record) -> Iterator[Row]:
    for annotation in _list(entry.get("annotations")):
        yield _from_annotation(blank, _record(annotation))
    for field, fate in [("drafts", Fate.DRAFT), ("predictions", Fate.PREDICTION)]:
        yield from (replace(blank, no_judgment=fate) for _ in _list(entry.get(field)))


def _from_annotation(blank: Row, annotation: Record) -> Row:
    row = _timed(blank, annotation, annotation.get("id"), annotation.get("completed_by"))
    if annotation.get("was_cancelled") or annotation.get("skipped"):
        return replace(row, no_judgment=Fate.CANCELLED)
    results = [_record(result) for result in _list(annotation.get("result"))]
    if _is_copied(annotation, results):
        return replace(row, no_judgment=Fate.COPIED)
    chosen = _values(results, LABEL, "choices")
    if not chosen and any(result.get("from_name") != COMMENT for result in results):
        raise Malformed(f'has no answer named "{LABEL}", so it was not made with the exported config')
    return _answered(row, chosen, _values(results, COMMENT, "text"))


def _is_copied(annotation: Record, results: list[Record]) -> bool:
    prefilled = any(str(result.get("origin")).startswith("prediction") for result in results)
    return prefilled or bool(annotation.get("parent_prediction") or annotation.get("parent_annotation"))


def _values(results: list[Record], name: str, field: str) -> list[str]:
    named = (_record(result.get("value")) for result in results if result.get("from_name") == name)
    return [text for value in named for text in _texts(value.get(field))]


def _answered(row: Row, chosen: list[str], comments: list[str]) -> Row:
    if len(chosen) > 1:
        raise Malformed(f"has {len(chosen)} labels in one annotation, where one is wanted")
    return replace(row, label="".join(chosen), comment="\n".join(comments))


def _timed(blank: Row, annotation: Record, number: object, annotator: object) -> Row:
    created = annotation.get("created_at")
    return replace(
        blank,
        rater=_rater(annotator),
        seconds=_seconds(annotation.get("lead_time")),
        mark=json.dumps([number, created])[:100] if number and created else "",
    )


def _seconds(lead_time: Any) -> float | None:
    try:
        seconds = float(lead_time)
    except (TypeError, ValueError, OverflowError):
        return None
    return seconds if 0 <= seconds < LONGEST_READ else None


def _rater(annotator: object) -> str:
    if isinstance(annotator, dict):
        annotator = annotator.get("email") or annotator.get("id")
    if isinstance(annotator, float) and annotator.is_integer():  # as after a pass through pandas
        annotator = int(annotator)
    return str(annotator) if isinstance(annotator, int | str) else ""


def _texts(value: object) -> list[str]:
    if isinstance(value, dict):  # several comments, in JSON-MIN
        value = value.get("text")
    if isinstance(value, list):
        return [text for each in value for text in _texts(each)]
    return [] if value is None else [str(value)]


def _record(value: object) -> Record:
    if not isinstance(value, dict):
        raise Malformed("is not laid out as Label Studio writes a task")
    return value


def _list(value: object) -> list[Any]:
    if not isinstance(value, list | None):
        raise Malformed("is not laid out as Label Studio writes a task")
    return value or []
