import math
from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage, optimize

from solver.datasets import as_dataset
from solver.errors import InputError
from solver.evaluation import Evaluation
from solver.evidence import Outcome
from solver.models import load_model
from solver.protocol import parse_protocol
from solver.system import System
from tests.support.linear import SHAPE, LinearProblem, document

PROBLEM = LinearProblem.random()


def evaluate(problem, document, chunk=100, before="Identity"):
    """Each case's attempts, as a campaign's workers would gather them."""
    protocol = parse_protocol(document)
    evaluation = Evaluation(protocol, System(load_model(problem.onnx(before)), protocol.system.stages), SHAPE)
    cases = as_dataset(problem.levels, problem.labels).cases(list(range(len(problem.labels))))
    chunks = [cases[start : start + chunk] for start in range(0, len(cases), chunk)]
    attempts = []
    for found in (found for some in chunks for found in evaluation.screen(some)):
        known = [each for made in found.attempts for each in made.candidates if each.is_witness]
        further = (
            evaluation.settle(cases[found.index], protocol.search, known).attempts if found.unsettled else []
        )
        attempts.append(found.attempts + further)
    return attempts


def verdicts(attempts):
    names = {Outcome.PROVED: "certified", Outcome.WITNESS: "broken", Outcome.ERROR: "error"}
    return [names.get(made[-1].outcome, "unbroken") if made else "clean_failure" for made in attempts]


@pytest.mark.parametrize("methods", [["attack", "verify"], ["verify"]])
@pytest.mark.parametrize("epsilon", [0, 0.04, 0.3])
def test_verdicts_match_the_closed_form(methods, epsilon):
    asked = document({"family": "linf", "epsilon": epsilon}, search={"methods": methods})
    assert verdicts(evaluate(PROBLEM, asked)) == PROBLEM.states(epsilon)


def test_attacks_alone_break_what_can_be_broken_and_prove_nothing():
    expected = [state.replace("certified", "unbroken") for state in PROBLEM.states(0.04)]
    assert verdicts(evaluate(PROBLEM, document(search={"methods": ["attack"]}))) == expected


def test_eight_bit_changes_reach_exactly_the_stated_number_of_levels():
    asked = document({"family": "linf", "epsilon": 10.9 / 255, "encoding": "uint8"})
    assert verdicts(evaluate(PROBLEM, asked)) == PROBLEM.states(10 / 255)


def test_a_normalising_stage_is_part_of_the_proof_and_does_not_stretch_epsilon():
    stages = [{"kind": "normalize", "mean": 0.5, "std": 0.25}]
    inner = replace(PROBLEM, weights=PROBLEM.weights / 4, bias=PROBLEM.bias + PROBLEM.weights.sum(axis=1) / 2)
    assert verdicts(evaluate(inner, document(system={"stages": stages}))) == PROBLEM.states(0.04)


def test_a_proof_about_the_bare_model_never_certifies_further_stages():
    stages = [{"kind": "quantize", "levels": 64}]
    assert set(verdicts(evaluate(PROBLEM, document(system={"stages": stages})))) == {
        "clean_failure",
        "broken",
        "unbroken",
    }
    with pytest.raises(InputError, match="quantize stage"):
        evaluate(PROBLEM, document(system={"stages": stages}, search={"methods": ["verify"]}))


def test_chunk_size_does_not_change_the_witnesses():
    asked = document(search={"methods": ["attack"]})
    alone, together = (
        [[candidate.content for attempt in made for candidate in attempt.candidates] for made in attempts]
        for attempts in (evaluate(PROBLEM, asked, chunk) for chunk in (1, 100))
    )
    assert any(alone)
    assert alone == together


def test_one_bad_label_is_an_error_for_that_case_alone():
    attempts = evaluate(replace(PROBLEM, labels=np.where(np.arange(40) == 7, 99, PROBLEM.labels)), document())
    assert verdicts(attempts) == [*PROBLEM.states(0.04)[:7], "error", *PROBLEM.states(0.04)[8:]]
    assert "99" in attempts[7][0].reason


def test_the_grid_counts_every_failure_and_saves_the_mildest():
    threat = {"family": "semantic", "transforms": [{"kind": "rotate", "degrees": [-40, 40], "grid": 9}]}
    attempts = evaluate(PROBLEM, document(threat, search={"keep": 2, "sample": 0}))
    angles = np.linspace(-40, 40, 9)
    for image, label, (attempt,) in zip(PROBLEM.images[2:], PROBLEM.labels[2:], attempts[2:], strict=True):
        turned = [
            ndimage.rotate(image[0], angle, reshape=False, order=1, mode="grid-constant") for angle in angles
        ]
        failing = angles[PROBLEM.scores(np.rint(np.stack(turned) * 255) / 255).argmax(axis=1) != label]
        assert (attempt.generated, attempt.failing) == (9, len(failing))
        saved = [abs(candidate.parameters[0]["degrees"]) for candidate in attempt.candidates]
        assert saved == sorted(abs(failing))[:2]


def witnesses(made):
    return [candidate for attempt in made for candidate in attempt.candidates if candidate.is_witness]


def least_lead_in_ball(index, order, radius):
    """By a general-purpose optimiser, over a change split into its rise and its fall."""
    image, label = PROBLEM.images[index].ravel().astype(float), PROBLEM.labels[index]
    room = [(0, limit) for limit in np.r_[1 - image, image]]
    inside = {"type": "ineq", "fun": lambda parts: radius**order - (parts**order).sum()}
    scores, leads = PROBLEM.scores(image[None])[0], []
    for rival in set(range(4)) - {label}:
        slopes = np.r_[(gap := PROBLEM.weights[label] - PROBLEM.weights[rival]), -gap].astype(float)
        start = np.zeros(len(slopes))
        best = optimize.minimize(
            slopes.dot, start, jac=lambda _, s=slopes: s, bounds=room, constraints=inside
        )
        leads.append(scores[label] - scores[rival] + best.fun)
    return min(leads)


@pytest.mark.parametrize("methods", [["attack"], ["attack", "verify"], ["verify"]])
@pytest.mark.parametrize(("order", "radius"), [(1, 0.5), (2, 0.2)])
def test_l1_and_l2_verdicts_match_an_optimiser(order, radius, methods):
    few = replace(PROBLEM, levels=PROBLEM.levels[:12], labels=PROBLEM.labels[:12])
    attempts = evaluate(
        few, document({"family": f"l{order}", "epsilon": radius}, search={"methods": methods})
    )
    holding = "certified" if "verify" in methods else "unbroken"
    expected = [
        holding if least_lead_in_ball(index, order, radius) > 0 else "broken" for index in range(2, 12)
    ]
    assert set(expected) == {holding, "broken"}
    assert verdicts(attempts)[2:] == expected
    assert all(witness.distance <= radius for made in attempts for witness in witnesses(made))


def test_closest_witnesses_lie_just_past_the_exact_distance():
    attempts = evaluate(PROBLEM, document(search={"objective": "closest"}))
    assert verdicts(attempts) == PROBLEM.states(0.04)
    for index in np.flatnonzero(np.array(PROBLEM.states(0.04)) == "broken"):
        exact = optimize.brentq(lambda epsilon, at=index: PROBLEM.least_leads(at, epsilon).min(), 0, 0.04)
        assert min(witness.distance for witness in witnesses(attempts[index])) == pytest.approx(
            exact, abs=1e-5
        )
        assert exact - 1e-5 <= attempts[index][-1].objective_bound <= exact + 1e-7


def test_worst_witnesses_have_the_exact_greatest_margin():
    attempts = evaluate(PROBLEM, document(search={"objective": "worst", "methods": ["verify"]}))
    for index in np.flatnonzero(np.array(PROBLEM.states(0.04)) == "broken"):
        greatest = max(witness.margin for witness in witnesses(attempts[index]))
        assert greatest == pytest.approx(-PROBLEM.least_leads(index, 0.04).min(), abs=1e-4)


def test_a_margin_moves_the_line_between_broken_and_certified():
    found = verdicts(evaluate(PROBLEM, document(failure={"margin": 0.5})))[2:]
    least = [PROBLEM.least_leads(index, 0.04).min() for index in range(2, 40)]
    assert found == ["certified" if lead > -0.5 else "broken" for lead in least] != PROBLEM.states(0.04)[2:]


@pytest.mark.parametrize("targets", [[0], [1, 3]])
def test_only_an_answer_among_the_targets_is_a_failure(targets):
    def can_reach(index, target):
        """A linear program: the target at least level with every class that is no failure."""
        image = PROBLEM.images[index].ravel().astype(float)
        safe = [other for other in range(4) if other not in targets or other == PROBLEM.labels[index]]
        rows, sides = (
            PROBLEM.weights[safe] - PROBLEM.weights[target],
            PROBLEM.bias[target] - PROBLEM.bias[safe],
        )
        limits = np.clip([image - 0.06, image + 0.06], 0, 1).T
        return target not in safe and optimize.linprog(np.zeros(36), rows, sides, bounds=limits).success

    attempts = evaluate(PROBLEM, document({"family": "linf", "epsilon": 0.06}, failure={"targets": targets}))
    reachable = [any(can_reach(index, target) for target in targets) for index in range(2, 40)]
    assert verdicts(attempts)[2:] == ["broken" if reached else "certified" for reached in reachable]
    assert {witness.prediction for made in attempts for witness in witnesses(made)} == set(targets)


def test_unrestricted_closest_is_measured_in_the_chosen_norm():
    few = replace(PROBLEM, levels=PROBLEM.levels[2:5], labels=PROBLEM.labels[2:5])
    attempts = evaluate(
        few, document({"family": "unrestricted", "norm": math.inf}, search={"objective": "closest"})
    )
    for index, made in enumerate(attempts):
        exact = optimize.brentq(lambda epsilon, at=index: few.least_leads(at, epsilon).min(), 0, 1)
        assert min(witness.distance for witness in witnesses(made)) == pytest.approx(exact, abs=1e-5)


def test_a_blur_breaks_a_linear_model_exactly_when_a_plain_shift_does():
    """The scores are linear in the kernel, so the worst kernel has all its weight on one tap."""
    smooth = ndimage.gaussian_filter(PROBLEM.levels, (0, 0, 0.5, 0.5))
    problem = replace(PROBLEM, levels=smooth, labels=PROBLEM.scores(smooth / 255).argmax(axis=1))
    shifts = [
        ndimage.shift(problem.images, (0, 0, 0, step), order=0, mode="grid-constant") for step in (-1, 1)
    ]
    holds = np.all([problem.scores(images).argmax(axis=1) == problem.labels for images in shifts], axis=0)
    attempts = evaluate(problem, document({"family": "blur", "size": [1, 3]}))
    assert holds.any()
    assert verdicts(attempts) == np.where(holds, "certified", "broken").tolist()
