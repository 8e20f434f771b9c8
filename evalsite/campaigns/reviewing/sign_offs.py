"""An auditor's statement on one version of the report, and what has arrived since."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Count, Q

from evalsite.campaigns import access
from evalsite.campaigns.deriving.version import EVIDENCE_EVENTS, version_from
from evalsite.campaigns.figures.versions import evidence_of
from evalsite.campaigns.history import review_log
from evalsite.campaigns.models import Campaign, LogEntry, Role
from evalsite.campaigns.reviewing import events
from evalsite.campaigns.words.wording import counted
from solver.errors import InputError


@dataclass(frozen=True)
class SignOff:
    by: str
    at: datetime
    version: str
    statement: str
    also_evaluator: bool
    open_flags: int
    alarms: int
    """These two count cases, at the time of signing."""
    is_stale: bool
    arrived: list[str]


@transaction.atomic
def sign(campaign: Campaign, by: User, version: str, statement: str) -> None:
    """Raises InputError unless the report is still at the version that the signer read."""
    campaign = Campaign.lock(campaign.pk)
    if campaign.trial_of_id:
        raise InputError("A trial counts in no report, so there is nothing to sign off.")
    evidence = evidence_of(campaign)
    if (current := version_from(campaign.protocol_sha256, evidence)) != version:
        raise InputError(
            f"Nothing was signed. New evidence arrived while you were reading version {version}, and the "
            f"report is now at version {current}. Read it again, then sign that version."
        )
    facts = {
        "also_evaluator": has_evaluated(by, campaign),
        "open_flags": review_log.flagged_count(campaign),
        "alarms": review_log.alarm_count(campaign),
    }
    review_log.append(
        campaign, review_log.SIGN_OFF, by, version=version, evidence=evidence, statement=statement, **facts
    )


def has_evaluated(user: User, campaign: Campaign) -> bool:
    """Now or ever, so that giving up the role just before signing hides nothing."""
    if campaign.is_imported:
        return False
    held_role = Q(event__in=["grant", "revoke"], subject=user.username, facts__role=Role.EVALUATOR.value)
    ran_it = Q(event__in=["freeze", "amend"], actor=user.username)
    is_evaluator = campaign.created_by_id == user.pk or access.is_evaluator(user, campaign)
    return is_evaluator or campaign.log.filter(held_role).exists() or campaign.log.filter(ran_it).exists()


def sign_offs_of(campaign: Campaign, version: str) -> list[SignOff]:
    """Newest first. `version` is the report's present one."""
    entries = list(campaign.log.filter(event=review_log.SIGN_OFF).reverse())
    evidence = evidence_of(campaign) if entries else {}
    imported = review_log.imported_at(campaign)
    return [_sign_off(entry, version, evidence, imported) for entry in entries]


def _sign_off(entry: LogEntry, version: str, evidence: dict[str, Any], imported: int) -> SignOff:
    names = ("version", "statement", "also_evaluator", "open_flags", "alarms")
    is_stale = entry.facts["version"] != version
    return SignOff(
        by=review_log.name_of(entry.actor, entry.number, imported),
        at=entry.at,
        is_stale=is_stale,
        arrived=list(_arrived(entry, evidence)) if is_stale else [],
        **{name: entry.facts[name] for name in names},
    )


def _arrived(entry: LogEntry, now: dict[str, Any]) -> Iterator[str]:
    later = LogEntry.objects.filter(
        campaign=entry.campaign_id, number__gt=entry.number, event__in=EVIDENCE_EVENTS
    )
    for event, count in later.order_by("event").values_list("event").annotate(Count("pk")):
        yield events.tally(event, count)
    then = entry.facts["evidence"]
    if (judgments := now["judgments"] - then["judgments"]) > 0:
        yield counted(judgments, "judgment")
    if (alarms := now["disagreements"] - then["disagreements"]) > 0:
        yield f"{counted(alarms, 'recheck')} that disagreed"
