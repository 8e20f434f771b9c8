"""Storing what a job found. Work may run twice; only the holder of the current token gets to store it."""

import json
from itertools import pairwise
from typing import Any

from django.db import transaction

from evalsite.artifacts import store
from evalsite.campaigns import lifecycle
from evalsite.campaigns.bridge import judging
from evalsite.campaigns.curves import working
from evalsite.campaigns.figures import strengths
from evalsite.campaigns.history import log
from evalsite.campaigns.inputs import library
from evalsite.campaigns.jobs import leases
from evalsite.campaigns.jobs.chunks import new_job
from evalsite.campaigns.models import Attempt, Campaign, Candidate, Case, Job, JobKind, JobStatus
from evalsite.campaigns.reviewing import rechecks
from evalsite.campaigns.states import case_states
from evalsite.campaigns.transcribing import pledges
from evalsite.workers import rows
from solver import evidence
from solver.diagnostics import Diagnosis
from solver.evidence import Findings, Outcome
from solver.protocol import document_hash


def record(job: Job, results: list[Findings], seconds: float) -> bool:
    """Store the results with the states that follow, all or nothing. False if the lease was no longer held."""
    if sorted(findings.index for findings in results) != sorted(job.indexes):
        raise ValueError("The work did not give exactly one result for each case of its job.")
    # Files are written first, so that the database is not locked while they reach the disk.
    hashes = _store_files([attempt for findings in results for attempt in findings.attempts])
    with transaction.atomic():
        campaign = Campaign.lock(job.campaign_id)
        if not leases.held(job).update(status=JobStatus.DONE, seconds=seconds):
            return False
        _store(campaign, job, results, hashes)
    return True


@transaction.atomic
def record_diagnosis(job: Job, diagnosis: Diagnosis, seconds: float) -> bool:
    """False if the lease was no longer held."""
    campaign, document = Campaign.lock(job.campaign_id), diagnosis.model_dump(mode="json")
    if not leases.held(job).update(status=JobStatus.DONE, seconds=seconds):
        return False
    campaign.diagnoses.create(job=job, document_json=json.dumps(document))
    signs = [finding.sign.value for finding in diagnosis.findings]
    amendment = job.amendment.number if job.amendment else None
    _log(job, "diagnosis", diagnosis_sha256=document_hash(document), signs=signs, amendment=amendment)
    lifecycle.finish_if_done(campaign)
    return True


@transaction.atomic
def record_failure(job: Job, reason: str, parts: int = 2) -> None:
    """Cut a failed chunk into parts, and so on down, until only the guilty case ends in `error`."""
    campaign, reason = Campaign.lock(job.campaign_id), library.storable(reason)
    if not leases.held(job).update(status=JobStatus.FAILED, error=reason):
        return
    if job.kind == JobKind.DIAGNOSE:
        log.append(campaign.pk, "diagnosis-failed")
        lifecycle.finish_if_done(campaign)
    elif job.kind == JobKind.REVIEW:
        rechecks.note_failure(campaign, job, reason)
    elif job.size > 1:
        cuts = pairwise(job.size * part // parts for part in range(parts + 1))
        Job.objects.bulk_create(
            new_job(campaign, job.kind, job.indexes[start:end], job.amendment_id, **job.arguments)
            for start, end in cuts
        )
    elif job.kind == JobKind.SWEEP:
        working.store_failure(campaign, job, reason)
    else:
        failure = evidence.Attempt(job.kind, Outcome.ERROR, reason=reason)
        _store(campaign, job, [Findings(job.indexes[0], [failure])], {})


def _store_files(attempts: list[evidence.Attempt]) -> dict[bytes, str]:
    """The hash of each candidate and certificate. Many cases share one certificate, which is written once."""
    candidates = [candidate.content for attempt in attempts for candidate in attempt.candidates]
    certificates = [attempt.certificate for attempt in attempts if attempt.certificate is not None]
    contents = list(dict.fromkeys(candidates + certificates))
    return {content: artifact.pk for content, artifact in zip(contents, store.put_all(contents), strict=True)}


def _store(campaign: Campaign, job: Job, results: list[Findings], hashes: dict[bytes, str]) -> None:
    cases = {case.index: case for case in campaign.cases.filter(index__in=job.indexes)}
    made = [(cases[findings.index], attempt) for findings in results for attempt in findings.attempts]
    saved = Attempt.objects.bulk_create(
        rows.attempt_row(job, case, attempt, hashes) for case, attempt in made
    )
    Candidate.objects.bulk_create(
        rows.candidate_row(row, candidate, hashes[candidate.content])
        for row, (_, attempt) in zip(saved, made, strict=True)
        for candidate in attempt.candidates
    )
    strengths.catch_up(campaign)
    for findings in results:
        _note_progress(job, cases[findings.index], findings)
    Job.objects.bulk_create(
        new_job(campaign, JobKind.SETTLE, [findings.index], job.amendment_id)
        for findings in results
        if findings.unsettled
    )
    dossiers = case_states.refresh(campaign, list(cases.values()))
    states = {str(index): case.state for index, case in cases.items()}
    _log(job, "results", states=states, **pledges.of_results(campaign, job, dossiers))
    judging.offer_next(campaign, dossiers)
    lifecycle.finish_if_done(campaign)


def _log(job: Job, event: str, **facts: Any) -> None:
    Job.objects.filter(pk=job.pk).update(entry=log.append(job.campaign_id, event, **facts).number)


def _note_progress(job: Job, case: Case, findings: Findings) -> None:
    case.finished = not findings.unsettled
    if findings.clean and case.clean_job_id is None:
        case.clean_job = job
        rows.note_clean_run(case, findings.clean)
