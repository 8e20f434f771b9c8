"""How many clean inputs the rejection rule turns away."""

import math

from solver.preflight.observation import Check, Observation
from solver.preflight.trial import MOST_DRAWS, Trial

CHECK = Check("rejection", "Clean rejection rate", "system.reject")
TOLERABLE = 0.2


def observe(trial: Trial) -> Observation:
    guard, rejected = trial.system.guard, trial.response.rejected
    if guard is None:
        return CHECK.ok("The system has no rejection rule.")
    if guard.limit == math.inf:
        return CHECK.ok("The rule's threshold is set from the development cases at launch.")
    facts = (
        f"An input is rejected when {guard.detector.describe_limit(guard.limit)}, which happens on "
        f"{rejected.sum()} of {len(rejected)} clean cases ({rejected.mean():.1%}){_caveat(trial)}."
    )
    if rejected.mean() <= TOLERABLE + (guard.detector.false_alarm_rate or 0):
        return CHECK.ok(facts)
    return CHECK.warning(
        f"{facts} A rejected case never counts as correct. Check the threshold's scale and direction, or give "
        "a false_alarm_rate."
    )


def _caveat(trial: Trial) -> str:
    declared = trial.protocol.system.aggregate
    return f", with only {MOST_DRAWS} draws for each" if declared and declared.draws > MOST_DRAWS else ""
