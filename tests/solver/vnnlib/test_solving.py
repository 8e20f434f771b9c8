import numpy as np
import pytest

from benchmarks.counterexamples import is_counterexample
from solver.errors import InputError
from solver.models import load_model
from solver.vnnlib import Answer, solve
from tests.support.networks import GraphBuilder, dense_network

SQUARE = "(and (<= -1 X_0 1) (<= -1 X_1 1))"


@pytest.fixture
def ask(tmp_path):
    def ask(content, *formulas, inputs=2, outputs=2, timeout=60):
        names = [f"X_{index}" for index in range(inputs)] + [f"Y_{index}" for index in range(outputs)]
        lines = [f"(declare-const {name} Real)" for name in names] + [f"(assert {each})" for each in formulas]
        (tmp_path / "spec.vnnlib").write_text("\n".join(lines))
        return solve(load_model(content), tmp_path / "spec.vnnlib", timeout)

    return ask


def absolute_values():
    """Y_0 = |X_0| and Y_1 = |X_1|."""
    return dense_network([np.vstack([np.eye(2), -np.eye(2)]), np.hstack([np.eye(2)] * 2)], [[0] * 4, [0] * 2])


def identity_then(operator):
    graph = GraphBuilder((2,))
    return graph.content(graph.node(operator, graph.input))


@pytest.mark.parametrize(
    ("formula", "answer"),
    [
        ("true", "sat"),
        ("false", "unsat"),
        ("(>= Y_0 1)", "sat"),
        ("(>= Y_0 1.0001)", "unsat"),
        ("(> Y_0 1)", "unknown"),
        ("(>= Y_0 1.00000000000000000001)", "unknown"),
        ("(and (>= Y_0 0.6) (>= Y_1 0.6) (<= (+ Y_0 Y_1) 1.19))", "unsat"),
        ("(and (>= Y_0 0.6) (>= Y_1 0.6) (<= (+ Y_0 Y_1) 1.2001))", "sat"),
        ("(< Y_0 (- X_0 0.001))", "unsat"),
        ("(and (>= X_0 0) (<= X_0 X_1) (>= Y_0 (+ Y_1 0.01)))", "unsat"),
        ("(and (<= X_0 X_1) (>= Y_0 (+ Y_1 0.01)))", "sat"),
        ("(or (and (<= -0.1 X_0 0.1) (>= Y_0 0.2)) (and (>= X_0 0.5) (<= Y_0 0.4)))", "unsat"),
        ("(or (and (<= -0.1 X_0 0.1) (>= Y_0 0.2)) (and (>= X_0 0.5) (<= Y_0 0.6)))", "sat"),
        ("(and (= X_0 0.1) (= X_1 0.3) (<= Y_0 Y_1))", "sat"),
        ("(and (= X_0 0.1) (= X_1 0.3) (>= Y_0 Y_1))", "unsat"),
    ],
)
def test_answers_worked_out_by_hand(ask, formula, answer):
    result = ask(absolute_values(), SQUARE, formula)
    assert (result.answer, result.counterexample is not None) == (answer, answer == "sat")


def test_inputs_are_numbered_in_the_layout_that_the_model_declares(ask):
    content = dense_network([np.eye(12)[[1, 3]]], [[0, 0]], shape=(2, 2, 3))
    box = [f"(<= {index} X_{index} {index}.5)" for index in range(12)]
    assert ask(content, *box, "(>= Y_0 1.6)", inputs=12).answer == Answer.UNSAT
    found = ask(content, *box, "(>= Y_0 1.4)", inputs=12).counterexample
    assert found.outputs.tolist() == found.inputs[[1, 3]].tolist()


@pytest.mark.parametrize("head", ["Softmax", "LogSoftmax"])
def test_after_a_softmax_only_the_order_of_outputs_is_decided(ask, head):
    box, content = "(and (<= 2 X_0 3) (<= 0 X_1 1))", identity_then(head)
    assert ask(content, box, "(<= Y_0 Y_1)").answer == Answer.UNSAT
    assert ask(content, box, "(> Y_0 Y_1)").answer == Answer.SAT
    for formula in ("(<= Y_0 1)", "(<= Y_0 (+ Y_1 0.99))", "(<= Y_0 (* 2 Y_1))", "(<= Y_0 X_1)"):
        with pytest.raises(InputError, match=r"line 6: model\.onnx ends in a softmax"):
            ask(content, box, formula)


def test_a_file_for_another_model_is_refused(ask):
    with pytest.raises(
        InputError, match=r"line 3: the inputs end at X_2, but those of model\.onnx end at X_1"
    ):
        ask(absolute_values(), SQUARE, "(= X_2 0)", inputs=3)
    with pytest.raises(InputError, match="line 3: the outputs end at Y_0"):
        ask(absolute_values(), SQUARE, outputs=1)


def test_an_operator_that_cannot_be_verified_is_named(ask):
    with pytest.raises(InputError, match=r"^model\.onnx: The operator Tanh cannot be verified\. Use a model"):
        ask(identity_then("Tanh"), SQUARE)


def test_no_time_proves_nothing(ask):
    assert ask(absolute_values(), SQUARE, "(>= Y_0 2)", timeout=1e-9).answer == Answer.TIMEOUT


@pytest.mark.parametrize(
    ("model", "specification", "answer"),
    [
        ("test/test_nano", "test/test_nano", "unsat"),
        ("test/test_sat", "test/test_prop", "sat"),
        ("acasxu/ACASXU_run2a_1_1_batch_2000", "acasxu/prop_2", "unsat"),
        ("acasxu/ACASXU_run2a_1_5_batch_2000", "acasxu/prop_2", "sat"),
        ("verivital/Convnet_avgpool", "verivital/specs/avgpool_specs/prop_4_0.02", "sat"),
        ("verivital/Convnet_maxpool", "verivital/specs/maxpool_specs/prop_8_0.004", "unsat"),
    ],
)
def test_published_answers(reference_data, model, specification, answer):
    folder = reference_data / "vnncomp2021"
    paths = folder / f"{model}.onnx", folder / f"{specification}.vnnlib"
    result = solve(*paths)
    assert result.answer == answer
    assert is_counterexample(*paths, str(result.counterexample)) == (answer == "sat")
