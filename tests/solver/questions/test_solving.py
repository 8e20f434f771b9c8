"""What `solve` reports when points are refused, time runs out, or the question cannot be asked."""

import math
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from scipy import signal

from solver.budget import OutOfTime
from solver.models import load_model
from solver.questions import (
    Blur,
    Neighbourhood,
    Objective,
    Point,
    Question,
    SolveStatus,
    Subject,
    Tightening,
    blur_image,
    require_answerable,
    solve,
    solving,
)
from solver.questions.proofs import Proofs
from solver.verify import Unverifiable
from tests.support.networks import GraphBuilder, dense_network

# Class 1 leads by relu(x0 - 0.3) + relu(x1 - 0.3) - 0.5, so the nearest tie in norm inf is at 0.55, 0.55.
RAMP = Subject(load_model(dense_network([np.eye(2), [[0, 0], [1, 1]]], [[-0.3, -0.3], [0.5, 0]])), (2,))
CLOSEST = Question(
    np.full(2, 0.25), Neighbourhood(np.zeros(2), np.ones(2)), (1,), objective=Objective.CLOSEST
)
DISTANCE = 0.3


def flips(point):
    return RAMP.model.outputs(np.float32(point.image[None])).argmax() == 1


def answer_to(question=CLOSEST, **overrides):
    return solve(RAMP, question, **{"time_limit": 60, "accept": flips} | overrides)


def test_a_refused_tie_is_pushed_just_past_the_boundary():
    answer = answer_to()
    assert answer.status == SolveStatus.OPTIMAL and flips(answer.witness) and answer.refused is None
    assert answer.bound <= DISTANCE < answer.value < DISTANCE + 2e-6


def test_a_witness_far_from_the_optimum_is_not_called_optimal():
    answer = answer_to(accept=lambda point: flips(Point(np.floor(point.image * 31) / 31)))
    assert answer.status == SolveStatus.ALMOST_OPTIMAL
    assert DISTANCE - 1e-4 < answer.bound <= DISTANCE < answer.value < DISTANCE + 0.2


@pytest.mark.parametrize("objective", Objective)
@pytest.mark.parametrize("tightening", [Tightening.LINEAR, Tightening.INTERVAL_ARITHMETIC])
def test_refusing_every_point_leaves_the_question_open(objective, tightening):
    offered = []
    answer = answer_to(replace(CLOSEST, objective=objective, tightening=tightening), accept=offered.append)
    assert (answer.status, answer.witness) == (SolveStatus.NUMERICAL_ERROR, None)
    assert answer.refused is offered[-1] and math.isnan(answer.value) and len(offered) <= 30


def test_a_target_that_only_ties_is_never_infeasible():
    question = replace(CLOSEST, margin=1.5 - 2 * float(np.float32(0.3)))
    assert answer_to(question, accept=lambda _: False).status == SolveStatus.NUMERICAL_ERROR
    assert answer_to(question, accept=lambda _: True).value == pytest.approx(0.75, abs=1e-6)


def test_an_original_that_reaches_the_target_is_at_distance_zero():
    answer = answer_to(replace(CLOSEST, original=np.full(2, 0.9)))
    assert (answer.status, answer.value, answer.bound) == (SolveStatus.OPTIMAL, 0, 0)


def test_the_best_hint_survives_having_no_time():
    hints = [Point(np.array(image)) for image in ([0.9, 0.9], [0.7, 0.7], [0.3, 0.3], [0.6, 1.5])]
    answer = answer_to(time_limit=0, hints=hints)
    assert (answer.status, answer.bound) == (SolveStatus.TIME_LIMIT, 0)
    np.testing.assert_array_equal(answer.witness.image, [0.7, 0.7])
    assert answer_to(hints=hints).value == pytest.approx(DISTANCE, abs=2e-6)


def test_cancelling_is_reported_as_such():
    assert answer_to(cancelled=lambda: True).status == SolveStatus.INTERRUPTED


def test_a_proof_that_runs_out_of_time_leaves_the_witness_and_a_smaller_proof(monkeypatch):
    decide = Proofs.decide

    def slow_near_the_optimum(self, distance, *others):
        if 0.29 < distance < math.inf:
            raise OutOfTime
        return decide(self, distance, *others)

    monkeypatch.setattr(Proofs, "decide", slow_near_the_optimum)
    monkeypatch.setattr(solving, "_FEW_VARIABLES", 0)
    answer = answer_to(hints=[Point(np.ones(2))])
    assert answer.status == SolveStatus.TIME_LIMIT and flips(answer.witness)
    assert 0.28 < answer.bound <= 0.29


def test_a_ball_is_kept_to_where_its_box_would_reach_the_target():
    for norm, reaching in [(1, 0.55), (2, 0.3 * math.sqrt(2))]:
        for radius, status in [
            (reaching - 1e-3, SolveStatus.INFEASIBLE),
            (reaching + 1e-3, SolveStatus.OPTIMAL),
        ]:
            ball = Neighbourhood(np.zeros(2), np.ones(2), norm, radius)
            for tightening in (Tightening.LINEAR, Tightening.INTERVAL_ARITHMETIC):
                assert answer_to(replace(CLOSEST, domain=ball, tightening=tightening)).status == status


@pytest.mark.parametrize("targets", [(), (0, 1), (2,), (-1,)])
def test_targets_must_be_some_of_the_classes(targets):
    with pytest.raises(ValueError, match="lasses"):
        answer_to(replace(CLOSEST, targets=targets))


def test_a_softmax_rules_out_questions_about_the_size_of_the_outputs():
    graph = GraphBuilder((2,))
    subject = Subject(load_model(graph.content(graph.node("Softmax", graph.dense(graph.input, 2, 3)))), (2,))
    require_answerable(subject, Objective.CLOSEST)
    for objective, margin in [(Objective.WORST, 0), (Objective.FEASIBILITY, 0.1)]:
        with pytest.raises(Unverifiable, match="softmax"):
            require_answerable(subject, objective, margin)


def test_a_blur_is_a_correlation_with_zero_padding():
    rng = np.random.default_rng(0)
    image, kernel = rng.random((3, 6, 7)), rng.random((3, 5))
    np.testing.assert_allclose(blur_image(image, kernel), signal.correlate(image, kernel[None], "same"))


@pytest.mark.parametrize("size", [(1, 1), (2, 4), (3, 3)])
def test_every_blur_includes_the_original(size):
    point = Question(np.random.default_rng(0).random((1, 4, 4)), Blur(*size), (0,)).unchanged
    np.testing.assert_array_equal(blur_image(point.image, point.kernel), point.image)


def test_the_options_load_without_numpy():
    code = (
        "import sys, solver.errors; from solver.questions import Objective; sys.exit('numpy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
