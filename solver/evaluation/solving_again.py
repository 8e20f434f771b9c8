"""A second look at a case whose proof has no certificate."""

from collections.abc import Callable
from dataclasses import replace

from solver.budget import Budget, never
from solver.errors import InputError
from solver.evaluation.evaluation import Evaluation
from solver.evaluation.proving import Prover
from solver.evidence import Attempt, Case, Outcome
from solver.protocol import SearchSpec
from solver.questions import Objective, Tightening

CERTIFICATE_SHARE = 0.5
"""Of the time limit. HiGHS gets whatever the search for a certificate leaves."""
STILL_ATTESTED = {
    Outcome.PROVED: "Proved again, but with no certificate, so the verdict stays solver-attested.",
    Outcome.TIMEOUT: "The time ran out, so the earlier verdict stands and stays solver-attested.",
    Outcome.INCONCLUSIVE: "This settled nothing, so the earlier verdict stands and stays solver-attested.",
}


def solve_again(
    evaluation: Evaluation, case: Case, time_limit: float, cancelled: Callable[[], bool] = never
) -> Attempt:
    """First for a certificate, then as the protocol says. A witness contradicts the earlier proof."""
    prover, budget = evaluation.prover, Budget(time_limit, cancelled)
    if prover is None:
        raise InputError(" ".join(["The verifier does not run under this protocol.", *evaluation.notices]))
    search = evaluation.protocol.search.model_copy(
        update={"objective": Objective.FEASIBILITY, "time_limit": time_limit}
    )
    if isinstance(prover, Prover):
        return _explained(_certificate_first(prover, case, search, budget))
    return _explained(prover.solve(case, search, [], cancelled))


def _certificate_first(prover: Prover, case: Case, search: SearchSpec, budget: Budget) -> Attempt:
    """A point that the referee refused ends it too: no proof is believed once one has been seen."""
    plain = {"tightening": Tightening.LINEAR, "time_limit": CERTIFICATE_SHARE * budget.left}
    first = prover.solve(case, search.model_copy(update=plain), [], budget.cancelled, trusts_highs=False)
    if first.outcome is Outcome.PROVED or first.candidates or budget.spent:
        return first
    second = prover.solve(case, search.model_copy(update={"time_limit": budget.left}), [], budget.cancelled)
    return replace(second, seconds=budget.used)


def _explained(attempt: Attempt) -> Attempt:
    if attempt.certificate is not None or attempt.outcome not in STILL_ATTESTED:
        return attempt
    return replace(attempt, reason=f"{attempt.reason} {STILL_ATTESTED[attempt.outcome]}".strip())
