"""Each operator's twin against onnxruntime, across the opsets in which its settings moved."""

import numpy as np
import onnx
import pytest
import torch
from onnx import helper

from solver.models import load_model
from tests.support.networks import GraphBuilder

SHAPE = (4, 3, 6)
RNG = np.random.default_rng(0)
IMAGES = RNG.standard_normal((2, *SHAPE)).astype(np.float32)
FOUR, KERNEL = RNG.standard_normal(4), RNG.standard_normal((4, 2, 3, 2))
SAME = object()  # stands for the model's input

CASES = [
    *(
        (operator, 22, (), {})
        for operator in ("Celu", "Mish", "Selu", "Softsign", "ThresholdedRelu", "Trilu")
    ),
    *((f"Reduce{kind}", 18, ([1, 3],), {}) for kind in ("L1", "L2", "LogSumExp", "Min", "SumSquare")),
    ("Attention", 23, (SAME, SAME), {"is_causal": 1}),
    ("Attention", 23, (SAME, SAME, RNG.standard_normal((3, 3))), {"scale": 0.3}),
    ("Clip", 8, (), {"min": -0.2, "max": 0.5}),
    ("ConvTranspose", 17, (KERNEL, FOUR), {"group": 2, "strides": [2, 3], "pads": [1, 0, 0, 1]}),
    ("ConvTranspose", 17, (KERNEL,), {"strides": [2, 2], "output_padding": [1, 1], "dilations": [2, 1]}),
    ("ConvTranspose", 17, (KERNEL,), {"strides": [2, 2], "auto_pad": "SAME_UPPER"}),
    ("CumSum", 17, (2,), {}),
    ("DepthToSpace", 17, (), {"blocksize": 2, "mode": "CRD"}),
    ("Einsum", 17, (SAME,), {"equation": "bcij,bckj->bik"}),
    ("GatherND", 17, ([[0, 3], [0, 1]],), {}),
    ("GroupNormalization", 21, (FOUR, FOUR), {"num_groups": 2}),
    ("InstanceNormalization", 8, (FOUR, FOUR), {}),
    ("LpNormalization", 17, (), {"axis": 1}),
    ("LRN", 8, (), {"size": 3, "alpha": 0.5}),
    ("Mean", 17, (1.0, SAME), {}),
    ("Pad", 8, (), {"pads": [0, 0, 1, 0, 0, 0, 0, 2], "value": 0.5}),
    ("ReduceSum", 11, (), {"axes": [2], "keepdims": 0}),
    ("Resize", 10, ([1.0, 1, 2, 0.5],), {"mode": "linear"}),
    ("Resize", 19, ("", "", [1, 4, 5, 4]), {"mode": "cubic", "antialias": 1}),
    ("Resize", 13, ("", [1.0, 1, 1.7, 2]), {"mode": "nearest", "nearest_mode": "ceil"}),
    ("RMSNormalization", 23, (np.arange(6.0),), {}),
    ("ScatterND", 17, ([[0, 2]], RNG.standard_normal((1, 3, 6))), {}),
    ("Slice", 9, (), {"starts": [1], "ends": [99], "axes": [3]}),
    ("Squeeze", 11, (), {"axes": [0]}),
    ("Tile", 17, ([1, 1, 2, 1],), {}),
    ("Upsample", 8, (), {"scales": [1.0, 1.0, 2.0, 2.0]}),
    ("Where", 17, (), {}),
]


def assert_twin_matches(graph, value):
    model = load_model(graph.content(graph.node("Reshape", value, [1, -1])))
    np.testing.assert_allclose(model.twin()(torch.from_numpy(IMAGES)), model.outputs(IMAGES), 1e-4, 1e-4)


@pytest.mark.parametrize(
    ("operator", "opset", "inputs", "attributes"), CASES, ids=[case[0] for case in CASES]
)
def test_the_twin_matches_onnxruntime(operator, opset, inputs, attributes):
    graph = GraphBuilder(SHAPE, opset=opset)
    inputs = [graph.input, *(graph.input if each is SAME else each for each in inputs)]
    if operator == "Where":
        inputs = [graph.node("Not", graph.node("Less", graph.input, 0.2)), graph.input, -1.0]
    assert_twin_matches(graph, graph.node(operator, *inputs, **attributes))


def test_a_branch_that_depends_only_on_a_shape_is_followed():
    def branch(operator):
        made = helper.make_tensor_value_info("made", onnx.TensorProto.FLOAT, None)
        return helper.make_graph([helper.make_node(operator, ["input"], ["made"])], operator, [], [made])

    graph = GraphBuilder(SHAPE, batch="batch")
    is_alone = graph.node("Equal", graph.node("Gather", graph.node("Shape", graph.input), 0), 1)
    assert_twin_matches(
        graph, graph.node("If", is_alone, then_branch=branch("Tanh"), else_branch=branch("Neg"))
    )
