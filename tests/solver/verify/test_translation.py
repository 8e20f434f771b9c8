import numpy as np
import pytest

from solver.models import load_model
from solver.verify import Unverifiable, folding, translate
from tests.support.networks import LAYER_KINDS, LAYER_SHAPE, GraphBuilder, dense_network, network_with

POINTS = np.random.default_rng(1).standard_normal((20, *LAYER_SHAPE)).astype(np.float32)


def model_ending(finish, shape=LAYER_SHAPE):
    graph = GraphBuilder(shape)
    return load_model(graph.content(finish(graph, graph.dense(graph.input, 32, 3))))


@pytest.mark.parametrize("kind", LAYER_KINDS)
def test_each_layer_kind_matches_onnxruntime(kind):
    model = load_model(network_with(kind))
    np.testing.assert_allclose(
        translate(model, LAYER_SHAPE).evaluate(POINTS), model.outputs(POINTS), atol=1e-4
    )


def test_every_reference_model_translates(reference_data):
    for path in sorted(reference_data.rglob("*.onnx")):
        model = load_model(path).raw()
        points = np.random.default_rng(2).random((2, *model.input_shape), dtype=np.float32)
        actual = translate(model, model.input_shape).evaluate(points)
        np.testing.assert_allclose(actual, model.outputs(points), atol=1e-3)


def test_the_affine_stage_comes_before_a_channels_last_transpose():
    model = model_ending(GraphBuilder.relu, shape=(4, 4, 2))
    scale, shift = np.array([2.0, -3.0]).reshape(2, 1, 1), np.array([0.5, 1.0]).reshape(2, 1, 1)
    actual = translate(model, LAYER_SHAPE, scale, shift).evaluate(POINTS)
    np.testing.assert_allclose(actual, model.outputs(np.float32(POINTS * scale + shift)), atol=1e-4)


@pytest.mark.parametrize("operator", ["Softmax", "LogSoftmax"])
def test_a_final_softmax_is_dropped(operator):
    network = translate(model_ending(lambda graph, scores: graph.node(operator, scores)), LAYER_SHAPE)
    bare = model_ending(lambda graph, scores: scores)
    assert network.drops_softmax
    np.testing.assert_allclose(network.evaluate(POINTS), bare.outputs(POINTS), atol=1e-5)


@pytest.mark.parametrize(
    ("finish", "message"),
    [
        (lambda graph, scores: graph.node("Tanh", scores), "Tanh"),
        (lambda graph, scores: graph.node("Mul", scores, scores), "Mul.*not linear"),
        (lambda graph, scores: graph.node("Div", 1.0, scores), "Div.*not linear"),
        (lambda graph, scores: graph.node("Softmax", scores, axis=0), "Softmax"),
        (lambda graph, scores: graph.node("Neg", graph.node("Softmax", scores)), "Softmax"),
        (lambda graph, scores: graph.node("Cast", graph.node("Cast", scores, to=6), to=1), "Cast"),
        (lambda graph, scores: graph.node("Dropout", scores, 0.5, True), "Dropout.*training"),
        (lambda graph, scores: graph.node("Add", scores, graph.node("RandomNormal", shape=[3])), "Random"),
    ],
)
def test_what_cannot_be_verified_is_named(finish, message):
    with pytest.raises(Unverifiable, match=message):
        translate(model_ending(finish), LAYER_SHAPE)


@pytest.mark.parametrize("weight", [np.nan, np.inf])
def test_weights_that_are_not_numbers_are_refused(weight):
    with pytest.raises(Unverifiable, match="NaN"):
        translate(load_model(dense_network([[[1.0, weight], [0, 1]]], [[0, 0]])), (2,))


def test_a_network_that_would_not_fit_in_memory_is_refused(monkeypatch):
    monkeypatch.setattr(folding, "MAX_ENTRIES", 100)
    with pytest.raises(Unverifiable, match="too large"):
        translate(load_model(network_with("dense")), LAYER_SHAPE)
