"""`find_adversarial_example`: one exact question, with MIPVerify's arguments. See docs/questions.md."""

import math
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from numbers import Integral, Real
from typing import Any

import numpy as np

from solver.adversarial.arguments import (
    Classifier,
    member_from,
    model_from,
    require_optimizer,
    require_threat,
)
from solver.adversarial.perturbations import PerturbationFamily, UnrestrictedPerturbationFamily
from solver.adversarial.result import AdversarialResult
from solver.encoding import from_levels
from solver.models import OnnxModel
from solver.questions.options import Objective, SolveStatus, Tightening
from solver.questions.question import Answer, Point, Question
from solver.questions.solving import solve
from solver.questions.subject import Subject, require_answerable
from solver.verify.highs_options import checked_options

TIE_TOLERANCE = 1e-6  # a lead this far short of the margin still reaches the target
_UNRESTRICTED = UnrestrictedPerturbationFamily()


def find_adversarial_example(
    nn: Classifier,
    input: Any,
    target_selection: int | Iterable[int],
    optimizer: str = "highs",
    main_solve_options: Mapping[str, Any] | None = None,
    *,
    invert_target_selection: bool = False,
    pp: PerturbationFamily = _UNRESTRICTED,
    norm_order: float = 1,
    margin: float = 0.0,
    adversarial_example_objective: Objective | str = "closest",
    tightening_algorithm: Tightening | str = "linear",
    tightening_options: Mapping[str, Any] | None = None,
    solve_if_predicted_in_targeted: bool = True,
) -> AdversarialResult:
    """Find a change to `input`, within `pp`, after which a target's output leads the others' by `margin`.

    A tie reaches the target. A point counts as a witness only once onnxruntime and `pp` have confirmed it, and
    INFEASIBLE is a proof that there is none. If `main_solve_options["time_limit"]` seconds pass first, the
    result keeps the best witness and the proved bound. Bad arguments raise `ValueError`.
    """
    started = time.monotonic()
    require_optimizer(optimizer)
    require_threat(pp, norm_order)
    options, values = checked_options(main_solve_options), _values(input)
    model = model_from(nn, values.shape[1:] if values.ndim == 2 and len(values) == 1 else values.shape)
    original = _original(values, model)
    question = Question(
        original,
        pp.domain(original),
        _targets(target_selection, invert_target_selection, model.class_count),
        _margin(margin),
        member_from(Objective, adversarial_example_objective, "adversarial_example_objective"),
        float(norm_order),
        member_from(Tightening, tightening_algorithm, "tightening_algorithm"),
        checked_options(tightening_options),
    )
    checker, subject = _Checker(model, pp, question), _subject(model, original.shape)
    require_answerable(subject, question.objective, question.margin)
    answer = None if solve_if_predicted_in_targeted else checker.original_as_answer()
    solved, time_limit = answer is None, options.pop("time_limit", math.inf)
    if answer is None:
        answer = solve(
            subject, question, time_limit=time_limit, accept=checker.accept, solver_options=options
        )
    return checker.result(answer, np.shape(input), solved, started)


@dataclass(frozen=True)
class _Checker:
    """Judges points by the real model and the family's own definition, with no help from the solver."""

    model: OnnxModel
    family: PerturbationFamily
    question: Question

    def outputs(self, point: Point) -> np.ndarray:
        return self.model.outputs(point.image[None])[0]

    def lead(self, point: Point) -> float:
        return self.question.lead(self.outputs(point))

    def reaches_target(self, point: Point) -> bool:
        return self.lead(point) >= self.question.margin - TIE_TOLERANCE

    def is_allowed(self, point: Point) -> bool:
        return self.family.contains(self.question.original, point)

    def accept(self, point: Point) -> bool:
        return self.is_allowed(point) and self.reaches_target(point)

    def original_as_answer(self) -> Answer | None:
        """None unless the original reaches the target. Nothing is then claimed about the worst lead."""
        point = self.question.unchanged
        if not self.accept(point):
            return None
        status, value, bound = SolveStatus.OPTIMAL, 0.0, 0.0
        if self.question.objective == Objective.WORST:
            status, value, bound = SolveStatus.OPTIMIZE_NOT_CALLED, self.lead(point), math.nan
        return Answer(status, "original input", point, None, value, bound, False, 0.0, 0.0)

    def result(
        self, answer: Answer, shape: tuple[int, ...], solved: bool, started: float
    ) -> AdversarialResult:
        question, point = self.question, answer.witness or answer.refused
        return AdversarialResult(
            predicted_index=int(self.outputs(question.unchanged).argmax()),
            target_indexes=question.targets,
            solve_time=answer.seconds - answer.tightening_seconds,
            solve_status=answer.status,
            objective_value=answer.value,
            objective_bound=_objective_bound(answer, question.objective),
            tightening_approach=question.tightening,
            total_time=time.monotonic() - started,
            adversarial_example_objective=question.objective,
            witness_available=point is not None,
            witness_target_verified=point is not None and self.reaches_target(point),
            witness_perturbation_verified=point is not None and self.is_allowed(point),
            witness_margin=self.lead(point) if point else math.nan,
            perturbed_input=point.image.reshape(shape) if point else None,
            perturbation=(point.image - question.original).reshape(shape) if point else None,
            output=self.outputs(point) if point else None,
            blur_kernel=point.kernel if point else None,
            method=answer.method,
            solved=solved,
            solver_attested=answer.solver_attested,
            tightening_time=answer.tightening_seconds,
        )


def _objective_bound(answer: Answer, objective: Objective) -> float:
    if objective == Objective.FEASIBILITY:
        return answer.value  # the objective is the constant 0
    is_known = answer.status != SolveStatus.INFEASIBLE and math.isfinite(answer.bound)
    return answer.bound if is_known else math.nan


@lru_cache(maxsize=2)  # a batch asks about one model many times, and a translation can be large
def _subject(model: OnnxModel, shape: tuple[int, ...]) -> Subject:
    return Subject(model, shape)


def _values(given: Any) -> np.ndarray:
    """On 0..1, and without an image's batch axis."""
    values = np.asarray(given.detach().cpu() if hasattr(given, "detach") else given)
    values = from_levels(values) if values.dtype == np.uint8 else values
    if values.dtype.kind not in "fiu" or not ((values >= 0) & (values <= 1)).all():
        raise ValueError("input must hold floats from 0 to 1, or uint8 values.")
    return values[0] if values.ndim == 4 and len(values) == 1 else values


def _original(values: np.ndarray, model: OnnxModel) -> np.ndarray:
    """In float64. A flat input takes the shape that the model declares."""
    if values.ndim < 3 and values.size in values.shape and values.size == math.prod(model.input_shape):
        return values.astype(np.float64).reshape(model.input_shape)
    model.require_shape(values.shape)
    return values.astype(np.float64)


def _targets(selection: object, invert: bool, classes: int) -> tuple[int, ...]:
    chosen = np.ravel(np.array(list(selection) if isinstance(selection, set) else selection, object)).tolist()
    for index in chosen:
        if isinstance(index, bool) or not isinstance(index, Integral) or not 0 <= int(index) < classes:
            raise ValueError(f"target_selection must hold classes from 0 to {classes - 1}, not {index!r}.")
    targets = tuple(index for index in range(classes) if (index in chosen) != bool(invert))
    if not 0 < len(targets) < classes:
        raise ValueError("target_selection must make some classes targets, but not all of them.")
    return targets


def _margin(given: object) -> float:
    if isinstance(given, bool) or not isinstance(given, Real):
        raise ValueError(f"margin must be a number, not {given!r}.")
    return float(given)
