import numpy as np
import pytest
from scipy.special import softmax

from solver.certificates import operators
from solver.certificates.network import Uncheckable
from solver.certificates.reading import read_network
from solver.models import load_model
from solver.system import System
from solver.verify import lowering, translate
from tests.support.networks import LAYER_KINDS, LAYER_SHAPE, GraphBuilder, network_with

IMAGES = np.random.default_rng(5).random((5, *LAYER_SHAPE), np.float32)


def outputs_as_read(model):
    network = read_network(System(model), LAYER_SHAPE)
    return np.array([network.evaluate(image.ravel()) for image in IMAGES])


def ending_in(*nodes, shape=LAYER_SHAPE):
    graph = GraphBuilder(shape)
    value = graph.dense(graph.input, 32, 4)
    for operator, *constants in nodes:
        value = graph.node(operator, value, *constants)
    return load_model(graph.content(value))


@pytest.mark.parametrize("kind", LAYER_KINDS)
def test_each_operator_is_read_as_onnxruntime_runs_it(kind):
    model = load_model(network_with(kind))
    np.testing.assert_allclose(outputs_as_read(model), model.outputs(IMAGES), atol=1e-4)


def test_channels_last_and_elementwise_extremes():
    model = ending_in(("Max", [0.1, 0, -1, 2], 0.05), ("Min", 0.3), ("Sum", 1.0, 2.0), shape=(4, 4, 2))
    np.testing.assert_allclose(outputs_as_read(model), model.outputs(IMAGES), atol=1e-5)
    assert read_network(System(model), LAYER_SHAPE).units == sum(translate(model, LAYER_SHAPE).widths[1:])


def test_a_final_softmax_is_dropped():
    model = ending_in(("Softmax",), ("Log",))
    np.testing.assert_allclose(
        softmax(outputs_as_read(model), axis=1), np.exp(model.outputs(IMAGES)), atol=1e-5
    )


@pytest.mark.parametrize("nodes", [[("Tanh",)], [("Softmax",), ("Neg",)], [("LogSoftmax",), ("Log",)]])
def test_what_is_not_piecewise_linear_is_refused(nodes):
    with pytest.raises(Uncheckable, match=nodes[0][0]):
        outputs_as_read(ending_in(*nodes))


def test_a_misread_operator_is_noticed(monkeypatch):
    monkeypatch.setitem(operators.RULES, "Neg", operators.RULES["Identity"])
    with pytest.raises(Uncheckable, match="disagrees with onnxruntime"):
        outputs_as_read(ending_in(("Neg",)))


def test_the_checker_reads_every_operator_that_the_verifier_does():
    assert operators.RULES.keys() == lowering.RULES.keys()
