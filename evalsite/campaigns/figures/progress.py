"""How far a running campaign has come, and how long the rest should take."""

from dataclasses import dataclass
from datetime import timedelta

from django.db.models import Count, QuerySet, Sum
from django.db.models.functions import Now

from evalsite.campaigns.jobs import presence
from evalsite.campaigns.models import UNFINISHED, Campaign, Job, JobKind, JobStatus, Status


@dataclass(frozen=True)
class Progress:
    cases: int
    finished: int
    workers: int
    """Those busy on this campaign now."""
    any_worker_busy: bool
    time_left: timedelta | None
    """None until a first job has finished."""


@dataclass(frozen=True)
class _Work:
    """The cases that one kind of job has done and has left."""

    done: int
    seconds: float
    left: int

    def seconds_for(self, cases: float, guess: float) -> float:
        return cases * (self.seconds / self.done if self.done else guess)


def progress_of(campaign: Campaign) -> Progress:
    busy = busy_jobs()
    workers = busy.filter(campaign=campaign).count()
    counts = dict(campaign.cases.order_by().values_list("finished").annotate(Count("pk")))
    return Progress(
        sum(counts.values()), counts.get(True, 0), workers, busy.exists(), _time_left(campaign, workers)
    )


def seems_unattended(campaign: Campaign) -> bool:
    """Whether it should be running, and no worker is there for it."""
    if campaign.status != Status.RUNNING or presence.has_workers(campaign.pk):
        return False
    return not busy_jobs().filter(campaign=campaign).exists()


def busy_jobs() -> QuerySet[Job]:
    return Job.objects.filter(status=JobStatus.LEASED, expires__gt=Now())


def _time_left(campaign: Campaign, workers: int) -> timedelta | None:
    screen, settle = _work(campaign, JobKind.SCREEN), _work(campaign, JobKind.SETTLE)
    if not screen.done:
        return None
    # The cases still to be screened are taken to turn out hard as often as those before them.
    hard_cases = settle.left + screen.left * (settle.done + settle.left) / screen.done
    guess = campaign.protocol.search.time_limit / 10
    seconds = screen.seconds_for(screen.left, 0) + settle.seconds_for(hard_cases, guess)
    return timedelta(seconds=seconds / max(1, workers))


def _work(campaign: Campaign, kind: JobKind) -> _Work:
    jobs = campaign.jobs.filter(kind=kind)
    done = jobs.filter(status=JobStatus.DONE).aggregate(
        done=Sum("size", default=0), time=Sum("seconds", default=0)
    )
    left = jobs.filter(status__in=UNFINISHED).aggregate(left=Sum("size", default=0))
    return _Work(done["done"], done["time"], left["left"])
