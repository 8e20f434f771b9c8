"""Whether the data numbers its classes in another order than the model does."""

import numpy as np

from solver.preflight.comparing import is_clearly_better
from solver.preflight.observation import Check, Observation
from solver.preflight.trial import Trial

CHECK = Check("label_map", "Label map", "data.labels")
MOST_NAMED = 20


def observe(trial: Trial) -> Observation:
    trial = trial.widened
    moved = better_map(trial)
    if not moved:
        return CHECK.ok("No other order of the classes fits the model's answers clearly better.")
    predictions = trial.response.predictions
    before, after = (
        (predictions == labels).mean() for labels in (trial.labels, _mapped(trial.labels, moved))
    )
    named = [f"{label} as {output}" for label, output in list(moved.items())[:MOST_NAMED]]
    return CHECK.warning(
        f"Accuracy is {before:.0%}, but would be {after:.0%} if the data's labels were read as the model's "
        f"classes like this: {', '.join(named)}{', and more' if len(moved) > MOST_NAMED else ''}. "
        "Renumber the labels in the order of the model's outputs."
    )


def better_map(trial: Trial) -> dict[int, int]:
    """The labels that should move, each to its class. Empty unless the map holds on cases it was not fitted to."""
    labels, predictions = trial.labels, trial.response.predictions
    half = np.random.default_rng(0).permutation(len(labels)) % 2 == 0
    expected = labels.copy()
    for fitted in (half, ~half):
        expected[~fitted] = _mapped(labels[~fitted], _best_assignment(labels[fitted], predictions[fitted]))
    moved = _best_assignment(labels, predictions)
    # A model that always gives one answer would otherwise match the commonest label.
    return (
        moved if len(moved) > 1 and is_clearly_better(predictions == expected, predictions == labels) else {}
    )


def _best_assignment(labels: np.ndarray, predictions: np.ndarray) -> dict[int, int]:
    from scipy.optimize import linear_sum_assignment  # slow to import

    classes, positions = np.unique(np.concatenate([labels, predictions]), return_inverse=True)
    confusion = np.zeros((len(classes), len(classes)))
    np.add.at(confusion, tuple(positions.reshape(2, -1)), 1)
    stay_on_ties = np.eye(len(classes)) / (len(classes) + 1)
    return {
        int(classes[row]): int(classes[column])
        for row, column in zip(*linear_sum_assignment(confusion + stay_on_ties, maximize=True), strict=True)
        if row != column and confusion[row, column] > max(confusion[row, row], confusion[row].sum() / 3)
    }


def _mapped(labels: np.ndarray, moved: dict[int, int]) -> np.ndarray:
    return np.array([moved.get(label, label) for label in labels.tolist()], dtype=np.int64)
