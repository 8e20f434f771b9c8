"""Building the real system from its declaration, and the two things that are read from examples."""

import math

import numpy as np

from solver.errors import InputError
from solver.evidence import Case
from solver.models import Model, OnnxModel
from solver.streams import Purpose, stream_for
from solver.system.pipeline import Guard, System
from solver.system.spec import SystemSpec

SUM_TOLERANCE = 1e-3


def assemble(
    spec: SystemSpec,
    model: Model,
    second_model: Model | None = None,
    *,
    gives_probabilities: bool | None = None,
    limit: float | None = None,
) -> System:
    """A rejection rule that awaits calibration rejects nothing until it is given its `limit`."""
    if isinstance(model, OnnxModel):
        model = model.read_as(spec.outputs)
    if isinstance(second_model, OnnxModel):
        second_model = second_model.raw()  # the rule compares a lone output with a threshold of its own
    guard = None
    if spec.reject:
        limit = spec.reject.limit() if limit is None else limit
        guard = Guard(spec.reject, math.inf if limit is None else limit, second_model)
    if gives_probabilities is None:
        gives_probabilities = spec.outputs == "probabilities"
    return System(model, spec.stages, guard, spec.aggregate, gives_probabilities)


def looks_like_probabilities(system: System, cases: list[Case]) -> bool:
    streams = [stream_for(0, case.index, Purpose.CALIBRATION) for case in cases]
    bare = System(system.model, system.stages)
    return are_probabilities(bare.respond(np.stack([case.original for case in cases]), streams).outputs)


def are_probabilities(outputs: np.ndarray) -> bool:
    """Rows that are not finite say nothing either way."""
    rows = outputs[np.isfinite(outputs).all(axis=1)]
    return bool(len(rows) and (rows >= 0).all() and (np.abs(rows.sum(axis=1) - 1) < SUM_TOLERANCE).all())


def calibrated_limit(suspicions: np.ndarray, false_alarm_rate: float) -> float:
    """The least limit that no more than this share of the scores exceed."""
    if not np.isfinite(suspicions).all():
        raise InputError("The rule's score is NaN or infinite on a development case.", "system.reject")
    allowed = min(math.floor(round(false_alarm_rate * len(suspicions), 9)), len(suspicions) - 1)
    return float(np.sort(suspicions)[::-1][allowed])
