"""The run that `benchmarks.readers` times, and the checks that follow it."""

import asyncio
import socket
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import psutil
from django.db.models import Count, F, Q
from django.test import Client
from django.urls import reverse

from adjudication import blinding
from adjudication.models import VOTES, Judgment, Lease, Resolution, Study
from benchmarks import crowd, reading_campaign, reading_stages, team
from evalsite.campaigns.models import Campaign, JobStatus, Status
from tests.support.servers import free_port

TARGET_SECONDS = 0.25
WARM_UP = 5
READS_OF_A_CASE = 4
"""At least: two of its witness, and then two of its original."""
CASES_A_SECOND = 100
"""More than one worker can search, so that the campaign outlasts the readers."""


@dataclass(frozen=True)
class Reading:
    """The counters at one moment."""

    processor_seconds: dict[str, float]
    cases: int
    settled: int
    answers: int


def measure(readers: int, seconds: int, web_options: list[str]) -> bool:
    backlog = readers * (seconds + WARM_UP + crowd.HELD) // READS_OF_A_CASE
    campaign, port = reading_campaign.launched(backlog + CASES_A_SECOND * (seconds + 30)), free_port()
    assert campaign.study, "people judge rotations"
    with (
        team.running("worker", "--workers", 1) as worker,
        team.running("web", "--port", port, *web_options) as web,
    ):
        browsers = [crowd.Browser(port, _signed_in(campaign.study, number)) for number in range(readers)]
        team.wait_for(lambda: _searched(campaign) >= backlog and _is_listening(port), worker, pause=1)
        _begin_midway(campaign.study)
        processes = {"web": web, "PostgreSQL": team.database_server(), "worker": worker}
        tally, before, after = asyncio.run(_read(campaign, browsers, seconds, processes))
        campaign.refresh_from_db()
    problems = tally.errors + _faults(campaign, tally)
    _report(tally, before, after)
    print(f"Errors: {dict(problems) or 'none'}. Acknowledged answers checked: {len(tally.acknowledged):,}.")
    return not problems and bool(np.percentile(tally.seconds, 95) < TARGET_SECONDS)


def _signed_in(study: Study, number: int) -> dict[str, str]:
    client = Client()
    client.force_login(reading_stages.enrolled(study, str(number)))
    return {name: cookie.value for name, cookie in client.cookies.items()}


def _searched(campaign: Campaign) -> int:
    return campaign.cases.filter(finished=True).count()


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((crowd.HOST, port)) == 0


def _begin_midway(study: Study) -> None:
    """In a study that is under way, about every second answer settles an item. In a new one, hardly any does."""
    waiting = list(blinding.open_questions(study).values_list("pk", flat=True))
    read_once = study.items.filter(pk__in=waiting[: len(waiting) * 4 // 5])
    reading_stages.fill_in_reads(study, reading_stages.enrolled(study, "earlier"), read_once)


async def _read(
    campaign: Campaign,
    browsers: list[crowd.Browser],
    seconds: int,
    processes: dict[str, psutil.Process | None],
) -> tuple[crowd.Tally, Reading, Reading]:
    assert campaign.study
    page = reverse("adjudication:read", args=[campaign.study.token])
    readers = [crowd.Reader(browser, page, seed) for seed, browser in enumerate(browsers)]
    await asyncio.gather(*(reader.arrive() for reader in readers))
    first = time.monotonic()
    tally = crowd.Tally(first + WARM_UP, first + WARM_UP + seconds)
    reading = asyncio.gather(*(reader.read(first, tally) for reader in readers))
    with ThreadPoolExecutor(1) as aside:  # Django refuses queries on the event loop's thread
        await asyncio.sleep(WARM_UP)
        before = await asyncio.wrap_future(aside.submit(_take_reading, campaign, processes))
        await reading
        return tally, before, await asyncio.wrap_future(aside.submit(_take_reading, campaign, processes))


def _take_reading(campaign: Campaign, processes: dict[str, psutil.Process | None]) -> Reading:
    used = {name: team.processor_seconds(process) for name, process in processes.items()}
    counts = _searched(campaign), Resolution.objects.count(), Judgment.objects.count()
    return Reading(used | {"scripted readers": time.process_time()}, *counts)


def _faults(campaign: Campaign, tally: crowd.Tally) -> Counter[str]:
    assert campaign.study
    tokens = {
        (item, reader): token for item, reader, token in Lease.objects.values_list("item", "reader", "token")
    }
    judgments = Judgment.objects.values_list("item", "reader", "answer")
    stored = Counter((tokens[item, reader], answer) for item, reader, answer in judgments)
    items = campaign.study.items.filter(seats__gt=0)
    items = items.annotate(votes=Count("judgments", filter=Q(judgments__round__in=VOTES)))
    return +Counter(
        {
            "answers not stored exactly once": sum(stored[each] != 1 for each in tally.acknowledged.items()),
            "items with too many votes": items.filter(votes__gt=F("seats")).count(),
            "items with all their votes and not settled": items.filter(
                votes=F("seats"), settled=False
            ).count(),
            "verdicts not logged once": abs(
                Resolution.objects.count() - campaign.log.filter(event="verdict").count()
            ),
            "failed jobs": campaign.jobs.filter(status=JobStatus.FAILED).count(),
            "the campaign ended before the readers": int(campaign.status != Status.RUNNING),
        }
    )


def _report(tally: crowd.Tally, before: Reading, after: Reading) -> None:
    steps, span = len(tally.seconds), max(tally.last_reply, tally.end) - tally.start
    print("| Median ms | 95th percentile ms | 99th percentile ms | Slowest ms |\n|---|---|---|---|")
    print(
        f"| {' | '.join(f'{1000 * each:.0f}' for each in np.percentile(tally.seconds, [50, 95, 99, 100]))} |"
    )
    print(
        f"{steps:,} steps, {steps / span:.1f} a second. They settled {after.settled - before.settled:,} items."
    )
    print(f"Meanwhile the worker searched {after.cases - before.cases:,} cases.")
    used = {name: after.processor_seconds[name] - start for name, start in before.processor_seconds.items()}
    made = max(after.answers - before.answers, 1)  # with any that were left over from the warm-up
    shares = [f"{name} {1000 * seconds / made:.1f}" for name, seconds in used.items()]
    print(f"Processor ms for each step: {', '.join(shares)}. PostgreSQL's includes its work for the worker.")
