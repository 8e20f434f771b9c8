"""A case as a row of a batch, so that campaigns and batches are scheduled by the same rules."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from django.db.models import QuerySet

from evalsite.campaigns.deriving.dossier import Dossier
from evalsite.campaigns.models import Campaign, Candidate, Case
from evalsite.campaigns.states.dossiers import gather
from solver.batch.rows import Row
from solver.evidence import Outcome
from solver.questions import Objective, SolveStatus
from solver.states import State

CASES_AT_ONCE = 500
OTHER_ERROR = "OTHER_ERROR"
"""MathOptInterface's status for an end that has no better name."""


def dossiers_of(campaign: Campaign, cases: QuerySet[Case]) -> Iterator[Dossier]:
    """Those with a clean run: of the others, nothing can be asked."""
    remaining = cases.exclude(clean_outcome="").iterator()
    while some := list(islice(remaining, CASES_AT_ONCE)):
        yield from gather(campaign, some)


def best_witness(dossier: Dossier) -> Candidate | None:
    """Valid or not: a batch knows nothing of judgments."""
    return dossier.witnesses[0].candidate if dossier.witnesses else None


def row_of(campaign: Campaign, dossier: Dossier, objective: Objective | None = None) -> Row:
    """What all the case's evidence says about `objective`; by default, about the one that its witness serves."""
    case, protocol = dossier.case, campaign.protocol
    row = Row(
        case.index,
        predicted_index=case.prediction,
        target_indexes=tuple(protocol.failure.rivals(case.label, len(case.outputs))),
        solve_time=sum(attempt.seconds for attempt in dossier.attempts if attempt.status),
        total_time=sum(attempt.seconds for attempt in dossier.attempts),
        tightening_approach=protocol.search.tightening.value,
    )
    if case.clean_fails:
        row = replace(row, objective_value=0.0, objective_bound=0.0, tightening_approach="NA")
        return _flagged(_ended(row, SolveStatus.OPTIMAL, Objective.CLOSEST), True, math.nan)
    objective = objective or (
        Objective.CLOSEST if dossier.solves(Objective.CLOSEST) else protocol.search.objective
    )
    witness = best_witness(dossier)
    if witness is None:
        return _flagged(_ended(row, _status_without_witness(dossier), objective), False, math.nan)
    return _flagged(_with_witness(row, dossier, witness, objective), True, witness.margin)


def _with_witness(row: Row, dossier: Dossier, witness: Candidate, objective: Objective) -> Row:
    solves = dossier.solves(objective)
    if dossier.case.state == State.CONFLICT:
        return _ended(row, OTHER_ERROR, objective)
    if objective is Objective.FEASIBILITY or not solves:
        return _ended(replace(row, objective_value=0.0), SolveStatus.OPTIMAL, Objective.FEASIBILITY)
    best = next((solve for solve in solves if solve.status == SolveStatus.OPTIMAL), solves[-1])
    value = witness.distance if objective is Objective.CLOSEST else witness.margin
    return _ended(
        replace(row, objective_value=value, objective_bound=best.objective_bound), best.status, objective
    )


def _status_without_witness(dossier: Dossier) -> str:
    if dossier.ending_in(Outcome.PROVED):
        return SolveStatus.INFEASIBLE
    if dossier.tally.errored:
        return OTHER_ERROR
    statuses = [attempt.status for attempt in dossier.attempts if attempt.status]
    return statuses[-1] if statuses else SolveStatus.OPTIMIZE_NOT_CALLED


def _ended(row: Row, status: str, objective: Objective) -> Row:
    return replace(row, solve_status=str(status), adversarial_example_objective=objective.value)


def _flagged(row: Row, verified: bool, margin: float | None) -> Row:
    """Rejected candidates stay in the campaign; a row has a witness that passed every check, or none."""
    return replace(
        row,
        witness_available=verified,
        witness_target_verified=verified,
        witness_perturbation_verified=verified,
        witness_verified=verified,
        witness_margin=margin,
    )
