"""An export as a zip file. Nothing here reads an item's key, purpose, source or known class."""

import json
import zipfile
from collections.abc import Iterator
from typing import IO

from django.template.loader import render_to_string

from adjudication.models import Medium, Stimulus
from adjudication.models.outside import Export
from adjudication.outside import label_studio, sheets
from adjudication.outside.labels import Labels
from adjudication.outside.shown import as_value

FORMAT, VERSION = "counterproof-tasks", 1
SHEET_COLUMNS = ["item", "rater", "label", "comment"]


def write_zip(export: Export, file: IO[bytes]) -> None:
    """The same bytes each time. It is not compressed, as noise would show in a file's packed size."""
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in _files(export):
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o644 << 16
            archive.writestr(entry, content)


def _files(export: Export) -> Iterator[tuple[str, bytes | str]]:
    study, labels = export.study, Labels(export.study.classes)
    tasks = list(export.tasks.select_related("item__stimulus", "item__reference").order_by("pk"))
    yield "README.txt", render_to_string("adjudication/outside/readme.txt", {"study": study})
    yield "format.json", json.dumps(_manifest(export, labels), indent=2)
    yield "instructions.html", _instructions(export, labels)
    yield "label-studio/config.xml", label_studio.config(study, labels)
    yield "label-studio/tasks.json", json.dumps([label_studio.task(study, task) for task in tasks], indent=1)
    yield "plain/answers.csv", sheets.write(SHEET_COLUMNS, ([task.token, "", "", ""] for task in tasks))
    yield "plain/labels.txt", "".join(f"{name}\n" for name in labels.offered)
    for task in tasks:
        yield _plain(f"plain/items/{task.token}", task.item.stimulus, study.medium)
        if task.item.reference:
            yield _plain(f"plain/originals/{task.token}", task.item.reference, study.medium)


def _manifest(export: Export, labels: Labels) -> dict[str, object]:
    return {
        "format": FORMAT,
        "version": VERSION,
        "study": export.study.title,
        "medium": export.study.medium,
        "mode": export.study.mode,
        "edition": export.edition.number,
        "labels": list(labels.offered),
    }


def _instructions(export: Export, labels: Labels) -> str:
    study, edition = export.study, export.edition
    examples = [
        {
            "shown": as_value(Stimulus.objects.get(pk=example["stimulus"]), study.medium),
            "label": labels.name(example["answer"]),
            "note": example["note"],
        }
        for example in edition.examples
    ]
    context = {"study": study, "edition": edition, "examples": examples, "labels": list(labels.offered)}
    return render_to_string("adjudication/outside/instructions.html", context)


def _plain(stem: str, stimulus: Stimulus, medium: str) -> tuple[str, bytes | str]:
    if medium == Medium.TEXT:
        return f"{stem}.txt", as_value(stimulus, medium)
    return f"{stem}.png", bytes(stimulus.content)
