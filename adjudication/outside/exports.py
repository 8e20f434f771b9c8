"""Choosing the tasks that go out to another tool."""

import secrets
from collections.abc import Iterable
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction

from adjudication import blinding, events, locks
from adjudication.design import Mode
from adjudication.models import Item, Purpose, Study
from adjudication.models.outside import Export, Task
from adjudication.outside.errors import Refused

RANDOM = secrets.SystemRandom()


@transaction.atomic
def create(study: Study, by: User, most: int | None = None) -> Export:
    """The unsettled questions, or `most` of them drawn at random, shuffled together with controls."""
    locks.lock_study(study)
    if study.locked:
        raise Refused("The study is locked, so it takes no more answers. Unlock it to export tasks.")
    questions = open_questions(study)
    if not questions:
        raise Refused("No item is waiting for readers, so there is nothing to export.")
    questions = RANDOM.sample(questions, min(most or len(questions), len(questions)))
    return _record(study, by, questions, _controls(study, questions))


def open_questions(study: Study) -> list[Item]:
    """In blind mode, the one of each source that is next to be read."""
    waiting = blinding.open_questions(study).order_by("pk")
    return _one_of_each_source(waiting, set()) if study.mode == Mode.BLIND else list(waiting)


def count_open(study: Study) -> int:
    """How many `open_questions` there are, without reading them."""
    waiting = blinding.open_questions(study)
    return waiting.values("source").distinct().count() if study.mode == Mode.BLIND else waiting.count()


def _controls(study: Study, questions: list[Item]) -> list[Item]:
    pool = list(study.items.filter(purpose=Purpose.CONTROL))
    RANDOM.shuffle(pool)
    if study.mode == Mode.BLIND:
        shown = {item.source for item in questions} | {each["source"] for each in study.edition.examples}
        pool = _one_of_each_source(pool, shown)
    return pool[: round(len(questions) * study.controls / (1 - study.controls))]


def _one_of_each_source(items: Iterable[Item], barred: set[str]) -> list[Item]:
    first: dict[str, Item] = {}
    for item in items:
        first.setdefault(item.source, item)
    return [item for source, item in first.items() if source not in barred]


def _record(study: Study, by: User, questions: list[Item], controls: list[Item]) -> Export:
    export = study.exports.create(number=study.exports.count() + 1, edition=study.edition)
    items = RANDOM.sample(questions + controls, len(questions) + len(controls))
    Task.objects.bulk_create(Task(export=export, token=_token(), item=item) for item in items)
    counts: dict[str, Any] = {"tasks": len(items), "questions": len(questions), "controls": len(controls)}
    events.record(study, "export", by, number=export.number, edition=export.edition.number, **counts)
    return export


def _token() -> str:
    """With a letter first, no spreadsheet takes it for a number or a formula."""
    return "t" + secrets.token_hex(8)
