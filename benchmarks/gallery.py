"""Time the gallery, case, review and timeline pages of a large campaign: `python -m benchmarks.gallery`."""

import argparse
import os
import statistics
import tempfile
import time
from collections.abc import Iterator
from typing import Any

import django

LIMIT = 0.5
FILTERS = [
    "",
    "state=certified",
    "state=broken,unbroken",
    "frozen=certified",
    "label=3",
    "clean=correct",
    "basis=linear+bounds",
    "method=linear+bounds",
    "attested=no",
    "awaits=nothing",
    "step=searched",
    "step=failing",
    "step=unknown",
    "outcome=kept_failed",
    "outside=kept_failed",
    "original=kept_right",
    "read_as=unread",
    "review=flagged",
    "review=unreviewed",
    "sample=1",
    "distance_min=0.04&distance_max=0.09",
    "cases=10:90000",
    "sort=index",
    "sort=label",
    "sort=distance",
    "sort=-distance",
    "method=linear+bounds&clean=correct&review=unreviewed&sort=distance",
]


def add_review(campaign: Any, user: Any) -> None:
    from django.http import QueryDict

    from evalsite.campaigns.reviewing import remarks, samples
    from evalsite.campaigns.showing.case_filters import Selection

    sample = samples.draw(campaign, user, Selection.of(campaign, QueryDict()), 200, 0)
    for case in campaign.cases.filter(index__in=sample.cases):
        remarks.flag(case, user, "Made up")
        remarks.mark_reviewed(case, user)


def lengthen_log(campaign: Any, count: int) -> None:
    """As if every case had been a job of its own."""
    from evalsite.bundle_format.commitments import entry_hash
    from evalsite.campaigns.models import LogEntry

    entries = [campaign.log.last()]
    for index in range(count):
        last, facts = entries[-1], {"states": {str(index): "certified"}}
        place = {"campaign_id": campaign.pk, "number": last.number + 1, "previous": last.sha256}
        entries.append(LogEntry(**place, at=last.at, event="results", facts=facts))
        entries[-1].sha256 = entry_hash(entries[-1])
    LogEntry.objects.bulk_create(entries[1:], batch_size=2000)


def paths(campaign: Any) -> Iterator[str]:
    root, last = f"/campaigns/{campaign.pk}", campaign.cases.last().index
    for query in FILTERS:
        yield from (f"{root}/cases/?{query}&page={page}" for page in (1, 10**6))
        yield f"{root}/cases/{last}/?{query}"
    yield from (
        f"{root}/{page}" for page in ("", "cases/filters/", "review/", "timeline/", "timeline/?from=1")
    )
    yield f"{root}/timeline/?to=300"
    yield f"{root}/cases/{last}/original.png"


def timed(client: Any, path: str, repeats: int) -> tuple[float, float]:
    """The median of the wall-clock times, and of this process's CPU times."""
    times = []
    for _ in range(repeats):
        wall, cpu = time.perf_counter(), time.process_time()
        response = client.get(path)
        times.append((time.perf_counter() - wall, time.process_time() - cpu))
        assert response.status_code == 200 and b"were left out" not in response.content, path
    return statistics.median(wall for wall, _ in times), statistics.median(cpu for _, cpu in times)


def measure(options: argparse.Namespace) -> None:
    from django.contrib.auth.models import User
    from django.core.management import call_command
    from django.db import transaction
    from django.test import Client

    from benchmarks.large_campaign import large_campaign
    from evalsite.campaigns.models import Campaign

    call_command("migrate", verbosity=0)
    user, _ = User.objects.get_or_create(username="benchmark", is_superuser=True)
    campaign = Campaign.objects.last() or large_campaign(options.cases)
    if not campaign.log.filter(event="review-sample").exists():
        with transaction.atomic():
            add_review(campaign, user)
            lengthen_log(campaign, options.entries)
    client = Client(HTTP_HOST="localhost")
    client.force_login(user)
    times = {path: timed(client, path, options.repeats) for path in paths(campaign)}
    for path, (wall, cpu) in sorted(times.items(), key=lambda each: each[1]):
        print(f"{wall:6.3f} s {cpu:6.3f} CPU s  {path}")
    slow = sum(wall >= LIMIT for wall, _ in times.values())
    size = f"{campaign.cases.count():,} cases, {campaign.log.count():,} log entries"
    print(f"{size}: {slow} of {len(times)} pages took {LIMIT} s or more")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=100_000)
    parser.add_argument("--entries", type=int, default=100_000, help="routine entries to add to the log")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--home", help="a scratch folder in which to keep the campaign between runs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(
            COUNTERPROOF_HOME=options.home or scratch, DJANGO_SETTINGS_MODULE="evalsite.settings"
        )
        django.setup()
        measure(options)


if __name__ == "__main__":
    main()
