"""Builders of small ONNX graphs with seeded random weights."""

from itertools import pairwise

import numpy as np
import onnx
from onnx import helper, numpy_helper


class GraphBuilder:
    """Each call adds a node and returns the name of its output. Arrays among the inputs become weights."""

    input = "input"

    def __init__(self, shape, seed=0, batch=1, opset=17):
        self.shape, self.batch, self.opset = tuple(shape), batch, opset
        self.rng = np.random.default_rng(seed)
        self.nodes, self.weights = [], []

    def random(self, *shape, spread=1.0):
        return (spread * self.rng.standard_normal(shape)).astype(np.float32)

    def node(self, operator, *inputs, **attributes):
        names = [value if isinstance(value, str) else self._store(value) for value in inputs]
        output = f"tensor{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def _store(self, value):
        array = np.asarray(value)
        array = array.astype(np.float32 if array.dtype.kind == "f" else array.dtype)
        self.weights.append(numpy_helper.from_array(array, f"weight{len(self.weights)}"))
        return self.weights[-1].name

    def dense(self, value, inputs, outputs):
        weights = self.random(outputs, inputs, spread=inputs**-0.5)
        flat = self.node("Flatten", value)
        return self.node("Gemm", flat, weights, self.random(outputs, spread=0.2), transB=1)

    def conv(self, value, inputs, outputs, size, **attributes):
        kernel = self.random(outputs, inputs, size, size, spread=1 / size)
        return self.node("Conv", value, kernel, self.random(outputs, spread=0.2), **attributes)

    def relu(self, value):
        return self.node("Relu", value)

    def proto(self, output):
        declared = helper.make_tensor_value_info(
            self.input, onnx.TensorProto.FLOAT, [self.batch, *self.shape]
        )
        result = helper.make_tensor_value_info(output, onnx.TensorProto.FLOAT, None)
        graph = helper.make_graph(self.nodes, "test", [declared], [result], self.weights)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", self.opset)], ir_version=9)

    def content(self, output):
        return self.proto(output).SerializeToString()


def dense_network(weights, biases, shape=None, batch=1):
    """The bytes of a ReLU network with the given [outputs, inputs] matrices."""
    graph = GraphBuilder(shape or (np.shape(weights[0])[1],), batch=batch)
    value = graph.node("Flatten", graph.input)
    for depth, (matrix, bias) in enumerate(zip(weights, biases, strict=True)):
        value = graph.relu(value) if depth else value
        value = graph.node("Gemm", value, np.float32(matrix), np.float32(bias), transB=1)
    return graph.content(value)


def random_layers(widths, seed):
    """Weights and biases for `dense_network`."""
    graph = GraphBuilder((), seed)
    weights = [graph.random(outputs, inputs) for inputs, outputs in pairwise(widths)]
    return weights, [graph.random(outputs, spread=0.5) for outputs in widths[1:]]


def _residual(graph, value):
    inner = graph.conv(graph.relu(graph.conv(value, 2, 2, 3, pads=[1] * 4)), 2, 2, 1)
    return graph.node("Add", inner, value)


def _batch_norm(graph, value):
    statistics = [graph.random(2), graph.random(2), graph.random(2), np.abs(graph.random(2)) + 0.5]
    return graph.node("BatchNormalization", value, *statistics)


def _computed_reshape(graph, value):
    batch = graph.node("Gather", graph.node("Shape", value), [0])
    return graph.node("Reshape", value, graph.node("Concat", batch, [-1], axis=0))


def _elementwise(graph, value):
    scaled = graph.node("Mul", graph.random(2, 1, 1), graph.node("Sub", graph.random(4), value))
    return graph.node("Neg", graph.node("Div", scaled, 3.0))


def _pool(operator, **attributes):
    return lambda graph, value: graph.node(operator, value, **attributes)


LAYER_SHAPE = (2, 4, 4)

# Each maps a tensor of LAYER_SHAPE to one with the given number of entries.
LAYER_KINDS = {
    "dense": (6, lambda graph, value: graph.dense(value, 32, 6)),
    "matmul": (24, lambda graph, value: graph.node("MatMul", value, graph.random(4, 3))),
    "matmul from the left": (24, lambda graph, value: graph.node("MatMul", graph.random(3, 4), value)),
    "matmul with a vector": (8, lambda graph, value: graph.node("MatMul", value, graph.random(4))),
    "strided conv": (12, lambda graph, value: graph.conv(value, 2, 3, 3, strides=[2, 2], pads=[1, 0, 1, 2])),
    "grouped conv": (16, lambda graph, value: graph.conv(value, 1, 4, 2, group=2, dilations=[2, 2])),
    "same conv": (32, lambda graph, value: graph.conv(value, 2, 2, 2, auto_pad="SAME_LOWER")),
    "average pool": (8, _pool("AveragePool", kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)),
    "padded average": (32, _pool("AveragePool", kernel_shape=[3, 3], pads=[1] * 4, count_include_pad=1)),
    "global average": (2, _pool("GlobalAveragePool")),
    "mean": (8, _pool("ReduceMean", axes=[2])),
    "max pool": (8, _pool("MaxPool", kernel_shape=[2, 2], strides=[2, 2])),
    "padded max pool": (8, _pool("MaxPool", kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)),
    "ceiling max pool": (8, _pool("MaxPool", kernel_shape=[3, 3], strides=[2, 2], ceil_mode=1)),
    "leaky relu": (32, _pool("LeakyRelu", alpha=0.2)),
    "prelu": (32, lambda graph, value: graph.node("PRelu", value, graph.random(2, 1, 1))),
    "clip": (32, lambda graph, value: graph.node("Clip", value, -0.2, 0.4)),
    "one-sided clip": (32, lambda graph, value: graph.node("Clip", value, "", 0.1)),
    "batch norm": (32, _batch_norm),
    "residual": (32, _residual),
    "pad": (50, lambda graph, value: graph.node("Pad", value, [0, 0, 1, 0, 0, 0, 0, 1], 0.5)),
    "reflect": (48, lambda graph, value: graph.node("Pad", value, [0, 0, 1, 0, 0, 0, 1, 0], mode="reflect")),
    "slice": (16, lambda graph, value: graph.node("Slice", value, [3], [0], [3], [-2])),
    "transpose": (32, _pool("Transpose", perm=[0, 2, 3, 1])),
    "concat": (64, lambda graph, value: graph.node("Concat", value, graph.relu(value), axis=2)),
    "computed reshape": (32, _computed_reshape),
    "elementwise": (32, _elementwise),
}


def network_with(kind, seed=0):
    """The bytes of a three-class network on LAYER_SHAPE with one of LAYER_KINDS in its middle."""
    size, layer = LAYER_KINDS[kind]
    graph = GraphBuilder(LAYER_SHAPE, seed)
    front = graph.conv(graph.relu(graph.conv(graph.input, 2, 2, 3, pads=[1] * 4)), 2, 2, 1)
    hidden = graph.relu(graph.dense(layer(graph, front), size, 5))
    return graph.content(graph.dense(hidden, 5, 3))
