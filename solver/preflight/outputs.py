"""Whether the model's outputs are what the system takes them for."""

import numpy as np

from solver.models import OnnxModel
from solver.models.binary import Lone
from solver.models.opening import ONLY_SCORES
from solver.preflight.comparing import is_clearly_better
from solver.preflight.observation import Check, Observation
from solver.preflight.trial import Trial
from solver.system.assembly import are_probabilities
from solver.system.detectors.second_model import SecondModel

CHECK = Check("outputs", "Logits or probabilities", "system.outputs")


def observe(trial: Trial) -> Observation:
    system, seen = trial.system, are_probabilities(trial.few_outputs)
    if isinstance(system.model, OnnxModel) and (fault := _misread(trial, system.model)):
        return fault
    if isinstance(system.model, OnnxModel) and system.model.lone:
        seen = system.model.lone is Lone.PROBABILITY  # a linear output that is cut at 0.5 may leave 0..1
    if seen and not system.gives_probabilities:
        return CHECK.warning(
            "The outputs are never negative and sum to 1, but are taken for logits. A second softmax would "
            'flatten confidences and weaken attacks. Set outputs = "probabilities".'
        )
    if system.gives_probabilities and not seen:
        changes_answers = system.guard or system.aggregation
        return (CHECK.blocking if changes_answers else CHECK.warning)(
            "The outputs are declared to be probabilities, but are negative or do not sum to 1. "
            'Set outputs = "logits".'
        )
    if _detector_gives_probabilities(trial):
        message = "The detector's outputs look like probabilities, but are taken for logits."
        return CHECK.warning(f'{message} Set its outputs = "scores".', "system.reject.outputs")
    if isinstance(system.model, OnnxModel) and system.model.lone:
        return CHECK.ok(system.model.lone.describe())
    if seen:
        return CHECK.ok("The outputs are probabilities, so attacks follow their logarithms.")
    return CHECK.ok("The outputs are logits.")


def _misread(trial: Trial, model: OnnxModel) -> Observation | None:
    fed = trial.staged[-1]
    if model.signature.label_name:
        trial.meter.add(forward=2 * len(fed))
    if strays := model.strays_from_scores(fed):
        facts = f"On {strays} of {len(fed)} clean cases, the model's own label does not follow its scores."
        return CHECK.blocking(f"{facts} {ONLY_SCORES}", "system.model")
    if not model.lone or model.ends_in_sigmoid:
        return None
    return _misread_lone(trial, model.lone, trial.model_outputs(fed)[:, 1])


def _misread_lone(trial: Trial, lone: Lone, values: np.ndarray) -> Observation | None:
    """The two readings have different thresholds, so the wrong one changes answers."""
    is_within, is_declared = ((values >= 0) & (values <= 1)).all(), trial.protocol.system.outputs is not None
    as_logit, as_probability = ((values > threshold) == trial.labels for threshold in (0, 0.5))
    if lone is Lone.LOGIT and (is_within or is_clearly_better(as_probability, as_logit)):
        sign = "always lies between 0 and 1" if is_within else "gives far more right answers when cut at 0.5"
        return (CHECK.warning if is_declared else CHECK.blocking)(
            f'The one output is taken for a logit, but {sign}. Set outputs = "probabilities" if the answer is '
            'class 1 above 0.5, or "logits" if it is so above 0.'
        )
    if lone is Lone.PROBABILITY and not is_within and is_clearly_better(as_logit, as_probability):
        return CHECK.blocking(
            "The one output is declared to be a probability, but leaves 0..1, and gives far more right answers "
            'as a logit. Set outputs = "logits".'
        )
    return None


def _detector_gives_probabilities(trial: Trial) -> bool:
    guard = trial.system.guard
    if not (guard and guard.model and isinstance(guard.detector, SecondModel)):
        return False
    scores = guard.model.outputs(trial.images)
    fits = are_probabilities(scores) if scores.shape[1] > 1 else ((scores >= 0) & (scores <= 1)).all()
    return guard.detector.outputs == "logits" and bool(fits)
