"""What a worker does once it is woken."""

import io
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache

import numpy as np

from evalsite.artifacts import store
from evalsite.audit.reviewing import rechecks, refereeing
from evalsite.campaigns import drafts
from evalsite.campaigns.curves import working
from evalsite.campaigns.models import Campaign, Candidate, Case, Job, JobKind
from evalsite.campaigns.studying import controls
from evalsite.campaigns.work import leases, recording, rows, uploading
from solver import evidence
from solver.budget import OutOfTime
from solver.encoding import content_hash
from solver.errors import InputError
from solver.evaluation.solving_again import solve_again
from solver.questions import Point
from solver.selection import development_cases

logger = logging.getLogger(__name__)


def drain(worker: str, campaign_id: int | None = None) -> None:
    """Run jobs, of one campaign or of all, until none is waiting. Someone sits at an upload's page, so it is first."""
    while True:
        if campaign_id is None and (upload := uploading.claim(worker)):
            uploading.run(upload)
        elif job := leases.claim(worker, campaign_id):
            run(job)
        else:
            return


def run(job: Job) -> None:
    started = time.monotonic()
    with leases.heartbeat(job) as lost:
        try:
            if job.kind == JobKind.DIAGNOSE:
                _diagnose(job, lost.is_set, started)
            elif job.kind == JobKind.REVIEW:
                _review(job, started)
            elif job.kind == JobKind.SWEEP:
                _sweep(job, lost.is_set)
            else:
                results = _perform(job, lost.is_set)
                controls.add_from_spares(job.campaign, _plan(job.campaign), results)
                recording.record(job, results, time.monotonic() - started)
        except InputError as error:
            recording.record_failure(job, error.message)
        except Exception as error:
            logger.exception("Job %s of campaign %s failed", job.pk, job.campaign_id)
            recording.record_failure(job, f"{type(error).__name__}: {error}")


def _perform(job: Job, cancelled: Callable[[], bool]) -> list[evidence.Findings]:
    plan = _plan(job.campaign)
    cases = plan.dataset.cases(job.indexes)
    _require_untouched(job, cases)
    if job.kind == JobKind.SCREEN:
        return plan.evaluation.screen(cases, cancelled)
    if job.kind == JobKind.RECHECK:
        return [_recheck(job, plan, cases[0])]
    if job.kind == JobKind.JUDGE:
        return _judge(job, plan, cases)
    if job.kind == JobKind.REGENERATE:
        return _regenerate(job, plan, cases, cancelled)
    search = job.amendment.search if job.amendment else plan.protocol.search
    if job.kind == JobKind.SOLVE_AGAIN:
        attempt = solve_again(plan.evaluation, cases[0], search.time_limit, cancelled)
        return [evidence.Findings(cases[0].index, [attempt])]
    if job.kind == JobKind.ATTACK:
        assert job.amendment, "only an amendment adds attacks"
        attacks, measured = job.amendment.attack_plan, rows.measured_candidates(job.campaign_id, job.indexes)
        return plan.evaluation.attack_again(cases, search, attacks, measured, cancelled)
    return [plan.evaluation.settle(cases[0], search, _known_witnesses(job, plan, cases[0]), cancelled)]


def _sweep(job: Job, cancelled: Callable[[], bool]) -> None:
    plan = _plan(job.campaign)
    cases = plan.dataset.cases(job.indexes)
    _require_untouched(job, cases)
    working.perform(job, plan, cases, cancelled)


def _diagnose(job: Job, cancelled: Callable[[], bool], started: float) -> None:
    from solver.diagnostics.diagnosing import diagnose  # brings torch, which only a worker needs

    plan = _plan(job.campaign)
    protocol, attacks = plan.protocol, plan.evaluation.particulars.plan
    if job.amendment:
        protocol = protocol.model_copy(update={"search": job.amendment.search})
        attacks = job.amendment.attack_plan
    indexes = development_cases(protocol.data.development, len(plan.dataset)) or plan.indexes
    with suppress(OutOfTime):
        diagnosis = diagnose(
            protocol, plan.evaluation.referee.system, attacks, plan.dataset, indexes, cancelled
        )
        recording.record_diagnosis(job, diagnosis, time.monotonic() - started)


def _review(job: Job, started: float) -> None:
    findings = refereeing.findings_on(_plan(job.campaign), job.campaign.cases.get(index=job.indexes[0]))
    rechecks.record(job, findings, time.monotonic() - started)


def _recheck(job: Job, plan: drafts.Plan, case: evidence.Case) -> evidence.Findings:
    """If the referee rejects the imported point, an open case is solved afresh."""
    image, kernel = np.load(io.BytesIO(store.read(job.arguments["image"]))), job.arguments["kernel"]
    attempt = plan.evaluation.recheck(case, Point(image, None if kernel is None else np.array(kernel)))
    return evidence.Findings(case.index, [attempt], unsettled=job.arguments["open"] and not attempt.failing)


def _judge(job: Job, plan: drafts.Plan, cases: list[evidence.Case]) -> list[evidence.Findings]:
    measured, findings = rows.measured_candidates(job.campaign_id, job.indexes), []
    for case in cases:
        own = [each for each in job.arguments["candidates"] if each["case"] == case.index]
        artifacts = [(store.read(each["artifact"]), each["parameters"]) for each in own]
        findings.append(plan.evaluation.judge(case, artifacts, measured[case.index]))
    return findings


def _regenerate(
    job: Job, plan: drafts.Plan, cases: list[evidence.Case], cancelled: Callable[[], bool]
) -> list[evidence.Findings]:
    known = rows.decided_parameters(job.campaign_id, job.indexes)
    measured = rows.measured_candidates(job.campaign_id, job.indexes)
    passes = rows.passes_before_time_ran_out(job.campaign_id, job.indexes)
    return [
        plan.evaluation.regenerate(
            case, known[case.index], measured[case.index], cancelled, passes.get(case.index)
        )
        for case in cases
    ]


def _known_witnesses(job: Job, plan: drafts.Plan, case: evidence.Case) -> list[evidence.Candidate]:
    stored = Candidate.objects.filter(case__campaign=job.campaign_id, case__index=case.index)
    return [
        plan.evaluation.referee.check(case, store.read(witness.artifact_id), witness.parameters)
        for witness in stored.filter(feasible=True, failing=True)
    ]


def _plan(campaign: Campaign) -> drafts.Plan:
    return _cached_plan(campaign, campaign.protocol_sha256)


@lru_cache(maxsize=2)
def _cached_plan(campaign: Campaign, protocol_sha256: str) -> drafts.Plan:
    """Translating a model takes longer than a job, so a worker keeps its latest campaigns ready."""
    return drafts.plan(campaign)


def _require_untouched(job: Job, cases: list[evidence.Case]) -> None:
    frozen = dict(
        Case.objects.filter(campaign=job.campaign_id, index__in=job.indexes).values_list("index", "source")
    )
    if any(content_hash(case.original) != frozen[case.index] for case in cases):
        assert job.campaign.data_file, "a launched campaign has data"
        raise store.DamagedArtifact(job.campaign.data_file.pixel_array_id)
