from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage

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
        further = (
            evaluation.settle(cases[found.index], found.open_rivals).attempts if found.open_rivals else []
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
    attempts = evaluate(PROBLEM, document(threat, search={"keep": 2}))
    angles = np.linspace(-40, 40, 9)
    for image, label, (attempt,) in zip(PROBLEM.images[2:], PROBLEM.labels[2:], attempts[2:], strict=True):
        turned = [
            ndimage.rotate(image[0], angle, reshape=False, order=1, mode="grid-constant") for angle in angles
        ]
        failing = angles[PROBLEM.scores(np.rint(np.stack(turned) * 255) / 255).argmax(axis=1) != label]
        assert (attempt.generated, attempt.failing) == (9, len(failing))
        saved = [abs(candidate.parameters[0]["degrees"]) for candidate in attempt.candidates]
        assert saved == sorted(abs(failing))[:2]
