"""A case's state, and all else that is noted on it, from its dossier."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from evalsite.campaigns.deriving import reading_order, verdicts
from evalsite.campaigns.deriving.dossier import Dossier
from solver.evidence import Outcome
from solver.questions import Objective
from solver.states import State, Validity, derive_state
from solver.validity.spec import Oracle

if TYPE_CHECKING:
    from evalsite.campaigns.models import Attempt, Campaign, Candidate


def derive(campaign: Campaign, dossier: Dossier, amended: bool) -> None:
    """Set the derived fields of the dossier's case. `amended` matters only to a case that is not finished."""
    _note_state(dossier, amended)
    _note_validity(campaign, dossier)


def _chosen(dossier: Dossier) -> Candidate | None:
    """The last one measured on a random system, passing over any that was judged invalid if there is another."""
    measured = [rated for rated in dossier.stored if rated.candidate.measurement]
    standing = [rated for rated in measured if rated.validity is not Validity.INVALID] or measured
    return standing[-1].candidate if standing else None


def _note_state(dossier: Dossier, amended: bool) -> None:
    case, state = dossier.case, dossier.state
    standing = dossier.judged(Validity.VALID) or dossier.judged(Validity.UNCERTAIN, Validity.UNJUDGED)
    case.state = state.value
    # Only a finished campaign can be amended, so the frozen part is finished even while an amendment runs.
    case.frozen_state = derive_state(
        replace(dossier.as_frozen().tally, finished=case.finished or amended)
    ).value
    floors = [solve.objective_bound for solve in dossier.solves(Objective.CLOSEST)]
    case.distance_floor = max((floor for floor in floors if floor is not None), default=None)
    case.witness = standing[0] if standing else None
    case.chosen = _chosen(dossier)
    case.basis = _basis(dossier, state)
    case.solver_attested = dossier.proof is not None and dossier.proof.solver_attested


def _note_validity(campaign: Campaign, dossier: Dossier) -> None:
    """A rule has judged the unsaved failures too, and an assumption covers them. Readers never saw them."""
    case, unread = dossier.case, dossier.tally.unsaved * (campaign.protocol.oracle is Oracle.HUMAN)
    case.failing_unjudged = len(dossier.judged(Validity.UNJUDGED)) + unread
    case.awaits = reading_order.awaited(campaign, dossier)
    case.outcome = str(verdicts.original_outcome(case, dossier.testimony) or "")
    case.read_as = verdicts.read_as(dossier.original, case.label)
    case.readers_label = dossier.original.label if dossier.original else None


def _basis(dossier: Dossier, state: State) -> str:
    match state:
        case State.CLEAN_FAILURE:
            return "clean run"
        case State.CERTIFIED if dossier.proof:
            return dossier.proof.method
        case State.BROKEN | State.CONTESTED:
            return _finder(dossier).method
        case State.CONFLICT:
            return "a proof and a witness disagree"
        case State.ERROR if dossier.fault:
            return dossier.fault.reason
        case State.UNBROKEN if dossier.tally.failing:
            return "every failure was judged invalid"
        case State.UNBROKEN:
            return "time ran out" if dossier.ending_in(Outcome.TIMEOUT) else "no failure found"
    return ""


def _finder(dossier: Dossier) -> Attempt:
    """The one that stored the standing witness, or else the first that counted a failure."""
    if witness := dossier.case.witness:
        return next(attempt for attempt in dossier.attempts if attempt.pk == witness.attempt_id)
    return next(attempt for attempt in dossier.attempts if attempt.failing)
