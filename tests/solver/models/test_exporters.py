"""One linear classifier, written as each exporter would write it, must get the verdicts of its closed form."""

from dataclasses import replace

import numpy as np
import onnx
import pytest
import torch
from onnx import TensorProto, helper
from scipy.special import expit, softmax

from solver.aligning import aligned
from solver.certificates.checker import Checker
from solver.certificates.network import Uncheckable
from solver.certificates.reading import read_network
from solver.datasets import Dataset
from solver.datasets.excerpt import excerpt
from solver.errors import Ambiguous, InputError
from solver.evaluation import Evaluation
from solver.evaluation.particulars import work_out
from solver.evidence import Outcome
from solver.fit import require_fit
from solver.models import load_model
from solver.preflight import preflight
from solver.protocol import parse_protocol
from solver.system import System
from solver.system.assembly import assemble
from solver.verify import Unverifiable, translate
from tests.support.linear import SHAPE, LinearProblem, document
from tests.support.networks import GraphBuilder

ML = {"domain": "ai.onnx.ml"}
MANY, TWO = LinearProblem.random(count=12), LinearProblem.random(seed=1, count=12, classes=2)
SLOPE, OFFSET = np.diff(TWO.weights, axis=0), np.diff(TWO.bias)
COLOUR = np.random.default_rng(0).integers(0, 256, (3, 3, 5, 4)).astype(np.float32) / 255


def linear(graph, weights, bias, value="input"):
    return graph.node("Add", graph.node("MatMul", graph.node("Flatten", value), weights.T), bias)


def lone(*endings, slope=SLOPE, offset=OFFSET):
    graph = GraphBuilder(SHAPE, batch="unk__1")
    value = graph.node("Squeeze", linear(graph, slope, offset), [1])
    for operator in endings:
        value = graph.node(operator, value)
    return graph.content(value)


def from_scikit_learn(labels, weights, bias, ending, says=None):
    """A scaler and a linear classifier, with a label and a dictionary of probabilities."""
    graph, kind = (
        GraphBuilder((36,), batch=None, opset=9),
        "strings" if isinstance(labels[0], str) else "ints",
    )
    scaled = graph.node("Scaler", graph.input, offset=[0.5] * 36, scale=[2.0] * 36, **ML)
    settings = {
        "coefficients": (weights / 2).ravel().tolist(),
        "intercepts": (bias + weights.sum(axis=1) / 2).tolist(),
        f"classlabels_{kind}": says or labels,
    }
    graph.nodes.append(
        helper.make_node(
            "LinearClassifier", [scaled], ["label", "p"], post_transform=ending, **settings, **ML
        )
    )
    value = graph.node("Normalizer", "p", norm="L1", **ML) if ending == "SOFTMAX" else "p"
    keys = {f"classlabels_{kind.replace('ints', 'int64s')}": labels}
    proto = graph.proto(graph.node("ZipMap", value, **keys, **ML))
    proto.graph.output.add(name="label")
    proto.opset_import.append(helper.make_opsetid(ML["domain"], 1))
    return proto.SerializeToString()


def binary_perceptron():
    graph = GraphBuilder((36,), batch=None, opset=14)
    chance = graph.node("Sigmoid", linear(graph, SLOPE, OFFSET))
    return graph.content(graph.node("Concat", graph.node("Sub", 1.0, chance), chance, axis=1))


def from_keras(sides=(5, 4), given=TensorProto.FLOAT, scale=1 / 255, batch="unk__7"):
    graph = GraphBuilder((*sides, 3), batch=batch, opset=13)
    pixels = graph.node("Mul", graph.node("Cast", graph.input, to=TensorProto.FLOAT), scale)
    planes = graph.node("Transpose", pixels, perm=[0, 3, 1, 2])
    features = graph.relu(graph.conv(planes, 3, 4, 2, auto_pad="SAME_UPPER", strides=[2, 2]))
    pooled = graph.node("GlobalAveragePool", features)
    proto = graph.proto(graph.node("Softmax", linear(graph, graph.random(3, 4), graph.random(3), pooled)))
    proto.graph.input[0].type.tensor_type.elem_type = given
    return load_model(proto.SerializeToString())


def observed(model, data, **spec):
    protocol = parse_protocol(document(system=spec))
    seen = preflight(protocol, assemble(protocol.system, model), data, list(range(len(data))))
    return {each.code: each for each in seen}


def evaluated(content, problem, methods, **spec):
    protocol, model = parse_protocol(document(system=spec, search={"methods": methods})), load_model(content)
    data = Dataset(problem.levels, problem.labels)
    indexes = require_fit(protocol, assemble(protocol.system, model), data)
    particulars = work_out(protocol, model, None, data, indexes)
    system = particulars.system(protocol, model)
    evaluation, cases = Evaluation(protocol, system, SHAPE, particulars=particulars), data.cases(indexes)
    checker, states = Checker(protocol, system, SHAPE), []
    for case, found in zip(cases, evaluation.screen(cases), strict=True):
        made = found.attempts + (
            evaluation.settle(case, protocol.search, []).attempts if found.unsettled else []
        )
        outcomes = {attempt.outcome for attempt in made}
        if Outcome.PROVED in outcomes:
            assert checker.check(case, made[-1].certificate).confirmed
        state = (
            "certified" if Outcome.PROVED in outcomes else "broken" if Outcome.WITNESS in outcomes else "open"
        )
        states.append(state if made else "clean_failure")
    return states, evaluation.notices


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        (lone(), TWO),
        (lone("Sigmoid"), TWO),
        (binary_perceptron(), TWO),
        (from_scikit_learn([0, 1], np.r_[-SLOPE, SLOPE], np.r_[-OFFSET, OFFSET], "LOGISTIC"), TWO),
        (from_scikit_learn(list("abcd"), MANY.weights, MANY.bias, "SOFTMAX"), MANY),
    ],
    ids=["logit", "sigmoid", "perceptron", "logistic", "multinomial"],
)
def test_verdicts_match_the_closed_form_and_certificates_are_confirmed(content, problem):
    assert {"certified", "broken"} <= set(problem.states(0.04))
    assert evaluated(content, problem, ["verify"])[0] == problem.states(0.04)
    model = load_model(content)
    np.testing.assert_allclose(
        model.twin()(torch.tensor(problem.images)), model.outputs(problem.images), 0, 1e-5
    )


def test_a_model_without_a_twin_is_attacked_by_its_scores_and_says_so():
    few = replace(MANY, levels=MANY.levels[2:5], labels=MANY.labels[2:5])
    graph = GraphBuilder(SHAPE)
    content = graph.content(graph.node("Asinh", linear(graph, few.weights, few.bias)))
    states, notices = evaluated(content, few, ["attack", "verify"])
    assert states == [state.replace("certified", "open") for state in few.states(0.04)] and "broken" in states
    assert "Gradient attacks cannot run" in notices[-1] and all("Asinh" in notice for notice in notices)


def test_a_lone_output_is_two_classes_and_a_tie_is_class_0():
    logits = np.diff(TWO.scores(TWO.images))[:, 0]
    np.testing.assert_allclose(
        softmax(load_model(lone()).outputs(TWO.images), 1)[:, 1], expit(logits), 0, 1e-5
    )
    np.testing.assert_allclose(load_model(lone()).raw().outputs(TWO.images)[:, 0], logits, 0, 1e-5)
    for endings in [(), ("Sigmoid",)]:
        tied = load_model(lone(*endings, slope=0 * SLOPE, offset=0 * OFFSET)).outputs(TWO.images)
        assert (tied[:, 0] == tied[:, 1]).all()


@pytest.mark.parametrize(("ending", "truth"), [("Tanh", "logits"), ("HardSigmoid", "probabilities")])
def test_a_lone_output_of_unknown_kind_is_a_question(ending, truth):
    model = load_model(lone(ending))
    with pytest.raises(Ambiguous) as caught:
        System(model).require_shape(SHAPE)
    assert caught.value.place == "system.outputs" and truth in caught.value.choices
    system = assemble(parse_protocol(document(system={"outputs": truth})).system, model)
    assert (system.respond(TWO.images).predictions == TWO.scores(TWO.images).argmax(axis=1)).all()


def test_a_linear_output_that_is_cut_at_a_half_is_not_taken_for_a_logit():
    model, data = (
        load_model(lone(slope=SLOPE / 50, offset=OFFSET / 50 + 0.5)),
        Dataset(TWO.levels, TWO.labels),
    )
    assert observed(model, data)["outputs"].level == "blocking"
    assert observed(model, data, outputs="probabilities")["outputs"].level == "ok"
    assert observed(load_model(lone()), data)["outputs"].level == "ok"


def test_a_models_own_class_numbers_are_not_taken_for_indexes():
    model = load_model(from_scikit_learn([1, 2, 3, 7], MANY.weights, MANY.bias, "SOFTMAX"))
    for labels, indexes in [([1, 2], [0, 1]), ([7, 3], [3, 2]), ([0, 3], [0, 3])]:
        data = aligned(Dataset(MANY.levels[:2], np.array(labels)), model)
        assert data.labels.tolist() == aligned(data, model).labels.tolist() == indexes
    stored = excerpt(MANY.levels[:2], np.arange(2), np.array([1, 2]), 2)
    assert aligned(stored, model).labels.tolist() == [1, 2]
    with pytest.raises(InputError, match="label 5 is none"):
        aligned(Dataset(MANY.levels[:2], np.array([1, 5])), model)


def test_a_label_that_does_not_follow_the_scores_is_refused():
    with pytest.raises(InputError, match="does not follow its scores"):
        load_model(from_scikit_learn([0, 1], TWO.weights, TWO.bias, "NONE", says=[1, 0]))


@pytest.mark.parametrize(
    ("settings", "obstacle"),
    [
        ({"given": TensorProto.UINT8}, "rounded to uint8"),
        ({"given": TensorProto.FLOAT16, "scale": 1.0}, "rounded to float16"),
        ({"batch": 3, "scale": 1.0}, "fixed batch of 3"),
        ({"sides": ("unk__8", "unk__9"), "scale": 1.0}, ""),
    ],
)
def test_other_inputs_give_the_same_scores_and_are_proved_or_refused_by_name(settings, obstacle):
    model, expected = from_keras(**settings), from_keras().outputs(255 * COLOUR)
    np.testing.assert_allclose(model.outputs(COLOUR), expected, atol=1e-3)
    np.testing.assert_allclose(model.twin()(torch.tensor(COLOUR)), expected, atol=1e-5)
    if not obstacle:
        np.testing.assert_allclose(
            softmax(translate(model, (3, 5, 4)).evaluate(COLOUR), 1), expected, atol=1e-5
        )
        assert read_network(System(model), (3, 5, 4)).drops_softmax
        return
    with pytest.raises(Unverifiable, match=obstacle):
        translate(model, (3, 5, 4))
    with pytest.raises(Uncheckable, match=obstacle):
        read_network(System(model), (3, 5, 4))


def test_the_wrong_scale_blocks_a_launch():
    data, levels = Dataset(COLOUR, np.arange(3)), [{"kind": "normalize", "mean": 0, "std": 1 / 255}]
    for model, right, wrong in [
        (from_keras(), levels, []),
        (from_keras(given=TensorProto.UINT8), [], levels),
    ]:
        assert observed(model, data, stages=wrong)["ranges"].level == "blocking"
        assert observed(model, data, stages=right)["ranges"].level == "ok"


def test_a_flat_input_in_the_other_order_is_noticed():
    problem, shape = LinearProblem.random(count=120), (3, 3, 4)
    graph, planes = GraphBuilder((36,)), problem.levels.reshape(-1, *shape[1:], 3).transpose(0, 3, 1, 2)
    model = load_model(graph.content(linear(graph, problem.weights, problem.bias)))
    assert "pixel after pixel" in observed(model, Dataset(planes, problem.labels))["accuracy"].message


def test_a_fixed_batch_whose_rows_mix_is_refused():
    graph = GraphBuilder((4,), batch=8)
    with pytest.raises(InputError, match="rest of the batch"):
        load_model(graph.content(graph.node("Softmax", graph.input, axis=0)))


def test_versions_past_onnxruntimes_are_run_only_if_their_meaning_is_known():
    proto = onnx.load_model_from_string(MANY.onnx())
    proto.ir_version = 99
    model = load_model(proto.SerializeToString())
    np.testing.assert_allclose(model.outputs(MANY.images), MANY.scores(MANY.images), atol=1e-5)
    proto.opset_import[0].version = 99
    with pytest.raises(InputError, match="opset 99"):
        load_model(proto.SerializeToString())
