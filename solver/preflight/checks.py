from solver.cost import Meter
from solver.datasets import Dataset
from solver.preflight import (
    accuracy,
    batching,
    label_map,
    outputs,
    production,
    randomness,
    ranges,
    rejection,
    truncation,
)
from solver.preflight.observation import Observation
from solver.preflight.production_file import read_production
from solver.preflight.trial import Trial, trial_of
from solver.protocol import Protocol
from solver.system import System

LATER_CHECKS = (accuracy, outputs, randomness, batching, label_map, rejection, production)


def preflight(
    protocol: Protocol,
    system: System,
    dataset: Dataset,
    indexes: list[int],
    production_outputs: bytes | None = None,
    meter: Meter | None = None,
) -> list[Observation]:
    """One observation for each check, always in the same order. `meter` is charged for the model's passes.

    The system must fit the data. Only a sample is run: of the development cases, or else of `indexes`.
    """
    recorded = None
    if production_outputs is not None:
        names = protocol.data.classes or system.model.class_names
        recorded = read_production(production_outputs, len(dataset), system.model.class_count, names)
    return _observe(trial_of(protocol, system, dataset, indexes, recorded, meter or Meter()))


def _observe(trial: Trial) -> list[Observation]:
    first = (truncation if trial.dataset.is_text else ranges).observe(trial)
    if first.level == "blocking":
        skipped = "Not checked, because the system gives no usable answers."
        return [first, *(check.CHECK.warning(skipped) for check in LATER_CHECKS)]
    return [first, *(check.observe(trial) for check in LATER_CHECKS)]
