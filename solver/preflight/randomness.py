"""Whether anything is random besides the declared stages' draws."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from solver.preflight.comparing import ROUNDING, difference
from solver.preflight.observation import Check, Observation
from solver.preflight.trial import FEW, Trial
from solver.system.pipeline import apply_stage

CHECK = Check("randomness", "Undeclared randomness", "system.model")
MODEL_FIX = "If dropout is left on, export it in evaluation mode. If it adds noise, make that a noise stage."
STAGE_FIX = "Make it a RandomStage that draws only from the stream that it is given."
RULE_FIX = "Remove the randomness from its code, or export its model in evaluation mode."


def observe(trial: Trial) -> Observation:
    for part, place, fix, gap in _repeats(trial):
        if gap > ROUNDING:
            facts = f"{part} gives different values for the same input, so no witness could be rechecked."
            return CHECK.blocking(f"{facts} {fix}", place)
        if gap:
            facts = f"{part} rounds differently from run to run, so a narrow witness may fail its recheck."
            return CHECK.warning(f"{facts} Make it use deterministic operations.", place)
    if trial.system.is_random:
        return CHECK.ok("Given the same draws, the system repeats its answers exactly.")
    return CHECK.ok("The system repeats its answers exactly.")


def _repeats(trial: Trial) -> Iterator[tuple[str, str, str, float]]:
    """Each part, with its key, its fix, and how far a second run is from the first."""
    again = trial.draw()
    for position, stage in enumerate(trial.system.stages):
        values = apply_stage(stage, trial.staged[position], again.get(position))
        gap = difference(values, trial.staged[position + 1])
        yield f"The {stage.kind} stage", f"system.stages.{position}", STAGE_FIX, gap
    outputs = trial.model_outputs(trial.staged[-1][:FEW])
    yield "The model", "system.model", MODEL_FIX, difference(outputs, trial.few_outputs)
    if trial.system.guard:
        gap = difference(suspicions(trial, slice(FEW)), suspicions(trial, slice(FEW)))
        yield "The rejection rule", "system.reject", RULE_FIX, gap


def suspicions(trial: Trial, rows: slice) -> np.ndarray:
    system = replace(trial.system, aggregation=None)
    suspicion = system.respond(trial.images[rows], trial.streams()[rows], trial.meter).suspicion
    assert suspicion is not None, "the system has a rejection rule"
    return suspicion
