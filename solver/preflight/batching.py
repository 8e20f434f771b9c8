"""Whether one input's answer depends on the others that it is run with."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from solver.models import Batchable
from solver.preflight import randomness
from solver.preflight.comparing import ROUNDING, difference
from solver.preflight.observation import Check, Observation
from solver.preflight.trial import FEW, Trial
from solver.system.pipeline import apply_stage

CHECK = Check("batch", "Dependence on the batch", "system.model")
KERNEL_ROUNDING = 1e-2
"""Batched kernels sum in another order. A model that mixes its examples differs by far more."""


def observe(trial: Trial) -> Observation:
    for part, place, gap in _gaps(trial):
        if gap and randomness.observe(trial).level == "blocking":
            return CHECK.warning("This cannot be told until the undeclared randomness is removed.", place)
        if gap > ROUNDING:
            facts = (
                f"{part} treats an input differently alone and in a batch, so no witness could be rechecked."
            )
            return CHECK.blocking(
                f"{facts} Take its statistics from each image, or fix them in advance.", place
            )
        if gap:
            facts = (
                f"{part} rounds differently alone and in a batch, so a narrow witness may fail its recheck."
            )
            return CHECK.warning(f"{facts} Make it work on one image at a time.", place)
    if _mixes_examples(trial):
        return CHECK.warning(
            "The model's outputs change when it is given several inputs at once, as with batch normalisation "
            "in training mode. Here each input runs alone, so the results hold only for a service that does "
            "the same. Export it in evaluation mode."
        )
    return CHECK.ok("An input gets the same answer alone and in a batch.")


def _gaps(trial: Trial) -> Iterator[tuple[str, str, float]]:
    """Each part, with its key, and how far its results alone are from those in a batch."""
    for position, stage in enumerate(trial.system.stages):
        alone = _one_by_one(trial, partial(_stage_outputs, trial, position))
        gap = difference(alone, trial.staged[position + 1][:FEW])
        yield f"The {stage.kind} stage", f"system.stages.{position}", gap
    alone = _one_by_one(trial, lambda rows: trial.model_outputs(trial.staged[-1][rows]))
    yield "The model", "system.model", difference(alone, trial.few_outputs)
    if trial.system.guard:
        alone = _one_by_one(trial, lambda rows: randomness.suspicions(trial, rows))
        yield (
            "The rejection rule",
            "system.reject",
            difference(alone, randomness.suspicions(trial, slice(FEW))),
        )


def _one_by_one(trial: Trial, run: Callable[[slice], np.ndarray]) -> np.ndarray:
    return np.concatenate([run(slice(row, row + 1)) for row in range(min(FEW, len(trial.images)))])


def _stage_outputs(trial: Trial, position: int, rows: slice) -> np.ndarray:
    drawn = trial.drawn[position][rows] if position in trial.drawn else None
    return apply_stage(trial.system.stages[position], trial.staged[position][rows], drawn)


def _mixes_examples(trial: Trial) -> bool:
    model, fed = trial.system.model, trial.staged[-1][:FEW]
    together = model.outputs_together(fed) if isinstance(model, Batchable) else None
    if together is None:
        return False
    trial.meter.add(forward=len(fed))
    return difference(together, trial.few_outputs) > KERNEL_ROUNDING
