from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.special import softmax

from solver.cost import Cost, Meter
from solver.models import load_model
from solver.system import Stage, SystemSpec
from solver.system.assembly import assemble
from solver.system.gradients import trace
from solver.system.surrogates import NONE, PREFERRED
from tests.support.linear import LinearProblem

PROBLEM = LinearProblem.random()
NOISE = {"kind": "noise", "sigma": 0.5}
SQUEEZE = {"kind": "squeeze", "stage": {"kind": "median"}, "threshold": 0.5}


def system(before="Identity", **spec):
    return assemble(SystemSpec(model="linear.onnx", **spec), load_model(PROBLEM.onnx(before)))


def streams(count=40):
    return [np.random.default_rng(seed) for seed in range(count)]


def test_vote_mean_and_mean_of_logits_are_three_different_systems():
    expected = {"vote": [], "mean": [], "mean_logits": []}
    for image, stream in zip(PROBLEM.images, streams(), strict=True):
        noisy = [
            np.clip(image + 0.5 * stream.standard_normal(image.shape, np.float32), 0, 1) for _ in range(7)
        ]
        logits = PROBLEM.scores(np.array(noisy))
        expected["vote"].append(np.bincount(logits.argmax(axis=1), minlength=4) / 7)
        expected["mean"].append(softmax(logits, axis=1).mean(axis=0))
        expected["mean_logits"].append(logits.mean(axis=0))
    for kind, outputs in expected.items():
        response = system(stages=[NOISE], aggregate={"kind": kind, "draws": 7}).respond(
            PROBLEM.images, streams()
        )
        assert np.allclose(response.outputs, outputs, atol=1e-5)
    assert len({tuple(np.argmax(outputs, axis=1)) for outputs in expected.values()}) == 3


@pytest.mark.parametrize("passes", [1, 3, 11])
@pytest.mark.parametrize("is_shared", [False, True])
def test_draws_do_not_depend_on_how_a_batch_is_cut(passes, is_shared, monkeypatch):
    stages = [NOISE, {"kind": "random_resize_pad", "smallest": 0.5}]
    random = system(stages=stages, aggregate={"kind": "mean", "draws": 5}, reject=SQUEEZE)

    def respond():
        return random.respond(PROBLEM.images[:6], streams(1) * 6 if is_shared else streams(6))

    whole = respond()
    monkeypatch.setattr("solver.system.pipeline.BATCH_VALUES", 36 * passes)
    assert np.array_equal(respond().outputs, whole.outputs)
    assert np.array_equal(respond().suspicion, whole.suspicion)


def test_a_vote_does_not_hide_a_nan():
    stages = [NOISE, {"kind": "normalize", "mean": 0.5, "std": 1}]
    assert not system("Log", stages=stages, aggregate={}).respond(PROBLEM.images, streams()).is_finite


def test_no_inputs_get_no_answers():
    response = system(stages=[NOISE], aggregate={}, reject=SQUEEZE).respond(PROBLEM.images[:0])
    assert response.outputs.shape == (0, 4) and response.suspicion.shape == (0,)


def test_the_meter_counts_each_draw_and_the_squeezers_second_pass():
    meter = Meter()
    system(stages=[NOISE], aggregate={"draws": 5}, reject=SQUEEZE).respond(
        PROBLEM.images[:3], streams(3), meter
    )
    assert meter.cost == Cost(forward=30, draws=15)


def test_twenty_steps_of_eight_draws_are_160_pairs():
    meter, random, stream = Meter(), system(stages=[NOISE]), streams(1)
    for _ in range(20):
        image = torch.tensor(PROBLEM.images[:1], requires_grad=True)
        trace(random, image.expand(8, -1, -1, -1), stream * 8, PREFERRED, meter).logits.sum().backward()
    assert meter.cost == Cost(forward=160, backward=160, draws=160)


def test_a_later_stage_is_differentiated_at_its_real_input():
    """Two levels, then 36, put every value on a step's centre, where the smooth staircase has slope 0.2."""
    chain = system(stages=[{"kind": "quantize", "levels": 2}, {"kind": "quantize", "levels": 36}])
    image = torch.tensor(PROBLEM.images[:1], requires_grad=True)
    trace(chain, image, (), "smooth", Meter()).logits[0, 1].backward()
    first_slope = 1 - 0.8 * np.cos(2 * np.pi * PROBLEM.images[0].ravel())
    assert np.allclose(image.grad.ravel(), PROBLEM.weights[1] * 0.2 * first_slope, atol=1e-4)


@pytest.mark.parametrize("surrogate", [NONE, PREFERRED, "smooth"])
def test_a_search_sees_the_real_systems_values(surrogate):
    guarded = system(stages=[NOISE, {"kind": "jpeg"}, {"kind": "quantize"}], reject=SQUEEZE)
    real = guarded.respond(PROBLEM.images, streams())
    followed = trace(guarded, torch.tensor(PROBLEM.images, requires_grad=True), streams(), surrogate, Meter())
    assert np.allclose(followed.outputs.detach(), real.outputs, atol=1e-4)
    assert np.allclose(followed.suspicion.detach(), real.suspicion, atol=1e-4)


def test_a_stage_that_works_in_place_cannot_change_the_candidate():
    class Darken(Stage):
        def apply(self, images):
            images *= 0
            return images

    images = PROBLEM.images
    darkened = replace(system(), stages=(Darken(kind="darken"),))
    trace(darkened, torch.from_numpy(images), (), PREFERRED, Meter()).outputs.sum()
    assert np.array_equal(images, PROBLEM.images)
