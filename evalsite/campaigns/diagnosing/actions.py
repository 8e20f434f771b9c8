"""What an evaluator can ask for: diagnostics that did not run, and a finding's remedy."""

from typing import Any

from django.contrib.auth.models import User
from django.db import transaction

from evalsite.campaigns import lifecycle
from evalsite.campaigns.amending.attacks import add_attacks
from evalsite.campaigns.developing import trials
from evalsite.campaigns.figures.diagnoses import Finding
from evalsite.campaigns.history import log
from evalsite.campaigns.jobs import queueing
from evalsite.campaigns.jobs.chunks import new_job
from evalsite.campaigns.models import Campaign, Job, JobKind, Status
from evalsite.celery import wake_workers
from solver.errors import InputError
from solver.protocol import SearchSpec


@transaction.atomic
def run_diagnostics(campaign: Campaign, by: User | None) -> None:
    """Queue those that are missing. They change no state, so this is not an amendment."""
    campaign = Campaign.lock(campaign.pk)
    if campaign.status == Status.CANCELLED:
        raise InputError("This campaign was cancelled, so nothing more can run in it.")
    missing = queueing.undiagnosed(campaign)
    if missing:
        Job.objects.bulk_create(
            new_job(campaign, JobKind.DIAGNOSE, [], each.pk if each else None) for each in missing
        )
        log.append(campaign.pk, "diagnose", by)
        lifecycle.reopen(campaign, by)
        transaction.on_commit(wake_workers, robust=True)


def apply_remedy(finding: Finding, by: User | None) -> Campaign:
    """Start a trial or an amendment, unless one has been started. Returns the campaign that it runs in."""
    campaign, remedy = finding.diagnosis.campaign, finding.check.remedy
    if finding.answer:
        return finding.answer.campaign
    if remedy is None:
        raise InputError("This finding has no remedy that can be run.")
    amendment = finding.diagnosis.job.amendment
    changes = _as_changes(remedy.applied_to(amendment.search if amendment else campaign.protocol.search))
    if campaign.trial_of:
        return trials.start(campaign.trial_of, changes, remedy.title, by)
    if not add_attacks(campaign, changes, remedy.title, by):
        raise InputError("No case is left for further attacks to break.")
    return campaign


def _as_changes(search: SearchSpec) -> dict[str, Any]:
    """Every key, so that nothing of the search that these replace is left over. Defaults are removed."""
    values, usual = search.model_dump(mode="json", exclude_none=True), SearchSpec()
    return {key: None if value == getattr(usual, key) else values[key] for key, value in search}
