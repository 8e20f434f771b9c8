"""For a random system: choose one of a case's candidates on the selection draws, and measure that one alone."""

from dataclasses import replace

from solver.evidence import Attempt, Candidate, Case, Outcome
from solver.referee import Referee


def measure_best(
    referee: Referee, case: Case, attempts: list[Attempt], measured: list[Candidate]
) -> list[Attempt]:
    """`measured` holds the case's earlier choices. A new one is measured only if it does better in selection."""
    offered = [(attempt, each) for attempt in attempts for each in attempt.candidates if each.feasible]
    if not offered:
        return attempts
    attempt, best = max(offered, key=lambda pair: (_failures(pair[1]), pair[1].margin or 0.0))
    if any(_failures(earlier) >= _failures(best) for earlier in measured):
        return attempts
    judged = referee.measure(case, best, earlier=len(measured))
    updated = replace(
        attempt,
        candidates=[judged if each is best else each for each in attempt.candidates],
        outcome=Outcome.WITNESS if judged.is_witness else attempt.outcome,
        failing=attempt.failing + judged.is_witness,
    )
    return [updated if each is attempt else each for each in attempts]


def _failures(candidate: Candidate) -> int:
    """Every candidate of a case meets the same selection draws, so the comparison is a paired one."""
    assert candidate.selection, "the referee gives each feasible candidate of a random system one"
    return candidate.selection.failures
