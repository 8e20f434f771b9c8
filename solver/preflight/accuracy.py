"""Low clean accuracy, and the change of normalisation that would cure it."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from solver.preflight.comparing import is_clearly_better
from solver.preflight.label_map import better_map
from solver.preflight.observation import Check, Observation
from solver.preflight.trial import Trial
from solver.system import Stage
from solver.system.stages.normalize import Normalize

CHECK = Check("accuracy", "Clean accuracy", "system.stages")
# Shares of the way from chance to perfect.
NEAR_CHANCE, DOUBTFUL = 0.15, 0.6
FEWEST_TO_JUDGE = 10
FEWEST_TO_CURE = 10
"""Putting fewer wrong answers right could be luck."""


def observe(trial: Trial) -> Observation:
    trial = trial.widened
    right = trial.response.predictions == trial.labels
    chance = 1 / trial.system.model.class_count
    skill = (right.mean() - chance) / (1 - chance)
    facts = (
        f"The system gives the label on {right.sum()} of {len(right)} clean examples ({right.mean():.0%})."
    )
    if len(right) < FEWEST_TO_JUDGE or (skill >= DOUBTFUL and (~right).sum() < FEWEST_TO_CURE):
        return CHECK.ok(facts)
    if skill < DOUBTFUL and better_map(trial):
        return CHECK.warning(
            f"{facts} The classes seem to be in another order: see the label map.", "data.labels"
        )
    if not trial.dataset.is_text and (cure := _cure(trial, right)):
        return CHECK.warning(f"{facts} {cure}")
    if not trial.dataset.is_text and (cure := _other_order(trial, right)):
        return CHECK.warning(f"{facts} {cure}", "system.model")
    if skill >= NEAR_CHANCE:
        return CHECK.ok(facts)
    if trial.dataset.is_text:
        fix = "Check that the model was trained for this task, and that the right columns were read."
        return CHECK.warning(f"{facts} Guessing would get {chance:.1%}. {fix}", "data.inputs")
    return CHECK.warning(
        f"{facts} Guessing would get {chance:.1%}. Check that the normalisation is the one used in training, "
        "that it is applied once, and that the labels belong to these images."
    )


def _cure(trial: Trial, right: np.ndarray) -> str:
    tried = []
    for advice, stages in _other_normalisations(trial):
        answers = trial.answers(replace(trial.system, stages=stages, guard=None))
        tried.append((answers.predictions == trial.labels, advice))
    cured, advice = max(tried, key=lambda pair: pair[0].sum())
    return advice.format(f"{cured.mean():.0%}") if is_clearly_better(cured, right) else ""


def _other_order(trial: Trial, right: np.ndarray) -> str:
    """A flat input does not say in which order a colour image was flattened."""
    fed = trial.staged[-1]
    if fed.shape[1] == 1 or fed[0].size not in trial.system.model.input_shape:
        return ""
    cured = trial.model_outputs(fed.transpose(0, 2, 3, 1).reshape(fed.shape)).argmax(axis=1) == trial.labels
    return is_clearly_better(cured, right) * (
        f"Its flat input gets one channel after another, but pixel after pixel it gets {cured.mean():.0%}. Export "
        "it with an input of height x width x channels, which it then flattens."
    )


def _other_normalisations(trial: Trial) -> Iterator[tuple[str, tuple[Stage, ...]]]:
    bare = tuple(stage for stage in trial.system.stages if not isinstance(stage, Normalize))
    if bare != trial.system.stages:
        yield (
            "With no normalize stage it gets {}, so the model may normalise by itself. Remove the stage.",
            bare,
        )
    grey_or_colour = trial.staged[-1].shape[1] == trial.images.shape[1]
    axes = (0, 2, 3) if grey_or_colour else (0, 1, 2, 3)
    mean, std = (
        np.atleast_1d(values).tolist() for values in (trial.images.mean(axes), trial.images.std(axes))
    )
    yield (
        "Normalised by the data's own mean and standard deviation it gets {}. Use one normalize stage, with "
        "the values used in training.",
        (*bare, Normalize(mean=tuple(mean), std=tuple(max(value, 1e-3) for value in std))),
    )
    yield (
        "On the 0..255 scale it gets {}. Use one normalize stage, with mean 0 and std 0.00392157.",
        (*bare, Normalize(mean=(0,), std=(1 / 255,))),
    )
