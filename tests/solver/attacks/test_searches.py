"""Each search, against the closed forms of a linear model."""

import subprocess
import sys

import numpy as np
import pytest
import torch
from scipy import optimize

from solver.attacks import ATTACKS
from solver.attacks.aims import Loss
from solver.attacks.apgd import Apgd, checkpoints
from solver.attacks.boundary import Boundary
from solver.attacks.gradient.losses import loss_of
from solver.attacks.pgd import Pgd
from solver.attacks.random_search import RandomSearch
from solver.attacks.square import Square
from solver.evidence import Case
from solver.failure import FailureEvent
from solver.system import System
from solver.system.stages.noise import Noise
from solver.threats.linf import LInf
from solver.threats.lp import L1, L2
from tests.solver.attacks.support import EPSILON, PROBLEM, Function, attack, breakable, cases_of, linear
from tests.support.linear import LinearProblem

BALLS = [LInf(epsilon=EPSILON), L2(epsilon=0.2), L1(epsilon=0.6)]


def least_lead(case, threat):
    """The box's optimality conditions leave one number to find."""
    pixels, leads = case.original.ravel().astype(np.float64), []
    scores = PROBLEM.scores(case.original[None])[0]
    for rival in set(range(4)) - {case.label}:
        slopes = PROBLEM.weights[rival].astype(np.float64) - PROBLEM.weights[case.label]
        room, sizes = np.where(slopes > 0, 1 - pixels, pixels), np.abs(slopes)
        if threat.family == "l1":
            moves = optimize.linprog(-sizes, [np.ones(36)], [threat.radius], bounds=[(0, r) for r in room]).x
        elif threat.family == "l2":
            scale = optimize.brentq(
                lambda t, sizes=sizes, room=room: np.linalg.norm(np.minimum(t * sizes, room)) - threat.radius,
                0,
                99,
            )
            moves = np.minimum(scale * sizes, room)
        else:
            moves = np.minimum(threat.radius, room)
        leads.append(scores[case.label] - scores[rival] - sizes @ moves)
    return min(leads)


def failed(results, cases=None):
    return {case.index for case, result in zip(cases or cases_of(), results, strict=True) if result.failed}


@pytest.mark.parametrize("threat", BALLS, ids=lambda threat: threat.family)
@pytest.mark.parametrize("kind", [Apgd, Pgd])
def test_aimed_descents_reach_the_least_lead(kind, threat):
    results = attack(kind(steps=40, rivals=3), threat=threat, stop_early=False)
    expected = [least_lead(case, threat) for case in cases_of()]
    assert [result.lead for result in results] == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("loss", Loss)
@pytest.mark.parametrize("classes", [2, 3, 4])
def test_every_loss_works_with_few_classes(loss, classes):
    problem = LinearProblem.random(count=24, classes=classes)
    cases = cases_of(problem)
    found = set()
    for rivals in (None, 3):
        results = attack(Apgd(steps=20, loss=loss, rivals=rivals), System(linear(problem)), cases)
        assert not any(result.saw_non_finite for result in results)
        found |= failed(results, cases)
    # Cross-entropy also heeds the other classes, so it can miss the narrowest failure.
    assert found <= breakable(problem) and len(breakable(problem) - found) <= (loss is Loss.CE)


def test_losses_match_their_formulas():
    logits = torch.tensor([4.0, 1, 3, -2])
    safe, second = torch.arange(4) == 0, torch.arange(4) == 1
    entropy = torch.nn.functional.cross_entropy
    assert loss_of(Loss.CE, logits, safe, ~safe, False) == pytest.approx(entropy(logits, torch.tensor(0)))
    assert loss_of(Loss.CE, logits, safe, second, True) == pytest.approx(-entropy(logits, torch.tensor(1)))
    assert loss_of(Loss.DLR, logits, safe, ~safe, False) == pytest.approx(-(4 - 3) / (4 - 1))
    assert loss_of(Loss.DLR, logits, safe, second, True) == pytest.approx(-(4 - 1) / (4 - (1 - 2) / 2))


def test_apgd_reviews_its_progress_at_the_published_steps():
    assert list(checkpoints(100)) == [22, 41, 57, 70, 80, 87, 93, 99]


def test_one_step_is_the_fast_gradient_sign_method():
    problem = LinearProblem.random(count=24, classes=2)
    cases = cases_of(problem)
    results = attack(Pgd(steps=1, random_start=False), System(linear(problem)), cases)
    assert failed(results, cases) == breakable(problem)
    assert {result.first_success for result in results} == {1, None}


@pytest.mark.parametrize("threat", BALLS, ids=lambda threat: threat.family)
@pytest.mark.parametrize(
    "record", [Square(queries=400), Boundary(queries=700)], ids=lambda record: record.kind
)
def test_searches_without_gradients_break_what_half_again_the_radius_clearly_allows(record, threat):
    cases = [case for case in cases_of() if least_lead(case, threat) < 0][:5]
    wider = type(threat)(epsilon=1.5 * threat.radius, access=record.access)
    assert len(cases) == 5
    assert all(result.failed for result in attack(record, cases=cases, threat=wider))


@pytest.mark.parametrize("encoding", ["float32", "uint8"])
@pytest.mark.parametrize("ball", BALLS, ids=lambda threat: threat.family)
@pytest.mark.parametrize(
    "record",
    [Apgd(steps=8), Pgd(steps=8), Square(queries=20), Boundary(queries=60), RandomSearch(queries=10)],
    ids=lambda record: record.kind,
)
def test_every_point_is_in_the_ball_and_survives_its_encoding(record, ball, encoding):
    threat = type(ball)(epsilon=2 * ball.radius, encoding=encoding)
    for case, result in zip(cases_of(), attack(record, threat=threat), strict=True):
        decoded = threat.encoding.from_bytes(threat.encoding.to_bytes(result.point))
        assert np.array_equal(decoded, result.point)
        assert decoded.min() >= 0 and decoded.max() <= 1
        assert all(check.passed for check in threat.checks(case.original, decoded, []))
        assert result.failed == (PROBLEM.scores(decoded[None]).argmax() != case.label)


def test_a_search_goes_on_to_the_declared_margin():
    expected = {case.index for case in cases_of() if PROBLEM.least_leads(case.index, EPSILON).min() < -0.5}
    assert expected < breakable()
    assert failed(attack(Apgd(steps=5, rivals=3), failure=FailureEvent(margin=0.5))) == expected


def test_large_images_and_many_draws_are_taken_a_few_at_a_time():
    sizes = []

    def halves(pixels):
        sizes.append(len(pixels))
        return pixels.reshape(len(pixels), 2, -1).mean(dim=2)

    case = Case(0, 0, np.full((3, 224, 224), 0.5, np.float32))
    (result,) = attack(Pgd(steps=1, draws=7), System(Function(halves, 2), (Noise(sigma=0.1),)), [case])
    assert sum(sizes) == result.cost.backward == 7
    assert max(sizes) <= 2


def test_records_describe_themselves_and_need_no_torch():
    assert all(kind().describe() and kind.__doc__ for kind in ATTACKS.values())
    script = "import sys, solver.protocol as p, solver.attacks as a; list(a.ATTACKS); sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
