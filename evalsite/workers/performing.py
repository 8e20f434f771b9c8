"""What each kind of job does. Each returns the step that stores what it found, which may have to be tried again."""

import io
import time
from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np

from evalsite.artifacts import store
from evalsite.campaigns.bridge import controls
from evalsite.campaigns.curves import working
from evalsite.campaigns.inputs import drafts
from evalsite.campaigns.models import Campaign, Candidate, Case, Job, JobKind
from evalsite.campaigns.reviewing import rechecks, refereeing
from evalsite.workers import recording, rows
from solver import evidence
from solver.encoding import content_hash
from solver.evaluation.solving_again import solve_again
from solver.questions import Point
from solver.selection import development_cases

Storing = Callable[[], object]


def perform(job: Job, plan: drafts.Plan, cancelled: Callable[[], bool], started: float) -> Storing:
    """Raises OutOfTime if diagnostics are cancelled."""
    if job.kind == JobKind.DIAGNOSE:
        return _diagnose(job, plan, cancelled, started)
    if job.kind == JobKind.REVIEW:
        findings = refereeing.findings_on(plan, job.campaign.cases.get(index=job.indexes[0]))
        return partial(rechecks.record, job, findings, time.monotonic() - started)
    cases = plan.dataset.cases(job.indexes)
    _require_untouched(job, cases)
    if job.kind == JobKind.SWEEP:
        return working.perform(job, plan, cases, cancelled)
    return partial(_record, job, plan, _search(job, plan, cases, cancelled), time.monotonic() - started)


def _record(job: Job, plan: drafts.Plan, results: list[evidence.Findings], seconds: float) -> None:
    controls.add_from_spares(job.campaign, plan, results)
    recording.record(job, results, seconds)


def _search(
    job: Job, plan: drafts.Plan, cases: list[evidence.Case], cancelled: Callable[[], bool]
) -> list[evidence.Findings]:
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


def _diagnose(job: Job, plan: drafts.Plan, cancelled: Callable[[], bool], started: float) -> Storing:
    from solver.diagnostics.diagnosing import diagnose  # brings torch, which only a worker needs

    protocol, attacks = plan.protocol, plan.evaluation.particulars.plan
    if job.amendment:
        protocol = protocol.model_copy(update={"search": job.amendment.search})
        attacks = job.amendment.attack_plan
    indexes = development_cases(protocol.data.development, len(plan.dataset)) or plan.indexes
    diagnosis = diagnose(protocol, plan.evaluation.referee.system, attacks, plan.dataset, indexes, cancelled)
    return partial(recording.record_diagnosis, job, diagnosis, time.monotonic() - started)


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


def plan_of(campaign: Campaign) -> drafts.Plan:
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
