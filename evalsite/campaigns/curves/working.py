"""A worker's part in a sweep."""

import time
from collections.abc import Callable
from functools import lru_cache, partial
from typing import TYPE_CHECKING

from django.db import transaction

from evalsite.artifacts import store
from evalsite.campaigns import lifecycle
from evalsite.campaigns.curves import requesting, storing
from evalsite.campaigns.history import log
from evalsite.campaigns.inputs import drafts
from evalsite.campaigns.jobs import leases
from evalsite.campaigns.models import Campaign, Job, JobStatus, Sweep
from solver.evidence import Case, Outcome
from solver.protocol import document_hash
from solver.sweeps.records import ANSWERED, Request, Result, Step

if TYPE_CHECKING:
    from solver.evaluation import Evaluation
    from solver.sweeps.running import Sweeping


def perform(
    job: Job, plan: drafts.Plan, cases: list[Case], cancelled: Callable[[], bool]
) -> Callable[[], None]:
    """Returns the step that stores the result."""
    started, request = time.monotonic(), _sweep_of(job).request
    gaps = requesting.gaps_among(job.campaign, job.campaign.cases.filter(index__in=job.indexes))
    harvest = _prepared(plan.evaluation, request, plan.dataset.shape).run(cases, gaps, cancelled)
    return partial(_record, job, harvest.result(request), harvest.files, time.monotonic() - started)


def _record(job: Job, result: Result, files: dict[str, bytes], seconds: float) -> None:
    store.put_all(files.values())
    with transaction.atomic():
        campaign = Campaign.lock(job.campaign_id)
        if leases.held(job).update(status=JobStatus.DONE, seconds=seconds):
            _store(campaign, job, result)


def store_failure(campaign: Campaign, job: Job, reason: str) -> None:
    """The case keeps its state. The caller holds the campaign's lock."""
    request = _sweep_of(job).request
    step = Step(radius=request.radii[0], method=job.kind, outcome=Outcome.ERROR, reason=reason)
    _store(campaign, job, Result(sweep=request.number, steps=dict.fromkeys(job.indexes, (step,))))


def _store(campaign: Campaign, job: Job, result: Result) -> None:
    storing.add_result(_sweep_of(job), result)
    sha256 = document_hash(result.document())
    log.append(campaign.pk, ANSWERED, sweep=result.sweep, result_sha256=sha256, cases=len(result.steps))
    lifecycle.finish_if_done(campaign)


def _sweep_of(job: Job) -> Sweep:
    return job.campaign.sweeps.get(number=job.arguments["sweep"])


@lru_cache(maxsize=1)
def _prepared(evaluation: "Evaluation", request: Request, shape: tuple[int, ...]) -> "Sweeping":
    from solver.sweeps.running import Sweeping  # only a worker needs the searches

    return Sweeping(evaluation, request, shape)
