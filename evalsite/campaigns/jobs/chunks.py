"""Cutting a campaign into jobs."""

import math
from typing import Any

from evalsite.campaigns.models import Campaign, Job, JobKind

# A job costs more than most cases do, so cases go in chunks: enough chunks to share among workers and to show
# progress, and none so large that losing it or holding it in memory would hurt.
FEWEST_CHUNKS = 16
MOST_CASES = 250
MOST_VALUES = 10_000_000
# Every answer waits while a chunk is stored, since that locks the campaign and its study.
MOST_CASES_BESIDE_READERS = 8


def queue_screening(campaign: Campaign, indexes: list[int], shape: tuple[int, ...]) -> None:
    Job.objects.bulk_create(chunked(campaign, JobKind.SCREEN, indexes, shape))


def chunked(campaign: Campaign, kind: str, indexes: list[int], shape: tuple[int, ...]) -> list[Job]:
    values = math.prod(shape) * campaign.protocol.threat.images_per_case()
    most = MOST_CASES_BESIDE_READERS if campaign.study_id else MOST_CASES
    size = max(1, min(math.ceil(len(indexes) / FEWEST_CHUNKS), most, MOST_VALUES // values))
    starts = range(0, len(indexes), size)
    return [new_job(campaign, kind, indexes[start : start + size]) for start in starts]


def new_job(
    campaign: Campaign, kind: str, indexes: list[int], amendment_id: int | None = None, **arguments: Any
) -> Job:
    return Job(
        campaign=campaign,
        amendment_id=amendment_id,
        kind=kind,
        indexes=indexes,
        size=len(indexes),
        arguments=arguments,
    )
