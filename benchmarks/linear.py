"""A classifier that costs next to nothing to run, for timing everything around it."""

import math

import numpy as np
from onnx import TensorProto, helper, numpy_helper


def linear_model(weights: np.ndarray) -> bytes:
    """An ONNX file for square grey images, from float32 `weights` [pixels, classes]."""
    side, classes = math.isqrt(len(weights)), weights.shape[1]
    graph = helper.make_graph(
        [
            helper.make_node("Flatten", ["x"], ["flat"]),
            helper.make_node("MatMul", ["flat", "weights"], ["y"]),
        ],
        "linear",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, ["batch", 1, side, side])],
        [helper.make_tensor_value_info("y", TensorProto.FLOAT, ["batch", classes])],
        [numpy_helper.from_array(weights, "weights")],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    return bytes(model.SerializeToString())
