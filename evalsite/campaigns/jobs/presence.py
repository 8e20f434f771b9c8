"""Which workers and sweepers are alive. Each pool speaks for its own workers, and times come from the database."""

import socket
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import psutil
from django.db.models import QuerySet
from django.db.models.functions import Now

from evalsite.campaigns.jobs.allowances import LEASE_SECONDS
from evalsite.campaigns.models import Job, JobStatus, Lane, Presence, Upload

SILENCE = timedelta(seconds=max(10, LEASE_SECONDS / 2))
ANNOUNCE_SECONDS = SILENCE.total_seconds() / 5


@dataclass(frozen=True)
class Activity:
    who: Presence
    job: Job | None
    upload: Upload | None


def live() -> QuerySet[Presence]:
    return Presence.objects.filter(seen__gt=Now() - SILENCE).order_by("machine", "lane", "pid")


def workers() -> QuerySet[Presence]:
    return live().exclude(lane=Lane.SWEEPER)


def sweepers() -> QuerySet[Presence]:
    return live().filter(lane=Lane.SWEEPER)


def has_workers(campaign_id: int | None = None) -> bool:
    """Whether anyone would take an upload, or a job of this campaign."""
    return any(only in (None, campaign_id) for only in workers().values_list("only_campaign", flat=True))


def activities() -> list[Activity]:
    """Everyone alive, with what each holds."""
    leased = Job.objects.filter(status=JobStatus.LEASED).select_related("campaign")
    jobs = {job.worker: job for job in leased}
    uploads = {upload.worker: upload for upload in Upload.objects.filter(status=JobStatus.LEASED)}
    return [Activity(who, jobs.get(who.name), uploads.get(who.name)) for who in live()]


def announce(members: Mapping[str, tuple[int, Lane]], campaign_id: int | None = None) -> None:
    """`members` gives the process id and lane for each name."""
    rows = []
    for name, (pid, lane) in members.items():
        with suppress(psutil.Error):
            rows.append(_row(name, psutil.Process(pid), lane, campaign_id))
    Presence.objects.bulk_create(
        rows, update_conflicts=True, unique_fields=["name"], update_fields=["memory", "seen"]
    )


def withdraw(names: list[str]) -> None:
    Presence.objects.filter(name__in=names).delete()


def forget_silent() -> None:
    silent = Presence.objects.filter(seen__lt=Now() - SILENCE)
    if silent.exists():
        silent.delete()


def memory_of(process: psutil.Process) -> int:
    total = _own_memory(process)
    for child in process.children(recursive=True):
        with suppress(psutil.Error):
            total += _own_memory(child)
    return total


def _own_memory(process: psutil.Process) -> int:
    """Without mapped files, such as a data set, which the system can drop at any time."""
    memory = process.memory_info()
    return int(memory.rss - getattr(memory, "shared", 0))


def _row(name: str, process: psutil.Process, lane: Lane, campaign_id: int | None) -> Presence:
    return Presence(
        name=name,
        machine=socket.gethostname(),
        pid=process.pid,
        lane=lane,
        only_campaign=campaign_id,
        memory=_own_memory(process) if lane == Lane.SWEEPER else memory_of(process),
        started=datetime.fromtimestamp(process.create_time(), UTC),
        seen=Now(),
    )
