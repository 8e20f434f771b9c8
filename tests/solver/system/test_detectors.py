import numpy as np
import pytest
import torch
from scipy import ndimage
from scipy.special import expit, softmax

from solver.cost import Meter
from solver.datasets import Dataset
from solver.errors import InputError
from solver.evaluation.particulars import work_out
from solver.models import load_model
from solver.protocol import parse_protocol
from solver.records import attached_files
from solver.system.assembly import assemble
from solver.system.gradients import trace
from solver.system.surrogates import PREFERRED
from tests.support.linear import SHAPE, LinearProblem, document

PROBLEM = LinearProblem.random(count=200)
PROBABILITIES = softmax(PROBLEM.scores(PROBLEM.images), axis=1)
SECOND = {"kind": "model", "model": "detector.onnx"}


def protocol_with(reject, **sections):
    return parse_protocol(document(system={"reject": reject}, **sections))


def guarded(reject, second=None):
    system = assemble(protocol_with(reject).system, load_model(PROBLEM.onnx()), second and load_model(second))
    system.require_shape(SHAPE)
    return system


def detector(outputs):
    return LinearProblem.random(seed=5, classes=outputs)


def test_confidence_rejects_below_the_threshold_and_not_at_it():
    rejected = guarded({"kind": "confidence", "threshold": 0.7}).respond(PROBLEM.images).rejected
    assert np.array_equal(rejected, PROBABILITIES.max(axis=1) < 0.7) and 0 < rejected.mean() < 1
    exact = -guarded({"kind": "confidence", "threshold": 0}).respond(PROBLEM.images[:1]).suspicion[0]
    assert not guarded({"kind": "confidence", "threshold": exact}).respond(PROBLEM.images[:1]).rejected[0]


def test_squeezing_scores_the_l1_distance_between_probabilities():
    squeezed = ndimage.median_filter(PROBLEM.images, (1, 1, 3, 3), mode="nearest")
    expected = np.abs(softmax(PROBLEM.scores(squeezed), axis=1) - PROBABILITIES).sum(axis=1)
    response = guarded({"kind": "squeeze", "stage": {"kind": "median"}, "threshold": 1}).respond(
        PROBLEM.images
    )
    assert np.array_equal(response.rejected, expected > 1) and np.allclose(
        response.suspicion, expected, atol=1e-5
    )


@pytest.mark.parametrize(
    ("outputs", "settings", "score"),
    [
        (1, {}, lambda scores: expit(scores[:, 0])),
        (2, {}, lambda scores: softmax(scores, axis=1)[:, 1]),
        (2, {"suspicious_class": 0}, lambda scores: softmax(scores, axis=1)[:, 0]),
        (1, {"outputs": "scores"}, lambda scores: scores[:, 0]),
        (2, {"outputs": "scores"}, lambda scores: scores[:, 1]),
    ],
)
def test_a_second_model_rejects_above_its_threshold(outputs, settings, score):
    second = detector(outputs)
    rejected = guarded(SECOND | settings | {"threshold": 0.8}, second.onnx()).respond(PROBLEM.images).rejected
    assert np.array_equal(rejected, score(second.scores(PROBLEM.images)) > 0.8) and 0 < rejected.mean() < 1


def test_a_linear_detectors_gradient_is_its_weights():
    second, image = detector(2), torch.tensor(PROBLEM.images[:1], requires_grad=True)
    trace(
        guarded(SECOND | {"threshold": 0.5}, second.onnx()), image, (), PREFERRED, Meter()
    ).suspicion.backward()
    assert np.allclose(image.grad.ravel(), second.weights[1] - second.weights[0])


def test_a_second_model_without_a_twin_still_rejects_but_cannot_be_followed():
    system = guarded(SECOND | {"threshold": 0.5}, detector(1).onnx("Round"))
    assert system.respond(PROBLEM.images).rejected.any()
    assert trace(system, torch.tensor(PROBLEM.images), (), PREFERRED, Meter()).suspicion is None


def test_a_second_model_is_an_attached_file_with_one_or_two_outputs():
    assert attached_files(protocol_with(SECOND | {"threshold": 0.5})) == {
        "system.reject.model": "detector.onnx"
    }
    with pytest.raises(InputError, match=r"system\.reject: detector\.onnx has 3 outputs"):
        guarded(SECOND | {"threshold": 0.5}, detector(3).onnx())
    with pytest.raises(InputError, match=r"system\.reject\.threshold: is a probability"):
        protocol_with(SECOND | {"threshold": 3})


@pytest.mark.parametrize(
    "rule", [{"kind": "confidence"}, {"kind": "squeeze", "stage": {"kind": "median"}}, SECOND]
)
@pytest.mark.parametrize(("rate", "alarms"), [(0, 0), (0.07, 7), (0.295, 29)])
def test_calibration_meets_its_false_alarm_rate_and_can_be_written_as_a_threshold(rule, rate, alarms):
    protocol = protocol_with(rule | {"false_alarm_rate": rate}, data={"development": "100:200"})
    model, second = load_model(PROBLEM.onnx()), load_model(detector(1).onnx())
    particulars = work_out(protocol, model, second, Dataset(PROBLEM.levels, PROBLEM.labels), list(range(100)))
    assert particulars.system(protocol, model, second).respond(PROBLEM.images[100:]).rejected.sum() == alarms
    threshold = protocol.system.reject.threshold_at(particulars.limit)
    assert protocol_with(rule | {"threshold": threshold}).system.reject.limit() == pytest.approx(
        particulars.limit
    )
