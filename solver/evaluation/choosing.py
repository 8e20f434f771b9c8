"""For a random system: choose one of a case's candidates on the selection draws, and measure that one alone."""

from dataclasses import replace

from solver.evidence import Attempt, Candidate, Case, Outcome
from solver.generation.keeping import doubt, priority
from solver.referee import Referee
from solver.threats.provable import Provable


def measure_best(
    referee: Referee, case: Case, attempts: list[Attempt], measured: list[Candidate], *, always: bool = False
) -> list[Attempt]:
    """`measured` holds the case's earlier choices. Unless `always`, a new one must do better in selection."""
    offered = [each for attempt in attempts for each in attempt.candidates if each.feasible]
    if not offered:
        return attempts
    best = min(offered, key=lambda each: _rank(referee, each))
    if not always and any(_failures(earlier) >= _failures(best) for earlier in measured):
        return attempts
    judged = referee.measure(case, best, earlier=len(measured))
    return [_with_measured(attempt, best, judged) for attempt in attempts]


def _with_measured(attempt: Attempt, best: Candidate, judged: Candidate) -> Attempt:
    """Once one candidate is confirmed, dismissing it must not clear the others that failed in the search."""
    holds_it = any(each is best for each in attempt.candidates)
    attempt = replace(attempt, candidates=[judged if each is best else each for each in attempt.candidates])
    if not judged.is_witness:
        return attempt
    return replace(
        attempt,
        outcome=Outcome.WITNESS if holds_it else attempt.outcome,
        failing=max(attempt.suspects, int(holds_it)),
        valid_failing=int(holds_it and judged.verdict is not None and not doubt(judged.verdict)),
    )


def _rank(referee: Referee, candidate: Candidate) -> tuple[float, ...]:
    failures = _failures(candidate)
    failing = failures >= referee.failure.probability * referee.sampling.selection_draws
    return *priority(candidate.verdict, failing), -failures, -_tie_break(referee, candidate)


def _tie_break(referee: Referee, candidate: Candidate) -> float:
    """Of transforms or edits that failed on every draw, the mildest is the likeliest to have kept its label."""
    always_fails = _failures(candidate) == referee.sampling.selection_draws
    if always_fails and not isinstance(referee.threat, Provable):
        return -(candidate.distance or 0.0)
    return candidate.margin or 0.0


def _failures(candidate: Candidate) -> int:
    """Every candidate of a case meets the same selection draws, so the comparison is a paired one."""
    assert candidate.selection, "the referee gives each feasible candidate of a random system one"
    return candidate.selection.failures
