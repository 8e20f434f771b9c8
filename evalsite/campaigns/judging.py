"""The bridge to the blinded study: which witnesses readers get, and what their answers change."""

from collections.abc import Iterable
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction

from adjudication import studies
from adjudication.models import Study
from evalsite.audit import log
from evalsite.campaigns import case_states, items, reading_order
from evalsite.campaigns.dossiers import Dossier
from evalsite.campaigns.models import Campaign, Candidate, Case


def offer_witnesses(campaign: Campaign, dossiers: list[Dossier]) -> None:
    """Send readers the next item of each case that has one."""
    if campaign.study is None:
        return
    for dossier in dossiers:
        if candidate := reading_order.next_for_readers(campaign, dossier):
            items.offer_candidate(campaign, candidate, dossier.case.source)


def apply_resolution(study: Study, keys: list[str], **_: Any) -> None:
    """Runs inside the transaction that settles an item."""
    campaign_id = Campaign.objects.filter(study=study).values_list("pk", flat=True).first()
    if campaign_id is None:
        return
    campaign = Campaign.lock(campaign_id)
    witness = Candidate.objects.select_related("case").get(pk=keys[0], case__campaign=campaign)
    offer_witnesses(campaign, case_states.refresh(campaign, [witness.case]))
    case = witness.case
    log.append(campaign.pk, "verdict", case=case.index, artifact=witness.artifact_id, state=case.state)


def note_unblinding(campaign: Campaign, user: User, cases: Iterable[Case]) -> None:
    """Call this from every page that shows cases with their labels or the system's answers."""
    studies.record_unblinding(user, [case.source for case in cases])
    if campaign.study_id and not campaign.log.filter(event="unblind", actor=user.username).exists():
        with transaction.atomic():
            log.append(Campaign.lock(campaign.pk).pk, "unblind", user)
