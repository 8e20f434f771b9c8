"""What enters each stage and the model, and whether numbers come out."""

import numpy as np

from solver.errors import InputError
from solver.models import HuggingFaceModel, OnnxModel, scaling
from solver.models.errors import first_line
from solver.models.layout import describe
from solver.preflight.comparing import is_clearly_better
from solver.preflight.observation import Check, Observation
from solver.preflight.trial import Trial

CHECK = Check("ranges", "Value ranges", "system.stages")
OVERSHOOT = 0.3
"""Bicubic and Lanczos resizing leave 0..1 by up to about this much."""
FAINT = 0.03


def observe(trial: Trial) -> Observation:
    gravest = (_broken_stage, broken_answers, _clipped_bytes, _unscaled)
    for find in (*gravest, _faint_data, _misplaced_stage, _doubled, _faint_input):
        if fault := find(trial):
            return fault
    steps = [f"The data runs from {_span(trial.images)}"]
    for stage, values in zip(trial.system.stages, trial.staged[1:], strict=True):
        steps.append(f"after {stage.describe()}, from {_span(values)}")
    return CHECK.ok("; ".join(steps) + ". That is what the model gets.")


def _broken_stage(trial: Trial) -> Observation | None:
    shapes, walk = trial.system.shapes(trial.dataset.shape)[1:], None
    for position, (stage, shape) in enumerate(zip(trial.system.stages, shapes, strict=True)):
        try:
            walk = walk or trial.system.walk(trial.images, trial.drawn)
            fault = _fault_in(next(walk), (len(trial.images), *shape))
        except Exception as error:  # a plug-in can raise anything
            fault = f"fails on clean images: {first_line(error)}"
        if fault:
            message = f"The {stage.kind} stage {fault}. Correct its settings or its code."
            return CHECK.blocking(message, f"system.stages.{position}")
    return None


def _fault_in(values: np.ndarray, shape: tuple[int, ...]) -> str:
    if values.shape != shape:
        return f"returns {describe(values.shape)}, but its output_shape promises {describe(shape)}"
    return "" if np.isfinite(values).all() else "turns clean images into NaN or infinity"


def broken_answers(trial: Trial, check: Check = CHECK) -> Observation | None:
    try:
        response = trial.response
    except InputError as error:
        return check.blocking(error.message, error.place or "system.model")
    except Exception as error:  # a plug-in can raise anything
        return check.blocking(f"The system fails on clean inputs: {first_line(error)}.", "system")
    for place, values in (("system.model", response.outputs), ("system.reject", response.suspicion)):
        if values is not None and (lost := ~np.isfinite(values).reshape(len(values), -1).all(axis=1)).any():
            message = (
                f"Scores are NaN or infinite on {lost.sum()} of {len(lost)} clean cases, which can only end in "
                "errors. Check the weights, and the range of values that the model expects."
            )
            return (check.blocking if lost.all() else check.warning)(message, place)
    return None


def _clipped_bytes(trial: Trial) -> Observation | None:
    model, fed = trial.system.model, trial.staged[-1]
    if not (isinstance(model, OnnxModel) and model.takes_bytes and _leaves_unit_range(fed)):
        return None
    return CHECK.blocking(
        f"The model takes bytes, which are made from values on 0..1, but the stages give {_span(fed)}. "
        "Remove the normalize stage."
    )


def _unscaled(trial: Trial) -> Observation | None:
    """A model that was trained on values divided twice does better without the cure, and is let be."""
    model, fed = trial.system.model, trial.staged[-1]
    if not (isinstance(model, OnnxModel) and model.expects_levels and np.abs(fed).max() < scaling.LARGE):
        return None
    as_given, scaled = (trial.model_outputs(each).argmax(axis=1) == trial.labels for each in (fed, 255 * fed))
    if is_clearly_better(as_given, scaled):
        return None
    return CHECK.blocking(
        f"The model begins by rescaling values from 0..255, but gets {_span(fed)}. Use one normalize stage, "
        "with mean 0 and std 0.00392157, which multiplies by 255."
    )


def _faint_data(trial: Trial) -> Observation | None:
    if trial.images.max() > 1.01 / 255:
        return None
    message = f"The data runs only from {_span(trial.images)}. If it was divided by 255 twice, save it again."
    return CHECK.warning(message, "data.inputs")


def _misplaced_stage(trial: Trial) -> Observation | None:
    for position, stage in enumerate(trial.system.stages):
        if stage.needs_unit_range and _leaves_unit_range(values := trial.staged[position]):
            facts = f"The {stage.kind} stage needs values on 0..1, but gets {_span(values)}."
            return CHECK.warning(
                f"{facts} Put it before the stage that rescales.", f"system.stages.{position}"
            )
    return None


def _doubled(trial: Trial) -> Observation | None:
    if not (isinstance(trial.system.model, HuggingFaceModel) and _leaves_unit_range(trial.staged[-1])):
        return None
    return CHECK.warning(
        f"The model gets values from {_span(trial.staged[-1])}, but it takes 0..1 and normalises them itself. "
        "Remove the normalize stage."
    )


def _faint_input(trial: Trial) -> Observation | None:
    before, after = (np.ptp(values, axis=(0, 2, 3)).max() for values in (trial.images, trial.staged[-1]))
    if after >= FAINT * before:
        return None
    return CHECK.warning(
        f"The stages shrink the spread of values from {before:.3g} to {after:.3g}, so the model gets almost "
        "blank images. If a mean and a standard deviation are on the 0..255 scale, divide them by 255."
    )


def _leaves_unit_range(values: np.ndarray) -> bool:
    return bool(values.min() < -OVERSHOOT or values.max() > 1 + OVERSHOOT)


def _span(values: np.ndarray) -> str:
    return f"{values.min():.3g} to {values.max():.3g}"
