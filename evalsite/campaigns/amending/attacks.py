"""Further attacks on a finished campaign. Only the search differs from the frozen protocol."""

from collections.abc import Mapping
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet

from evalsite.campaigns import drafts
from evalsite.campaigns.amending import amendments
from evalsite.campaigns.models import Amendment, Attempt, Campaign, Case, JobKind
from evalsite.campaigns.searches import with_search
from evalsite.campaigns.wording import counted
from evalsite.campaigns.work import chunks
from solver.attacks.planning import plan_attacks
from solver.errors import InputError
from solver.protocol import Protocol, parse_protocol
from solver.states import State
from solver.threats.ball import Ball

OPEN_STATES = (State.UNBROKEN, State.ERROR)


def add_attacks(
    campaign: Campaign, search: Mapping[str, Any], title: str, by: User | None
) -> Amendment | None:
    """`search` holds the keys of `[search]` to change; None removes one.

    None if no case is left to attack. Raises InputError if the campaign cannot have these attacks.
    """
    protocol, frozen = amended_protocol(campaign, search), drafts.plan(campaign)
    plan = plan_attacks(protocol, frozen.evaluation.referee.system).model_dump(mode="json")
    with transaction.atomic():
        campaign = amendments.lock_finished(campaign)
        indexes = list(cases_for(campaign, protocol.methods).values_list("index", flat=True))
        if not indexes:
            return None
        jobs = chunks.chunked(campaign, JobKind.ATTACK, indexes, frozen.dataset.shape)
        summary = f"{title}: {counted(len(indexes), 'case')}."
        return amendments.amend(campaign, summary, protocol.search, jobs, by, plan=plan)


def amended_protocol(campaign: Campaign, search: Mapping[str, Any]) -> Protocol:
    frozen = campaign.protocol
    if not isinstance(frozen.threat, Ball):
        raise InputError(f"Attacks search a norm ball, and this campaign's threat is {frozen.threat.family}.")
    methods = [method for method in search.get("methods") or ["attack"] if method != "verify"]
    protocol = parse_protocol(with_search(frozen.document(), {**search, "methods": methods}))
    if protocol.search.selection_draws != frozen.search.selection_draws:
        message = "every candidate of a case meets the same selection draws, so their number cannot change"
        raise InputError(message, "search.selection_draws")
    return protocol


def cases_for(campaign: Campaign, methods: tuple[str, ...]) -> QuerySet[Case]:
    """The generic suite alone is a comparison, so it also gets the cases that are already broken."""
    cases = campaign.cases.exclude(clean_outcome="").exclude(state=State.CERTIFIED)
    is_random = campaign.protocol.system.is_random
    if methods == ("baseline",):
        compared = Attempt.objects.filter(case__campaign=campaign, baseline=True).values("case")
        return (cases if is_random else cases.filter(clean_fails=False)).exclude(pk__in=compared)
    return cases.exclude(state=State.BROKEN) if is_random else cases.filter(state__in=OPEN_STATES)
