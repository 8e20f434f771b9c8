"""Which job comes next. No query here reads more rows as the queue grows."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from django.db.models import Count, OuterRef, QuerySet, Subquery

from evalsite.campaigns.models import Campaign, Case, Job, JobKind, JobStatus, Status, Upload

MOST_TRIAL_CASES = 100
"""A larger trial is long work."""


class Errand(StrEnum):
    """Short work, for which somebody waits at a page."""

    UPLOADS = "uploads"
    REVIEWS = "reviews"
    TRIALS = "trials"


@dataclass(frozen=True)
class Scope:
    """What a worker takes: by default, everything."""

    campaign_id: int | None = None
    errand: Errand | None = None

    @property
    def takes_uploads(self) -> bool:
        return self.campaign_id is None and self.covers(Errand.UPLOADS)

    def covers(self, errand: Errand) -> bool:
        return self.errand in (None, errand)


class Turns:
    """The seconds that one worker has given each campaign beyond the least served.

    Only campaigns that are waiting together are compared, so none saves up credit, and none owes for time alone.
    """

    def __init__(self) -> None:
        self.leads: dict[int, float] = {}

    def order(self, campaigns: list[int]) -> list[int]:
        """Newcomers first, and then the least served."""
        known = {campaign: self.leads[campaign] for campaign in campaigns if campaign in self.leads}
        least = min(known.values(), default=0.0)
        self.leads = {campaign: known.get(campaign, least) - least for campaign in campaigns}
        return sorted(campaigns, key=lambda campaign: (self.leads[campaign], campaign in known))

    def charge(self, campaign: int, seconds: float) -> None:
        if campaign in self.leads:
            self.leads[campaign] += seconds


def queues(scope: Scope, turns: Turns) -> Iterator[QuerySet[Job]]:
    """Those with a job waiting, in the order in which to try them."""
    if scope.covers(Errand.REVIEWS) and (reviews := _reviews(scope)).exists():
        yield reviews
    if scope.covers(Errand.TRIALS):
        yield from map(_queue_of, _by_fewest_workers(turns.order(_contenders(scope))))


def has_waiting(scope: Scope) -> bool:
    if scope.takes_uploads and Upload.objects.filter(status=JobStatus.QUEUED).exists():
        return True
    return next(queues(scope, Turns()), None) is not None


def _reviews(scope: Scope) -> QuerySet[Job]:
    """A review runs whatever its campaign's status."""
    reviews = Job.objects.filter(status=JobStatus.QUEUED, kind=JobKind.REVIEW).order_by("kind", "pk")
    return reviews.filter(campaign=scope.campaign_id) if scope.campaign_id else reviews


def _contenders(scope: Scope) -> list[int]:
    running = Campaign.objects.filter(status=Status.RUNNING)
    if scope.campaign_id:
        running = running.filter(pk=scope.campaign_id)
    if scope.errand:
        running = running.exclude(trial_of=None)
    heads = running.annotate(head=Subquery(_queue_of(OuterRef("pk")).values("pk")[:1])).order_by("pk")
    waiting = [campaign for campaign, head in heads.values_list("pk", "head") if head]
    return list(filter(_is_small, waiting)) if scope.errand else waiting


def _queue_of(campaign: Any) -> QuerySet[Job]:
    """Given an equality, PostgreSQL may walk the primary key instead, past every finished job."""
    queued = Job.objects.filter(status=JobStatus.QUEUED, campaign__gte=campaign, campaign__lte=campaign)
    return queued.order_by("campaign_id", "pk")


def _by_fewest_workers(campaigns: list[int]) -> list[int]:
    if len(campaigns) < 2:
        return campaigns
    leased = Job.objects.filter(status=JobStatus.LEASED)
    workers = dict(leased.values_list("campaign").annotate(Count("pk")))
    return sorted(campaigns, key=lambda campaign: workers.get(campaign, 0))


def _is_small(campaign: int) -> bool:
    return not Case.objects.filter(campaign=campaign).order_by()[MOST_TRIAL_CASES:].exists()
