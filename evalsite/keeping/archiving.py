"""Putting a campaign away, and bringing it back. It is its log that refuses changes meanwhile."""

from datetime import datetime

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from adjudication import managing
from evalsite.campaigns.history import log
from evalsite.campaigns.models import Campaign, Job, JobKind, JobStatus, Status
from solver.errors import InputError

ARCHIVE, UNARCHIVE = "archive", "unarchive"


def with_trials(campaign: Campaign) -> QuerySet[Campaign]:
    return Campaign.objects.filter(Q(pk=campaign.pk) | Q(trial_of=campaign.pk))


def obstacle(campaign: Campaign) -> str:
    """Why it cannot be archived now. Empty if it can."""
    family = with_trials(campaign)
    if family.filter(status=Status.RUNNING, bundle_sha256=None).exists():
        return "This campaign, or a trial of it, is running. Let it finish, or pause or cancel it first."
    busy = Q(status=JobStatus.LEASED) | Q(status=JobStatus.QUEUED, kind=JobKind.REVIEW)
    if Job.objects.filter(busy, campaign__in=family).exists():
        return "A job or a recheck of this campaign is still with the workers. Try again when it has ended."
    return ""


def closes_study(campaign: Campaign) -> bool:
    """An imported study has no readers, and its record stays as it arrived."""
    return campaign.study is not None and not campaign.study.locked and not campaign.is_imported


@transaction.atomic
def archive(campaign: Campaign, by: User | None) -> None:
    """Archiving twice does nothing more. Raises InputError while any work on it goes on."""
    campaign = lock(campaign)
    if campaign.archived:
        return
    if reason := obstacle(campaign):
        raise InputError(reason)
    locks_study = closes_study(campaign)
    if campaign.study and locks_study:
        managing.lock(campaign.study, by, "The campaign was archived.")
    log.append(campaign.pk, ARCHIVE, by, locked_study=locks_study)
    _mark(campaign, timezone.now())


@transaction.atomic
def bring_back(campaign: Campaign, by: User | None) -> None:
    """A study that had been locked before the campaign was archived stays locked."""
    campaign = lock(campaign)
    if not campaign.archived:
        return
    _mark(campaign, None)
    log.append(campaign.pk, UNARCHIVE, by)
    if campaign.study and campaign.log.filter(event=ARCHIVE).latest("number").facts["locked_study"]:
        managing.unlock(campaign.study, by, "The campaign was brought back from the archive.")


def lock(campaign: Campaign) -> Campaign:
    """Its trials first, as when one of them is launched."""
    try:
        for trial in campaign.trials.order_by("pk").values_list("pk", flat=True):
            Campaign.lock(trial)
        return Campaign.lock(campaign.pk)
    except Campaign.DoesNotExist:
        raise InputError("This campaign has just been deleted.") from None


def _mark(campaign: Campaign, archived: datetime | None) -> None:
    with_trials(campaign).update(archived=archived)
