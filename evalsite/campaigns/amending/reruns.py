"""Solving some of a campaign's cases again."""

from dataclasses import dataclass

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet

from evalsite.campaigns.amending import amendments, rows
from evalsite.campaigns.jobs.chunks import new_job
from evalsite.campaigns.models import Amendment, Campaign, Case, JobKind
from evalsite.campaigns.words.wording import counted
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
    option: SolveRerunOption | None
    """The rule by which a batch would pick the cases. A batch has none for solver-attested ones."""
    states: tuple[State, ...]
    """The only states in which the option can pick a case, so that the others need not be read."""
    objective: Objective | None
    """None keeps the protocol's."""
    kind: JobKind = JobKind.SETTLE
    time_factor: int = 1
    description: str = ""


RETRY_OPEN = Rerun(
    "retry-open",
    "Retry open cases with more time",
    SolveRerunOption.RESOLVE_AMBIGUOUS_CASES,
    (State.UNBROKEN, State.ERROR),
    objective=None,
    time_factor=MORE_TIME,
)
FIND_CLOSEST = Rerun(
    "find-closest",
    "Find the closest change for broken cases",
    SolveRerunOption.REFINE_INSECURE_CASES,
    (State.BROKEN,),
    Objective.CLOSEST,
)
SOLVE_ATTESTED = Rerun(
    "solve-attested",
    "Solve solver-attested cases again",
    None,
    (State.CERTIFIED,),
    Objective.FEASIBILITY,
    JobKind.SOLVE_AGAIN,
    MORE_TIME,
    "Their proofs have no certificate. This looks for one that anyone can recheck, then asks HiGHS again.",
)
RERUNS = {rerun.name: rerun for rerun in (RETRY_OPEN, FIND_CLOSEST, SOLVE_ATTESTED)}


def suits(campaign: Campaign, rerun: Rerun) -> bool:
    """A proof about lighting has no objective."""
    return rerun.objective is not Objective.CLOSEST or isinstance(campaign.protocol.threat, Provable)


def eligible(campaign: Campaign, rerun: Rerun) -> QuerySet[Case]:
    """All that the rerun might pick. Counting them needs none of their evidence."""
    cases = campaign.cases.filter(state__in=rerun.states)
    return cases if rerun.option else cases.filter(solver_attested=True)


def cases_for(campaign: Campaign, rerun: Rerun, only: int | None = None) -> list[int]:
    cases = eligible(campaign, rerun)
    cases = cases if only is None else cases.filter(index=only)
    if rerun.option is None:
        return list(cases.values_list("index", flat=True))
    dossiers = rows.dossiers_of(campaign, cases)
    last_rows = (rows.row_of(campaign, dossier, rerun.objective) for dossier in dossiers)
    return [row.sample_number for row in last_rows if should_run(row, rerun.option)]


def usual_time_limit(campaign: Campaign, rerun: Rerun) -> float:
    """Attested cases can be solved one at a time, so their limits are left out: each would raise the next."""
    earlier = [
        each for each in campaign.amendments.all() if each.document.get("rerun") != SOLVE_ATTESTED.name
    ]
    limits = [campaign.protocol.search.time_limit, *(each.search.time_limit for each in earlier)]
    return min(max(limits) * rerun.time_factor, LONGEST_TIME_LIMIT)


@transaction.atomic
def start(
    campaign: Campaign, rerun: Rerun, time_limit: float, by: User | None, only: int | None = None
) -> Amendment | None:
    """None if the rerun would touch no case. Raises InputError if the campaign cannot have one."""
    campaign = amendments.lock_finished(campaign)
    if not campaign.provable:
        raise InputError("A rerun uses the verifier, which does not run in this campaign.")
    if not suits(campaign, rerun):
        raise InputError("The closest change can be found only for norm balls and blurs.")
    frozen = campaign.protocol.search
    changes = {"time_limit": time_limit, "objective": rerun.objective or frozen.objective}
    search = SearchSpec.model_validate(frozen.model_dump() | changes)
    jobs = [new_job(campaign, rerun.kind, [index]) for index in cases_for(campaign, rerun, only)]
    if not jobs:
        return None
    which = counted(len(jobs), "case") if only is None else f"case {only}"
    summary = f"{rerun.title}: {which}, up to {time_limit:g} s{' each' * (only is None)}."
    return amendments.amend(campaign, summary, search, jobs, by, rerun=str(rerun.option or rerun.name))
