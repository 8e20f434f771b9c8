"""The stages of a study that `benchmarks.reading` times."""

import gc
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

import numpy as np
from django.contrib.auth.models import User
from django.db import connection, transaction
from django.db.models import QuerySet
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from adjudication import blinding, briefing, seats, studies
from adjudication.models import Item, Judgment, Lease, Study
from benchmarks.reading_campaign import contested_campaign

WARM_UP = 5
FORM = "application/x-www-form-urlencoded"


@dataclass(frozen=True)
class Cost:
    seconds: float
    processor_seconds: float
    queries: int


@dataclass(frozen=True)
class Stage:
    name: str
    costs: list[Cost]

    def as_cells(self) -> str:
        median, slow = 1000 * np.percentile([cost.seconds for cost in self.costs], [50, 95])
        busy = 1000 * np.percentile([cost.processor_seconds for cost in self.costs], 95)
        return f"{self.name} | {median:.0f} | {slow:.0f} | {busy:.0f} | {max(cost.queries for cost in self.costs)}"


def measure(items: int, answers: int) -> Iterator[Stage]:
    study = contested_campaign(items).study
    assert study, "people judge rotations"
    first, second = (enrolled(study, name) for name in ["first", "second"])
    yield Stage("first reads", _read(study, first, answers))
    unread = blinding.unanswered_items(study, first)
    left = max(items // 100, answers + 2 * WARM_UP)
    fill_in_reads(study, first, unread.filter(pk__lt=unread.order_by("-pk")[left].pk))
    yield Stage(f"all but {left:,} spoiled for the reader", _read(study, first, answers))
    yield Stage("each read settles its item", _read(study, second, answers))
    unread = blinding.unspoiled_items(study, second)
    unread.filter(pk__lt=unread.order_by("-pk")[left].pk).update(settled=True)
    yield Stage(f"all but {left:,} settled", _read(study, second, answers))


def enrolled(study: Study, name: str) -> User:
    reader = User.objects.create_user(f"scripted-{name}-{study.pk}")
    studies.enrol(study, reader)
    briefing.confirm(study, reader, 1)
    return reader


@transaction.atomic
def fill_in_reads(study: Study, reader: User, items: QuerySet[Item]) -> None:
    now, edition = timezone.now(), study.edition
    listed = list(items.exclude(leases__reader=reader))
    Lease.objects.bulk_create(
        Lease(
            item=item,
            reader=reader,
            source=item.source,
            seat_id=seats.of(item)[0],
            answered=True,
            served=now,
            expires=now,
        )
        for item in listed
    )
    Judgment.objects.bulk_create(
        Judgment(item=item, reader=reader, answer=0, blind=True, edition=edition) for item in listed
    )


def _read(study: Study, reader: User, answers: int) -> list[Cost]:
    """As the page does: with the next item already fetched, it sends an answer, which brings one more."""
    if connection.vendor == "postgresql":
        connection.cursor().execute("ANALYZE")  # as it would have by itself, had the rows come one by one
    client = Client(headers={"host": "localhost"})
    client.force_login(reader)
    gc.collect()  # of the rows that setting the stage made
    held = [_fetch(client, study, [])]
    held.append(_fetch(client, study, held))
    return [_step(client, held) for _ in range(WARM_UP + answers)][WARM_UP:]


def _step(client: Client, held: list[dict[str, str]]) -> Cost:
    queries = []

    def counting(execute: Any, *arguments: Any) -> Any:
        queries.append(arguments[0])
        return execute(*arguments)

    start, busy = time.perf_counter(), time.process_time()
    with connection.execute_wrapper(counting):
        fields = f"answer=0&edition=1&seconds=1&{_holding(held)}"
        reply = client.post(held.pop(0)["answerUrl"], fields, FORM).json()
    held.append(reply["turn"]["item"])
    assert not reply["late"] and held[-1]["stimulus"]
    return Cost(time.perf_counter() - start, time.process_time() - busy, len(queries))


def _fetch(client: Client, study: Study, held: list[dict[str, str]]) -> dict[str, str]:
    turn = client.post(reverse("adjudication:next", args=[study.token]), _holding(held), FORM)
    return dict(turn.json()["item"])


def _holding(held: list[dict[str, str]]) -> str:
    return urlencode({"holding": [each["token"] for each in held], "ahead": 1}, doseq=True)
