"""What is waiting, and what has failed, among some campaigns."""

from dataclasses import dataclass

from django.db.models import Count, Q, QuerySet, Sum

from evalsite.campaigns.figures.progress import seems_unattended
from evalsite.campaigns.models import UNFINISHED, Campaign, Job, JobKind, JobStatus

MOST_FAILURES = 20


@dataclass(frozen=True)
class Queue:
    campaign: Campaign
    running: int
    waiting: int
    retried: int
    """Of those, the jobs that have lost a worker before."""
    cases: int
    is_unattended: bool


def queues(campaigns: QuerySet[Campaign]) -> list[Queue]:
    jobs = Job.objects.filter(status__in=UNFINISHED, campaign__in=campaigns)
    counts = jobs.values("campaign").annotate(
        running=Count("pk", filter=Q(status=JobStatus.LEASED)),
        waiting=Count("pk", filter=Q(status=JobStatus.QUEUED)),
        retried=Count("pk", filter=Q(losses__gt=0)),
        cases=Sum("size"),
    )
    rows = {row["campaign"]: row for row in counts}
    return [
        Queue(each, row["running"], row["waiting"], row["retried"], row["cases"], seems_unattended(each))
        for each in Campaign.objects.filter(pk__in=rows).order_by("pk")
        for row in [rows[each.pk]]
    ]


def failures(campaigns: QuerySet[Campaign]) -> list[Job]:
    """The newest first. A chunk that was only halved is left out, since its halves carry on."""
    final = Q(size=1) | Q(kind=JobKind.DIAGNOSE)
    jobs = Job.objects.filter(final, status=JobStatus.FAILED, campaign__in=campaigns)
    return list(jobs.prefetch_related("campaign").order_by("-leased", "-pk")[:MOST_FAILURES])
