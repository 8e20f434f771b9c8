"""What a campaign's diagnoses found, and which findings have been answered since."""

import json
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet

from evalsite.campaigns.jobs.queueing import attack_amendments
from evalsite.campaigns.models import (
    UNFINISHED,
    Amendment,
    Campaign,
    Diagnosis,
    Job,
    JobKind,
    JobStatus,
    Status,
)
from solver.cost import Cost
from solver.diagnostics import Check
from solver.protocol import SearchSpec


@dataclass(frozen=True)
class Run:
    """Attacks that can answer a finding: a campaign's own, an amendment's, or another trial's."""

    title: str
    campaign: Campaign
    amendment: Amendment | None
    is_done: bool

    @property
    def search(self) -> SearchSpec:
        return self.amendment.search if self.amendment else self.campaign.protocol.search


@dataclass(frozen=True)
class Finding:
    diagnosis: Diagnosis
    check: Check
    answer: Run | None
    """The run of its remedy, finished or not."""

    @property
    def is_answered(self) -> bool:
        return bool(self.answer and self.answer.is_done)

    @property
    def can_be_remedied(self) -> bool:
        campaign = self.diagnosis.campaign
        is_open = campaign.trial_of.is_draft if campaign.trial_of else campaign.status == Status.FINISHED
        return bool(self.check.remedy) and not self.answer and is_open


def findings_of(campaign: Campaign) -> list[Finding]:
    """Those of every diagnosis, oldest first."""
    found = [
        (diagnosis, check) for diagnosis in diagnoses_of(campaign) for check in diagnosis.record.findings
    ]
    runs = _runs(campaign) if found else []
    return [Finding(diagnosis, check, _answer(diagnosis, check, runs)) for diagnosis, check in found]


def unanswered(campaign: Campaign) -> list[str]:
    """Sentences for the report's limits."""
    checks = [finding.check for finding in findings_of(campaign) if not finding.is_answered]
    sentences = [check.as_limit() for check in checks]
    sentences += [f"Diagnostics could not finish: {job.error}" for job in failed_jobs(campaign)]
    return list(dict.fromkeys(sentences))


def cost_of(campaign: Campaign) -> Cost:
    return sum((diagnosis.record.cost for diagnosis in diagnoses_of(campaign)), Cost())


def document_of(campaign: Campaign) -> dict[str, Any] | None:
    """Plain data for the bundle. The log holds the hash of each `diagnosis` in it."""
    findings = findings_of(campaign)
    entries = [_entry(diagnosis, findings) for diagnosis in diagnoses_of(campaign)]
    return {"format": 1, "diagnoses": entries} if entries else None


def diagnoses_of(campaign: Campaign) -> QuerySet[Diagnosis]:
    return campaign.diagnoses.select_related("job__amendment")


def failed_jobs(campaign: Campaign) -> list[Job]:
    """Diagnostics that failed and have not been asked for again."""
    latest = {job.amendment_id: job for job in campaign.jobs.filter(kind=JobKind.DIAGNOSE).order_by("pk")}
    return [job for job in latest.values() if job.status == JobStatus.FAILED]


def _runs(campaign: Campaign) -> list[Run]:
    """Finished ones first. A run that was cancelled answers nothing."""
    campaigns = (
        campaign.trial_of.trials.all() if campaign.trial_of else Campaign.objects.filter(pk=campaign.pk)
    )
    runs = [
        _run(each, amendment)
        for each in campaigns.exclude(status=Status.DRAFT).order_by("pk")
        if _is_same_question(each, campaign)
        for amendment in [None, *attack_amendments(each)]
    ]
    return sorted(filter(None, runs), key=lambda run: not run.is_done)


def _is_same_question(one: Campaign, other: Campaign) -> bool:
    """A draft can be edited between its trials."""
    parts = ("system", "data", "threat", "failure")
    return all(getattr(one.protocol, part) == getattr(other.protocol, part) for part in parts)


def _run(campaign: Campaign, amendment: Amendment | None) -> Run | None:
    jobs = campaign.jobs.filter(amendment=amendment).exclude(kind__in=[JobKind.DIAGNOSE, JobKind.REVIEW])
    statuses = set(jobs.values_list("status", flat=True))
    is_done = statuses.isdisjoint(UNFINISHED)
    if JobStatus.CANCELLED in statuses or (is_done and statuses == {JobStatus.FAILED}):
        return None
    own_title = f"the trial “{campaign.name}”" if campaign.trial_of_id else "the frozen protocol"
    return Run(f"amendment {amendment.number}" if amendment else own_title, campaign, amendment, is_done)


def _answer(diagnosis: Diagnosis, check: Check, runs: list[Run]) -> Run | None:
    others = [
        run for run in runs if (run.campaign, run.amendment) != (diagnosis.campaign, diagnosis.job.amendment)
    ]
    return next((run for run in others if check.remedy and check.remedy.is_part_of(run.search)), None)


def _entry(diagnosis: Diagnosis, findings: list[Finding]) -> dict[str, Any]:
    amendment = diagnosis.job.amendment
    return {
        "amendment": amendment.number if amendment else None,
        "diagnosis": json.loads(diagnosis.document_json),
        "answered": [
            each.check.sign.value for each in findings if each.diagnosis == diagnosis and each.is_answered
        ],
    }
