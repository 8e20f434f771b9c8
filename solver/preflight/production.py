"""Whether the system answers as the deployed service did."""

from dataclasses import replace

import numpy as np
from scipy.special import log_softmax, softmax

from solver.preflight.comparing import is_clearly_better
from solver.preflight.observation import Check, Observation
from solver.preflight.production_file import PLACE, REJECTED, Production
from solver.preflight.trial import Trial, sample
from solver.selection import development_cases
from solver.system import Response

CHECK = Check("production", "Agreement with production", PLACE)
TOLERANCE = 0.01
"""Of the largest score, or of 1. It allows for other hardware, and for a table with two decimals."""
FIX = "Compare the model's version, the stages and their order, and the order of the rows."


def observe(trial: Trial) -> Observation:
    if trial.production is None:
        return CHECK.ok("No file of production outputs was given, so nothing was compared.")
    trial = _on_recorded_cases(trial, trial.production)
    assert trial.production is not None
    recorded = trial.production.of(trial.indexes)
    agrees = _answers(trial.response, recorded) == recorded.answers
    facts = f"The system gives production's answer on {agrees.sum()} of {len(agrees)} cases."
    if trial.system.is_random:
        return _compare_random(trial, recorded, agrees, facts)
    if not (agrees | _nearly_tied(recorded)).all():
        first = trial.indexes[int((agrees | _nearly_tied(recorded)).argmin())]
        return CHECK.warning(f"{facts} Case {first} is the first to differ. {FIX}")
    if recorded.scores is not None and (gap := _gap(trial.response.outputs, recorded.scores)) > TOLERANCE:
        return CHECK.warning(f"{facts} But the scores differ, by up to {gap:.0%} of their range. {FIX}")
    return CHECK.ok(facts if recorded.scores is None else f"{facts} The scores agree too.")


def _on_recorded_cases(trial: Trial, production: Production) -> Trial:
    if np.isin(trial.indexes, production.cases).all():
        return trial
    development = development_cases(trial.protocol.data.development, len(trial.dataset))
    pool = np.intersect1d(development, production.cases).tolist() or production.cases.tolist()
    return replace(trial, indexes=sample(pool, trial.system, trial.dataset))


def _answers(response: Response, recorded: Production) -> np.ndarray:
    """A file that never says "rejected" is taken to record the class before the rule is applied."""
    return np.where(response.rejected & recorded.marks_rejections, REJECTED, response.predictions)


def _compare_random(trial: Trial, recorded: Production, agrees: np.ndarray, facts: str) -> Observation:
    repeats = _answers(trial.response, recorded) == _answers(trial.answers(trial.system, "again"), recorded)
    facts += f" Being random, it gives its own answer again on {repeats.sum()}."
    return CHECK.warning(f"{facts} {FIX}") if is_clearly_better(repeats, agrees) else CHECK.ok(facts)


def _nearly_tied(recorded: Production) -> np.ndarray:
    """Rounding may swap these answers. Their scores are still compared."""
    if recorded.scores is None:
        return np.zeros(len(recorded.cases), dtype=bool)
    second, first = np.sort(recorded.scores, axis=1)[:, -2:].T
    return (first - second <= TOLERANCE) & (recorded.answers != REJECTED)


def _gap(ours: np.ndarray, theirs: np.ndarray) -> float:
    """Either side may have been through a softmax that the other has not."""
    pairs = [
        (ours, theirs),
        (softmax(ours, 1), theirs),
        (log_softmax(ours, 1), theirs),
        (ours, softmax(theirs, 1)),
    ]
    return min(float(np.abs(one - other).max() / max(1, np.abs(other).max())) for one, other in pairs)
