"""What a protocol leaves to be worked out from the system and the data. It is frozen along with the protocol."""

from typing import Literal

import numpy as np

from solver.attacks.planning import AttackPlan, plan_attacks
from solver.datasets import Dataset
from solver.models import Model
from solver.protocol import Protocol
from solver.records import Record
from solver.selection import development_cases
from solver.streams import Purpose, stream_for
from solver.system import System
from solver.system.assembly import assemble, calibrated_limit, looks_like_probabilities

EXAMPLES_TO_TELL_OUTPUTS = 8
CALIBRATION_CHUNK = 256


class Particulars(Record):
    format: Literal[1] = 1
    cases: int = 1
    """How many cases share the campaign's confidence."""
    gives_probabilities: bool = False
    limit: float | None = None
    """The calibrated limit of the rejection rule's suspicion."""
    plan: AttackPlan = AttackPlan()
    in_effect: AttackPlan = AttackPlan()
    """The attacks that really run, given the methods, the verifier and the twin. `Evaluation` fills it in."""

    def system(self, protocol: Protocol, model: Model, second_model: Model | None = None) -> System:
        return assemble(
            protocol.system,
            model,
            second_model,
            gives_probabilities=self.gives_probabilities,
            limit=self.limit,
        )


def work_out(
    protocol: Protocol, model: Model, second_model: Model | None, dataset: Dataset, indexes: list[int]
) -> Particulars:
    found = calibrate(protocol, model, second_model, dataset, indexes)
    return found.model_copy(
        update={"plan": plan_attacks(protocol, found.system(protocol, model, second_model))}
    )


def calibrate(
    protocol: Protocol, model: Model, second_model: Model | None, dataset: Dataset, indexes: list[int]
) -> Particulars:
    """All that the system itself needs, with no attacks planned."""
    spec = protocol.system
    probabilities = spec.outputs == "probabilities"
    if spec.outputs is None:
        examples = dataset.cases(indexes[:EXAMPLES_TO_TELL_OUTPUTS])
        probabilities = looks_like_probabilities(assemble(spec, model), examples)
    system = assemble(spec, model, second_model, gives_probabilities=probabilities)
    limit = None
    if spec.reject and spec.reject.false_alarm_rate is not None:
        limit = calibrated_limit(_suspicions(protocol, system, dataset), spec.reject.false_alarm_rate)
    return Particulars(cases=len(indexes), gives_probabilities=probabilities, limit=limit)


def _suspicions(protocol: Protocol, system: System, dataset: Dataset) -> np.ndarray:
    indexes, parts = development_cases(protocol.data.development, len(dataset)), []
    for start in range(0, len(indexes), CALIBRATION_CHUNK):
        chunk = indexes[start : start + CALIBRATION_CHUNK]
        streams = [stream_for(protocol.seed, index, Purpose.CALIBRATION) for index in chunk]
        suspicion = system.respond(dataset.images(chunk), streams).suspicion
        assert suspicion is not None, "the system has a rejection rule"
        parts.append(suspicion)
    return np.concatenate(parts)
