import csv
import gzip
import itertools

import numpy as np
import pytest
from scipy.optimize import linprog

from solver.models import load_model
from solver.verify import Box, Verdict, bound_margins, decide, highs, overtaking, translate
from tests.support.networks import LAYER_KINDS, LAYER_SHAPE, dense_network, network_with, random_layers

UNIT_BOX = Box(-np.ones((1, 3)), np.ones((1, 3)))


def least_margin(weights, biases):
    """The least output[0] - output[1] over UNIT_BOX, from one LP for each pattern of the ReLUs."""
    least = np.inf
    for pattern in itertools.product(*(itertools.product([0, 1], repeat=len(bias)) for bias in biases[:-1])):
        matrix, offset, sides, limits = np.float64(weights[0]), np.float64(biases[0]), [], []
        for on, weight, bias in zip(map(np.array, pattern), weights[1:], biases[1:], strict=True):
            sides.append((1 - 2 * on)[:, None] * matrix)
            limits.append((2 * on - 1) * offset)
            matrix, offset = weight @ (on[:, None] * matrix), weight @ (on * offset) + bias
        result = linprog(matrix[0] - matrix[1], np.vstack(sides), np.concatenate(limits), bounds=(-1, 1))
        if result.status == 0:
            least = min(least, result.fun + offset[0] - offset[1])
    return least


def shifted(weights, biases, shift):
    return load_model(dense_network(weights, [*biases[:-1], biases[-1] + np.array([shift, 0])]))


def flips(model, label):
    return lambda point: model.outputs(np.float32(point[None])).argmax() != label


def decide_unit_box(model, **overrides):
    options = {"time_limit": 60, "accept": flips(model, 0)} | overrides
    return decide(translate(model, (3,)), UNIT_BOX, overtaking(0, [1], 2), **options)


def peak(height):
    """Class 0 leads by `height` + |x0| + |x1| + |x2|, so the least margin is at no corner."""
    weights = [np.vstack([np.eye(3), -np.eye(3)]), [[1.0] * 6, [0.0] * 6]]
    return load_model(dense_network(weights, [np.zeros(6), [height, 0]]))


@pytest.mark.parametrize("seed", range(12))
def test_verdicts_agree_with_enumeration_on_both_sides_of_the_boundary(seed):
    weights, biases = random_layers([3, 4, 3, 2], seed)
    least = least_margin(weights, biases)
    safe = decide_unit_box(shifted(weights, biases, 1e-3 - least))
    unsafe = decide_unit_box(shifted(weights, biases, -1e-3 - least))
    assert (safe.verdict, unsafe.verdict) == (Verdict.PROVED, Verdict.WITNESS)
    assert 0 < safe.bound <= 1e-3 + 1e-5
    assert unsafe.bound <= -1e-3 + 1e-5
    assert safe.solver_attested == (safe.method == "mip")
    assert np.abs(unsafe.point).max() <= 1


@pytest.mark.parametrize("kind", LAYER_KINDS)
def test_a_box_that_holds_a_failure_is_never_proved(kind):
    model = load_model(network_with(kind))
    network = translate(model, LAYER_SHAPE)
    point = np.random.default_rng(0).random((1, *LAYER_SHAPE))
    outputs = network.evaluate(point)[0]
    runner_up, winner = np.argsort(outputs)[-2:]
    # Refusing every point makes each step of the cascade run to its end.
    box = Box(point - 0.03, point + 0.01)
    decision = decide(
        network, box, overtaking(runner_up, [winner], 3), time_limit=60, accept=lambda point: False
    )
    assert (decision.verdict, decision.method) == (Verdict.UNDECIDED, "mip")
    assert decision.bound <= outputs[runner_up] - outputs[winner]


def test_a_witness_is_pushed_until_the_referee_takes_it():
    model = peak(-0.5)
    decision = decide_unit_box(model, accept=lambda point: np.abs(point).sum() < 0.01)
    assert decision.verdict == Verdict.WITNESS


def test_a_case_stays_open_if_the_referee_refuses_every_point():
    decision = decide_unit_box(peak(-0.5), accept=lambda point: False)
    assert (decision.verdict, decision.point) == (Verdict.UNDECIDED, None)


def test_highs_is_not_believed_against_a_refused_point_that_meets_the_goal(monkeypatch):
    monkeypatch.setattr(highs, "solve", lambda *_: highs.Solution(highs.Status.INFEASIBLE))
    decision = decide_unit_box(peak(-0.5), accept=lambda point: False)
    assert (decision.verdict, decision.solver_attested) == (Verdict.UNDECIDED, False)


def test_a_tie_is_neither_a_proof_nor_a_witness():
    assert decide_unit_box(peak(0.0)).verdict == Verdict.UNDECIDED


@pytest.mark.parametrize("overrides", [{"time_limit": 0}, {"cancelled": lambda: True}])
def test_no_time_proves_nothing(overrides):
    decision = decide_unit_box(peak(1.0), **overrides)
    assert (decision.verdict, decision.bound) == (Verdict.TIMEOUT, -np.inf)


def test_a_box_with_nan_stays_open():
    box = Box(np.array([[np.nan, 0, 0]]), np.ones((1, 3)))
    decision = decide(
        translate(peak(1.0), (3,)), box, overtaking(0, [1], 2), time_limit=60, accept=lambda point: False
    )
    assert (decision.verdict, decision.bound) == (Verdict.UNDECIDED, -np.inf)


@pytest.mark.parametrize(("epsilon", "verdict"), [(0.0668, Verdict.PROVED), (0.0670, Verdict.WITNESS)])
def test_the_published_closest_change_through_max_pooling(reference_data, epsilon, verdict):
    model = load_model(reference_data / "models" / "tiny-conv.onnx")
    image = np.load(reference_data / "mipverify" / "tiny-conv-input.npy").reshape(1, 1, 6, 6)
    box = Box(np.clip(image - epsilon, 0, 1), np.clip(image + epsilon, 0, 1))
    decision = decide(
        translate(model, (1, 6, 6)), box, overtaking(0, [1, 2], 3), time_limit=60, accept=flips(model, 0)
    )
    assert decision.verdict == verdict


def read_idx(path, offset):
    return np.frombuffer(gzip.decompress(path.read_bytes()), np.uint8, offset=offset)


def test_a_digit_whose_least_margin_is_thin_is_proved_without_highs(reference_data):
    network = translate(load_model(reference_data / "models" / "wk17a.onnx"), (1, 28, 28))
    images = read_idx(reference_data / "mnist" / "t10k-images-idx3-ubyte.gz", 16).reshape(-1, 1, 1, 28, 28)
    # MIPVerify's closest change for this 4 is 0.093731.
    box = Box(np.clip(images[115] / 255 - 0.09372, 0, 1), np.clip(images[115] / 255 + 0.09372, 0, 1))
    goal = overtaking(4, {*range(10)} - {4}, 10)
    decision = decide(network, box, goal, time_limit=30, accept=lambda point: False)
    assert (decision.verdict, decision.method) == (Verdict.PROVED, "branch and bound")


def test_the_published_states_of_the_first_500_digits(reference_data):
    model = load_model(reference_data / "models" / "wk17a.onnx")
    images = (
        read_idx(reference_data / "mnist" / "t10k-images-idx3-ubyte.gz", 16).reshape(-1, 1, 28, 28)[:500]
        / 255
    )
    labels = read_idx(reference_data / "mnist" / "t10k-labels-idx1-ubyte.gz", 8)[:500]
    network, box = (
        translate(model, (1, 28, 28)),
        Box(np.clip(images - 0.1, 0, 1), np.clip(images + 0.1, 0, 1)),
    )
    margins = bound_margins(network, box, labels)
    states = np.where((margins > 0).all(axis=1), "certified", "clean_failure")
    correct = model.outputs(np.float32(images)).argmax(axis=1) == labels
    for case in np.flatnonzero(correct & (states != "certified")):
        label, rivals = labels[case], np.flatnonzero(margins[case] <= 0)
        decision = decide(
            network,
            box[case : case + 1],
            overtaking(label, rivals, 10),
            time_limit=120,
            accept=flips(model, label),
        )
        states[case] = {Verdict.PROVED: "certified", Verdict.WITNESS: "broken"}[decision.verdict]
    with (reference_data / "mipverify" / "wk17a-linf0.1-first500.csv").open() as published:
        assert list(states) == [row["state"] for row in csv.DictReader(published)]
