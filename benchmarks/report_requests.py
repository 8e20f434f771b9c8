"""The requests that `benchmarks.report` times. They go through the site's routes, in this process."""

import random
import statistics
import time

from django.contrib.auth.models import User
from django.test import Client
from django.urls import reverse

from adjudication import answers, leases
from adjudication.models import Judgment, Purpose
from benchmarks.reading_campaign import contested_campaign
from evalsite.campaigns import members
from evalsite.campaigns.figures import strengths
from evalsite.campaigns.history import log
from evalsite.campaigns.models import Campaign, Role

REPEATS = 5
READERS = 10


def judged_campaign(cases: int) -> Campaign:
    """One judgment is given through the study, and copied for the rest. Nothing is settled."""
    campaign = contested_campaign(cases)
    strengths.catch_up(campaign)
    study, stream = campaign.study, random.Random(0)
    assert study, "people judge rotations"
    readers = [User.objects.create(username=f"scripted-{number}") for number in range(READERS)]
    for reader in readers:
        members.grant(campaign, reader, Role.READER, None)
    study.enrolments.update(briefed=study.edition.number)
    lease = leases.next_lease(study, readers[0])
    assert lease, "nothing has been read"
    answers.record_answer(lease, 0)
    given = Judgment.objects.filter(item=lease.item).values().get()
    items = (
        study.items.filter(purpose=Purpose.QUESTION).exclude(pk=lease.item_id).values_list("pk", flat=True)
    )
    changes = (
        {"id": None, "item_id": item, "reader_id": reader.pk, "answer": int(stream.random() < 0.1)}
        for item in list(items)
        for reader in stream.sample(readers, 2)
    )
    Judgment.objects.bulk_create((Judgment(**given | change) for change in changes), batch_size=2000)
    return campaign


def measure(campaign: Campaign) -> None:
    client, page = Client(HTTP_HOST="localhost"), reverse("campaigns:report", args=[campaign.pk])
    client.force_login(User.objects.create(username="timer", is_superuser=True))
    print(f"| {campaign.cases.count():,} cases | Median ms | Processor ms |\n|---|---|---|")
    _report("The process's first request", [_timed(client, page)])
    _report("After new evidence", [_timed(client, page, campaign) for _ in range(REPEATS)])
    _report("The slowest figures, which follow", [_timed(client, f"{page}?whole")])
    _report("With no new evidence", [_timed(client, page) for _ in range(REPEATS)])
    _report(
        "The HTML export", [_timed(client, reverse("campaigns:report_export", args=[campaign.pk, "html"]))]
    )


def _timed(client: Client, address: str, changed: Campaign | None = None) -> tuple[float, float]:
    if changed:
        log.append(changed.pk, "results", states={})
    wall, processor = time.perf_counter(), time.process_time()
    status = client.get(address).status_code
    assert status == 200, f"{address} answered {status}"
    return time.perf_counter() - wall, time.process_time() - processor


def _report(title: str, times: list[tuple[float, float]]) -> None:
    wall, processor = (1000 * statistics.median(each) for each in zip(*times, strict=True))
    print(f"| {title} | {wall:,.0f} | {processor:,.0f} |", flush=True)
