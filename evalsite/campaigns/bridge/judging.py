"""The bridge to the blinded study: what readers get, and what their answers change."""

from collections.abc import Iterable
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction

from adjudication import lookups, studies
from adjudication.models import Study
from evalsite.batching import batched
from evalsite.campaigns.bridge import items, logbook, reuse
from evalsite.campaigns.deriving import reading_order
from evalsite.campaigns.deriving.dossier import Dossier
from evalsite.campaigns.history import log
from evalsite.campaigns.models import Campaign, Case
from evalsite.campaigns.states import case_states, item_keys


def offer_next(campaign: Campaign, dossiers: list[Dossier]) -> None:
    """Send readers the next item of each case that has one, unless they still have its last.

    What a replayed campaign's readers have judged already is settled here instead, and then the next item is due.
    """
    if campaign.study is None:
        return
    offered = reuse.on_offer(campaign, [dossier.case for dossier in dossiers])
    if offered:
        changed = reuse.settle(campaign, dossiers, offered)
        dossiers = list({dossier.case.pk: dossier for dossier in [*dossiers, *changed]}.values())
    while dossiers:
        _offer_due(campaign, dossiers)
        dossiers = reuse.settle(campaign, dossiers, offered) if offered else []


def _offer_due(campaign: Campaign, dossiers: list[Dossier]) -> None:
    assert campaign.study, "only a campaign that people judge offers anything"
    due = [(each, shown) for each in dossiers if (shown := reading_order.next_for_readers(campaign, each))]
    unsettled = _unsettled(campaign.study, [key for dossier, _ in due for key in item_keys.of_case(dossier)])
    for dossier, shown in due:
        if not unsettled.isdisjoint(item_keys.of_case(dossier)):
            continue
        if isinstance(shown, Case):
            items.offer_original(campaign, shown)
        else:
            items.offer_candidate(campaign, shown)


def apply_resolutions(study: Study, keys: list[str], **_: Any) -> None:
    """Runs inside the transaction that settles or reopens the items, and so has their cases to itself."""
    if (campaign := Campaign.of_study(study)) is None:
        return
    for batch in batched(item_keys.cases_behind(keys)):
        dossiers = case_states.refresh(campaign, _own_cases(campaign, batch))
        offer_next(campaign, dossiers)
        logbook.log_verdicts(campaign, dossiers, set(keys))


def may_offer_more(study: Study, **_: Any) -> bool:
    return any(campaign.is_working for campaign in Campaign.objects.filter(study=study).only("status"))


def note_unblinding(campaign: Campaign, user: User, cases: Iterable[Case]) -> None:
    """Call this from every page that shows cases with their labels or the system's answers."""
    studies.record_unblinding(user, [case.source for case in cases])
    # Before an import, a name is that of someone in another installation.
    own = campaign.log.filter(at__gte=campaign.created) if campaign.is_imported else campaign.log
    if campaign.study_id and not own.filter(event="unblind", actor=user.username).exists():
        with transaction.atomic():
            log.append(Campaign.lock(campaign.pk).pk, "unblind", user)


def _own_cases(campaign: Campaign, ids: Iterable[int]) -> list[Case]:
    """Filtered here, because SQLite would answer a filter on the campaign by scanning all of its cases."""
    return [case for case in lookups.rows(Case, id=list(ids)) if case.campaign_id == campaign.pk]


def _unsettled(study: Study, keys: list[str]) -> set[str]:
    return {item.key for item in studies.items_by_key(study, keys) if not item.settled}
