"""The further work that a campaign can be offered, and that which it has had."""

from dataclasses import dataclass
from typing import Any

from evalsite.campaigns.amending import (
    attacks,
    attested,
    batch_export,
    candidate_import,
    regeneration,
    replay,
    reruns,
)
from evalsite.campaigns.models import Amendment, Campaign, Status

COUNTED_EXACTLY = 300
"""An exact count of a rerun's cases reads all their evidence, which a page cannot do for many."""


@dataclass(frozen=True)
class Offer:
    rerun: reruns.Rerun
    cases: int
    is_exact: bool
    time_limit: float


def card_for(campaign: Campaign, is_evaluator: bool) -> dict[str, Any] | None:
    """What the "Go further" card holds. None if it would be empty."""
    may_amend = is_evaluator and campaign.status == Status.FINISHED and not campaign.trial_of_id
    is_over = campaign.status in (Status.FINISHED, Status.CANCELLED) and not campaign.trial_of_id
    suites = [
        (suite, attacks.cases_offered(campaign, suite)) for suite in attacks.SUITES.values() if may_amend
    ]
    card = {
        "reruns": _offers(campaign) if may_amend and campaign.provable else [],
        "suites": [(suite, cases) for suite, cases in suites if cases],
        "regenerable": regeneration.cases_for(campaign).count() if may_amend and campaign.study_id else 0,
        "imports_candidates": may_amend and candidate_import.can_import(campaign),
        "imports_batch": may_amend and batch_export.has_batch_form(campaign),
        "exports_batch": is_over and batch_export.has_batch_form(campaign),
        "replays": may_amend,
        "replay_notices": replay.notices(campaign),
        "amendments": [(each, outcome_of(each)) for each in campaign.amendments.select_related("created_by")],
    }
    return {**card, "may_amend": may_amend} if any(card.values()) else None


def outcome_of(amendment: Amendment) -> str:
    return candidate_import.outcome_of(amendment) or attested.outcome_of(amendment)


def _offers(campaign: Campaign) -> list[Offer]:
    """Most campaigns have no solver-attested case, and need not hear of them."""
    offers = [_offer(campaign, rerun) for rerun in reruns.RERUNS.values() if reruns.suits(campaign, rerun)]
    return [offer for offer in offers if offer.cases or offer.rerun is not reruns.SOLVE_ATTESTED]


def _offer(campaign: Campaign, rerun: reruns.Rerun) -> Offer:
    most = reruns.eligible(campaign, rerun).count()
    is_exact = most <= COUNTED_EXACTLY or rerun.option is None
    cases = len(reruns.cases_for(campaign, rerun)) if is_exact else most
    return Offer(rerun, cases, is_exact, reruns.usual_time_limit(campaign, rerun))
