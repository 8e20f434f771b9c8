import numpy as np
import pytest

from solver.errors import InputError
from solver.evidence import Case
from solver.failure import FailureEvent
from solver.models import load_model
from solver.referee import Referee
from solver.system import System
from solver.system.stages.quantize import Quantize
from solver.threats.blur import Blur
from solver.threats.linf import LInf
from solver.threats.semantic import Semantic
from tests.support.linear import LinearProblem

PROBLEM = LinearProblem.random()
CASE = Case(5, int(PROBLEM.labels[5]), PROBLEM.images[5])
OTHER_CLASS = PROBLEM.images[2:][PROBLEM.labels[2:] != CASE.label][0]


def referee(threat, stages=(), before="Identity"):
    return Referee(System(load_model(PROBLEM.onnx(before)), stages), threat, FailureEvent())


def test_a_failing_image_is_a_witness_only_inside_the_set():
    inside, outside = (referee(LInf(epsilon=epsilon)).submit(CASE, OTHER_CLASS) for epsilon in (1, 0.1))
    assert inside.is_witness
    assert (outside.failing, outside.feasible, outside.is_witness) == (True, False, False)
    assert outside.distance == pytest.approx(np.abs(OTHER_CLASS - CASE.original).max())


def test_the_original_is_no_witness():
    candidate = referee(LInf(epsilon=0.1)).submit(CASE, CASE.original)
    assert (candidate.feasible, candidate.failing, candidate.prediction) == (True, False, CASE.label)


@pytest.mark.parametrize("image", [OTHER_CLASS + 1e-3 + 1, OTHER_CLASS * np.nan, OTHER_CLASS[:, :3]])
def test_a_malformed_image_is_rejected(image):
    assert not referee(LInf(epsilon=1)).submit(CASE, image).feasible


def test_the_stored_bytes_are_judged_not_the_proposal():
    proposal = np.clip(CASE.original + 0.4 / 255, 0, 1)
    candidate = referee(LInf(epsilon=0.1, encoding="uint8")).submit(CASE, proposal)
    assert candidate.distance == 0
    assert candidate.outputs == pytest.approx(PROBLEM.scores(CASE.original[None])[0], abs=1e-5)


def test_stages_run_before_the_model():
    outputs = referee(LInf(epsilon=0.1), (Quantize(levels=2),)).clean(CASE).outputs
    assert outputs == pytest.approx(PROBLEM.scores(CASE.original[None] > 0.5)[0], abs=1e-5)


def test_a_transformed_image_must_come_from_its_stated_parameters():
    threat = Semantic(transforms=[{"kind": "rotate", "degrees": [-30, 30]}])
    mild, wild = [{"degrees": 10.0}], [{"degrees": 90.0}]
    submit = referee(threat).submit
    assert submit(CASE, threat.render(CASE.original, mild), mild).feasible
    assert not submit(CASE, threat.render(CASE.original, wild), wild).feasible
    assert not submit(CASE, threat.render(CASE.original, wild), mild).feasible
    assert not submit(CASE, CASE.original, []).feasible


def test_outputs_that_are_not_numbers_are_an_error_not_a_failure():
    with pytest.raises(InputError, match="NaN"):
        referee(LInf(epsilon=1), before="Log").submit(CASE, np.zeros_like(CASE.original))


@pytest.mark.parametrize(
    ("kernel", "allowed"),
    [([[0.25, 0.5, 0.25]], True), ([[0.25, 0.5, 0.5]], False), ([[-0.5, 1, 0.5]], False), ([[1.0]], False)],
)
def test_a_blurred_image_needs_an_allowed_kernel_that_reproduces_it(kernel, allowed):
    threat = Blur(size=(1, 3))
    image, parameters = threat.render(CASE.original, np.array(kernel)), [{"kernel": kernel}]
    assert referee(threat).submit(CASE, image, parameters).feasible == allowed
    assert not referee(threat).submit(CASE, OTHER_CLASS, parameters).feasible


def test_a_tie_is_a_failure_only_if_it_changes_the_answer():
    tied = np.array([[1.0, 1.0, 0.0]])
    assert [FailureEvent().occurs(tied, label)[0] for label in (0, 1)] == [False, True]
