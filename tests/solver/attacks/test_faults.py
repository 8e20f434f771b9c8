"""Faults that have been reported against other attack tools."""

import io
from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image

from solver.attacks.aims import Aim
from solver.attacks.apgd import Apgd
from solver.attacks.boundary import Boundary
from solver.attacks.efforts import Effort
from solver.attacks.gateway import Gateway
from solver.attacks.pgd import Pgd
from solver.attacks.running import pursuit_of
from solver.attacks.square import Square
from solver.evidence import Outcome
from solver.failure import FailureEvent
from solver.system import System
from solver.system.aggregation import Aggregation
from solver.system.stages.noise import Noise
from solver.system.stages.normalize import Normalize
from solver.system.stages.quantize import Quantize
from solver.threats.linf import LInf
from tests.solver.attacks.support import (
    EPSILON,
    PROBLEM,
    Function,
    attack,
    breakable,
    broken,
    cases_of,
    evaluate,
    flat_case,
    linear,
    witnesses,
)

SHORT = {"max_passes": 200}


def two_classes(rival):
    """Class 0 scores zero, and class 1 a function of the pixels."""
    return Function(lambda pixels: torch.stack([0 * pixels[:, 0], rival(pixels)], dim=1), 2)


@pytest.mark.parametrize(("family", "epsilon"), [("linf", 10.9 / 255), ("l2", 0.2), ("l1", 0.6)])
def test_a_saved_image_still_fails(family, epsilon):
    findings = evaluate(threat={"family": family, "epsilon": epsilon, "encoding": "uint8"}, search=SHORT)
    offered = [each for found in findings for attempt in found.attempts for each in attempt.candidates]
    assert offered and all(candidate.is_witness for candidate in offered)
    for index, witness in witnesses(findings).items():
        pixels = np.asarray(Image.open(io.BytesIO(witness.content))) / 255
        assert PROBLEM.scores(pixels[None]).argmax() != PROBLEM.labels[index]
    assert family != "linf" or broken(findings) == breakable(epsilon=10 / 255)


@pytest.mark.parametrize("family", ["linf", "l2", "l1"])
def test_epsilon_zero_changes_nothing(family):
    findings = evaluate(threat={"family": family, "epsilon": 0}, search=SHORT)
    assert {attempt.outcome for found in findings for attempt in found.attempts} == {Outcome.INCONCLUSIVE}


def test_normalising_does_not_stretch_epsilon():
    inner = replace(PROBLEM, weights=PROBLEM.weights / 4, bias=PROBLEM.bias + PROBLEM.weights.sum(axis=1) / 2)
    stages = [{"kind": "normalize", "mean": 0.5, "std": 0.25}]
    findings = evaluate(linear(inner), search=SHORT, system={"stages": stages})
    assert broken(findings) == breakable()
    for index, witness in witnesses(findings).items():
        assert (
            np.abs(np.load(io.BytesIO(witness.content)) - PROBLEM.images[index].astype(float)).max()
            <= EPSILON
        )


def test_the_best_restart_is_chosen_for_each_case():
    """Each start climbs to one of two peaks, of which the right one is higher."""
    model = two_classes(lambda x: (x[:, 0] - 0.5).abs() + 0.1 * (x[:, 0] - 0.5) - 1)
    cases = [flat_case(index=index) for index in range(20)]

    def leads(restarts):
        return {round(each.lead, 3) for each in attack(Pgd(steps=3, restarts=restarts), System(model), cases)}

    assert leads(1) == {0.956, 0.964}
    assert leads(12) == {0.956}


def test_an_iterate_that_succeeded_is_kept():
    """Steps of this size hop over a narrow peak, and end beside it."""
    model = two_classes(lambda x: 0.001 - (x[:, 0] - 0.52).abs())
    record = Pgd(steps=4, step_size=0.5, decay=False, random_start=False)
    (result,) = attack(record, System(model), [flat_case()], stop_early=False)
    assert result.failed and result.first_success == 1
    assert result.point[0, 0, 0] == pytest.approx(0.52)


@pytest.mark.parametrize(
    "record",
    [Apgd(steps=10, draws=3, rivals=2, restarts=2), Square(queries=30, draws=2), Boundary(queries=40)],
    ids=lambda record: record.kind,
)
def test_results_do_not_depend_on_the_batch(record):
    """The model sums each row alone, so that not even its rounding depends on the batch."""
    weights = torch.tensor(PROBLEM.weights)
    model = Function(lambda x: (x[:, None] * weights).sum(dim=2) + torch.tensor(PROBLEM.bias), 4)
    system, cases = System(model, (Noise(sigma=0.05),)), cases_of()[:5]
    together = attack(record, system, cases[::-1])[::-1]
    for case, expected in zip(cases, together, strict=True):
        (alone,) = attack(record, system, [case])
        assert np.array_equal(alone.point, expected.point)
        assert (alone.losses, alone.cost) == (expected.losses, expected.cost)


def test_nan_gradients_are_an_error_of_their_own_case():
    """The root's gradient is infinite at 0, where one case has a pixel."""
    model = two_classes(lambda x: x[:, 0] - 0.52 + 0 * x[:, 1].sqrt())
    cases = [flat_case(0.0, index=0), flat_case(0.5, index=1), flat_case(0.2, index=2)]
    search = {"attacks": [{"kind": "pgd", "steps": 5, "random_start": False}]}
    outcomes = [found.attempts[0].outcome for found in evaluate(model, search=search, cases=cases)]
    assert outcomes == [Outcome.ERROR, Outcome.WITNESS, Outcome.INCONCLUSIVE]


def test_nan_outputs_inside_the_ball_are_an_error_and_no_witness():
    model = two_classes(lambda x: -(0.51 - x[:, 0]).sqrt() - 1)
    (found,) = evaluate(model, search=SHORT, cases=[flat_case()])
    assert Outcome.ERROR in {attempt.outcome for attempt in found.attempts}
    assert not broken([found])


def test_probabilities_are_not_taken_for_logits():
    model = linear(then=lambda scores: (3 * scores).softmax(dim=1))
    results = attack(
        Pgd(steps=3, rivals=3, random_start=False), System(model, gives_probabilities=True), stop_early=False
    )
    expected = [3 * PROBLEM.least_leads(case.index, EPSILON).min() for case in cases_of()]
    assert [result.lead for result in results] == pytest.approx(expected, abs=0.01)


def test_huge_logits_hide_nothing():
    assert broken(evaluate(linear(then=lambda scores: 1000 * scores), search=SHORT)) == breakable()


def test_chained_stages_are_differentiated_at_their_real_inputs():
    """0.4 is rounded to 0.5 and normalised to 2, where the square has slope 4. The chain rule multiplies it by 4."""
    system = System(two_classes(lambda x: x[:, 0] ** 2), (Quantize(levels=3), Normalize(mean=0, std=0.25)))
    gateway, case = Gateway(system, LInf(epsilon=EPSILON), FailureEvent()), flat_case(0.4)
    run = Effort(pursuit_of(case, gateway), 0, "", is_random=False, threshold=0.5).begin()
    reading = gateway.gradients([run], case.original[None], 1, Aim())
    assert (reading.loss[0], reading.gradients[0, 0, 0, 0]) == (4, 16)


def test_one_lucky_draw_does_not_retire_a_case():
    """The original fails one time in six, and the best point five times in six."""
    system = System(two_classes(lambda x: x[:, 0] - 0.52), (Noise(sigma=0.02),))
    for result in attack(
        Pgd(steps=30, step_size=0.2), system, [flat_case(index=index) for index in range(8)]
    ):
        assert result.first_success < 29 and result.cost.backward == 30
        assert result.point[0, 0, 0] == pytest.approx(0.54)


def test_a_vote_is_not_attacked_as_if_it_were_a_mean_of_logits():
    """Raising the pixel wins rare, huge logits, and so the mean. Lowering it wins most of the votes."""
    model = two_classes(lambda x: 0.48 - x[:, 0] + 100 * (x[:, 0] - 0.58).relu())

    def result(kind, record):
        system = System(model, (Noise(sigma=0.02),), aggregation=Aggregation(kind=kind, draws=101))
        return attack(record, system, [flat_case()])[0]

    for record in (Pgd(steps=10, draws=101, restarts=6), Square(queries=16)):
        assert result("vote", record).failed
        assert result("vote", record).point[0, 0, 0] == pytest.approx(0.46)


def test_target_class_zero_is_a_target():
    findings = evaluate(failure={"targets": 0}, search=SHORT, threat={"family": "linf", "epsilon": 0.1})
    assert {witness.prediction for witness in witnesses(findings).values()} == {0}
    reachable = {case.index for case in cases_of() if PROBLEM.least_leads(case.index, 0.1)[0] < 0}
    assert broken(findings) <= reachable < breakable(epsilon=0.1)


def test_a_fooled_twin_is_no_witness_but_its_candidate_is_kept():
    model = replace(two_classes(lambda x: x[:, 0] - 0.6), copy=two_classes(lambda x: x[:, 0] - 0.52).function)
    (found,) = evaluate(model, search={"attacks": [{"kind": "apgd", "steps": 5}]}, cases=[flat_case()])
    (attempt,) = found.attempts
    assert attempt.outcome is Outcome.INCONCLUSIVE
    assert [(each.feasible, each.failing) for each in attempt.candidates] == [(True, False)]


def test_one_bad_label_spoils_only_its_own_case():
    first, *others = cases_of()
    findings = evaluate(search=SHORT, cases=[replace(first, label=9), *others])
    assert [attempt.outcome for attempt in findings[0].attempts] == [Outcome.ERROR]
    assert broken(findings) == breakable() - {first.index}
