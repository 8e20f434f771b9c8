import numpy as np
import pytest
import torch

from solver.models import UnsupportedOperator, load_model
from tests.support.networks import LAYER_KINDS, LAYER_SHAPE, GraphBuilder, network_with

SMOOTH = [
    "Elu",
    "Erf",
    "Gelu",
    "HardSigmoid",
    "HardSwish",
    "LogSoftmax",
    "Sigmoid",
    "Softmax",
    "Softplus",
    "Tanh",
]


def assert_twin_matches(model, shape):
    images = np.random.default_rng(1).standard_normal((3, *shape)).astype(np.float32)
    actual = model.twin()(torch.from_numpy(images))
    np.testing.assert_allclose(actual, model.outputs(images), rtol=1e-4, atol=1e-4)


def model_with(operator, *inputs, opset=20, shape=LAYER_SHAPE):
    graph = GraphBuilder(shape, opset=opset)
    return load_model(graph.content(graph.dense(graph.node(operator, graph.input, *inputs), 32, 3)))


@pytest.mark.parametrize("kind", LAYER_KINDS)
def test_each_layer_kind_matches_onnxruntime(kind):
    assert_twin_matches(load_model(network_with(kind)), LAYER_SHAPE)


@pytest.mark.parametrize("operator", SMOOTH)
def test_each_smooth_operator_matches_onnxruntime(operator):
    assert_twin_matches(model_with(operator), LAYER_SHAPE)


def test_an_old_softmax_spans_the_trailing_axes():
    assert_twin_matches(model_with("Softmax", opset=11), LAYER_SHAPE)


def test_layer_norm_matches_onnxruntime():
    assert_twin_matches(model_with("LayerNormalization", [1.0, 2.0, 3.0, 4.0], [0.5] * 4), LAYER_SHAPE)


def test_a_channels_last_twin_takes_channels_first():
    assert_twin_matches(model_with("Relu", shape=(4, 4, 2)), LAYER_SHAPE)


def test_every_reference_model_matches_onnxruntime(reference_data):
    for path in sorted(reference_data.rglob("*.onnx")):
        model = load_model(path).raw()
        assert_twin_matches(model, model.input_shape)


def test_gradients_match_finite_differences_of_onnxruntime():
    model, step = model_with("Tanh"), 1e-2
    with torch.inference_mode():
        twin = model.twin()
    image = torch.full((1, *LAYER_SHAPE), 0.3, requires_grad=True)
    twin(image)[0, 1].backward()
    nudges = step * np.eye(32, dtype=np.float32).reshape(32, *LAYER_SHAPE)
    expected = (model.outputs(0.3 + nudges) - model.outputs(0.3 - nudges))[:, 1] / (2 * step)
    np.testing.assert_allclose(image.grad.ravel(), expected, atol=1e-3)


def test_an_unknown_operator_is_named_and_the_model_still_runs():
    model = model_with("Sin")
    with pytest.raises(UnsupportedOperator, match="Sin"):
        model.twin()
    assert model.outputs(np.zeros((1, *LAYER_SHAPE), np.float32)).shape == (1, 3)


@pytest.mark.parametrize("kind", ["average pool", "batch norm", "pad"])
def test_the_twin_follows_its_input_to_another_device(kind):
    scores = load_model(network_with(kind)).twin()(torch.empty(2, *LAYER_SHAPE, device="meta"))
    assert (scores.device.type, scores.shape) == ("meta", (2, 3))
