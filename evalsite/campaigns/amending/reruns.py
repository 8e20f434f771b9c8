"""Solving some of a campaign's cases again, chosen by the rules that batches use."""

from dataclasses import dataclass

from django.contrib.auth.models import User
from django.db import transaction

from evalsite.campaigns.amending import amendments, rows
from evalsite.campaigns.models import Amendment, Campaign, JobKind
from evalsite.campaigns.wording import counted
from evalsite.campaigns.work.chunks import new_job
from solver.batch.scheduling import SolveRerunOption, should_run
from solver.errors import InputError
from solver.protocol import LONGEST_TIME_LIMIT, SearchSpec
from solver.questions import Objective
from solver.states import State
from solver.threats.provable import Provable

MORE_TIME = 4
"""A retry is offered this many times the longest limit so far."""


@dataclass(frozen=True)
class Rerun:
    name: str
    title: str
    option: SolveRerunOption
    states: tuple[State, ...]
    """The only states in which the option can pick a case, so that the others need not be read."""
    objective: Objective | None
    """None keeps the protocol's."""


RETRY_OPEN = Rerun(
    "retry-open",
    "Retry open cases with more time",
    SolveRerunOption.RESOLVE_AMBIGUOUS_CASES,
    (State.UNBROKEN, State.ERROR),
    objective=None,
)
FIND_CLOSEST = Rerun(
    "find-closest",
    "Find the closest change for broken cases",
    SolveRerunOption.REFINE_INSECURE_CASES,
    (State.BROKEN,),
    Objective.CLOSEST,
)
RERUNS = {rerun.name: rerun for rerun in (RETRY_OPEN, FIND_CLOSEST)}


def suits(campaign: Campaign, rerun: Rerun) -> bool:
    """A proof about lighting has no objective."""
    return rerun.objective is None or isinstance(campaign.protocol.threat, Provable)


def cases_for(campaign: Campaign, rerun: Rerun) -> list[int]:
    dossiers = rows.dossiers_of(campaign, campaign.cases.filter(state__in=rerun.states))
    last_rows = (rows.row_of(campaign, dossier, rerun.objective) for dossier in dossiers)
    return [row.sample_number for row in last_rows if should_run(row, rerun.option)]


def usual_time_limit(campaign: Campaign, rerun: Rerun) -> float:
    limits = [
        campaign.protocol.search.time_limit,
        *(each.search.time_limit for each in campaign.amendments.all()),
    ]
    return min(max(limits) * (MORE_TIME if rerun is RETRY_OPEN else 1), LONGEST_TIME_LIMIT)


@transaction.atomic
def start(campaign: Campaign, rerun: Rerun, time_limit: float, by: User | None) -> Amendment | None:
    """None if the rerun would touch no case. Raises InputError if the campaign cannot have one."""
    campaign = amendments.lock_finished(campaign)
    if not campaign.provable:
        raise InputError("A rerun uses the verifier, which does not run in this campaign.")
    if not suits(campaign, rerun):
        raise InputError("The closest change can be found only for norm balls and blurs.")
    frozen = campaign.protocol.search
    changes = {"time_limit": time_limit, "objective": rerun.objective or frozen.objective}
    search = SearchSpec.model_validate(frozen.model_dump() | changes)
    jobs = [new_job(campaign, JobKind.SETTLE, [index]) for index in cases_for(campaign, rerun)]
    if not jobs:
        return None
    summary = f"{rerun.title}: {counted(len(jobs), 'case')}, up to {time_limit:g} s each."
    return amendments.amend(campaign, summary, search, jobs, by, rerun=rerun.option.value)
