"""Further attacks on a finished campaign. Only the search differs from the frozen protocol."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet

from evalsite.campaigns.amending import amendments
from evalsite.campaigns.inputs import drafts
from evalsite.campaigns.inputs.searches import ADAPTIVE, GENERIC, with_search
from evalsite.campaigns.jobs import chunks, queueing
from evalsite.campaigns.models import Amendment, Attempt, Campaign, Case, JobKind, JobStatus
from evalsite.campaigns.words.wording import counted
from solver.attacks.planning import plan_attacks
from solver.errors import InputError
from solver.protocol import Protocol, parse_protocol
from solver.states import State
from solver.threats.ball import Ball

OPEN_STATES = (State.UNBROKEN, State.ERROR)


@dataclass(frozen=True)
class Suite:
    name: str
    title: str
    description: str
    search: Mapping[str, Any]


RUN_ADAPTIVE = Suite(
    "adaptive",
    "Run the adaptive attacks",
    "Chosen to suit this system, on the cases that still stand.",
    ADAPTIVE,
)
COMPARE_GENERIC = Suite(
    "generic",
    "Compare with the generic suite",
    "Shows which failures an off-the-shelf evaluation misses.",
    GENERIC,
)
SUITES = {suite.name: suite for suite in (RUN_ADAPTIVE, COMPARE_GENERIC)}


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
        jobs += queueing.jobs_for(campaign, protocol.search)
        summary = f"{title}: {counted(len(indexes), 'case')}."
        return amendments.amend(campaign, summary, protocol.search, jobs, by, plan=plan)


def cases_offered(campaign: Campaign, suite: Suite) -> int:
    """Zero where the suite does not apply, or would only repeat earlier work."""
    if not isinstance(campaign.protocol.threat, Ball) or (suite is RUN_ADAPTIVE and _has_adapted(campaign)):
        return 0
    return cases_for(campaign, tuple(suite.search["methods"])).count()


def _has_adapted(campaign: Campaign) -> bool:
    """Beside the verifier, attacks are only a first screen."""
    whole = campaign.amendments.exclude(jobs__status=JobStatus.CANCELLED)
    searches = [amendment.search for amendment in whole if "plan" in amendment.document]
    searches += [] if campaign.provable else [campaign.protocol.search]
    return any("attack" in (search.methods or ()) and not search.attacks for search in searches)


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
