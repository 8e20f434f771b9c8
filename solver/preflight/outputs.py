"""Whether the model's outputs are what the system takes them for."""

from solver.preflight.observation import Check, Observation
from solver.preflight.trial import Trial
from solver.system.assembly import are_probabilities
from solver.system.detectors.second_model import SecondModel

CHECK = Check("outputs", "Logits or probabilities", "system.outputs")


def observe(trial: Trial) -> Observation:
    system, seen = trial.system, are_probabilities(trial.few_outputs)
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
    if seen:
        return CHECK.ok("The outputs are probabilities, so attacks follow their logarithms.")
    return CHECK.ok("The outputs are logits.")


def _detector_gives_probabilities(trial: Trial) -> bool:
    guard = trial.system.guard
    if not (guard and guard.model and isinstance(guard.detector, SecondModel)):
        return False
    scores = guard.model.outputs(trial.images)
    fits = are_probabilities(scores) if scores.shape[1] > 1 else ((scores >= 0) & (scores <= 1)).all()
    return guard.detector.outputs == "logits" and bool(fits)
