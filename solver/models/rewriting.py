"""The part of a model that makes its scores, in standard operators.

In real arithmetic each rewriting gives the same scores. The twin, the verifier and the checker read the result,
and each compares its reading with onnxruntime's run of the file itself.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import onnx
from onnx import helper, inliner, numpy_helper

from solver.models.binary import Lone
from solver.models.protos import ML, STANDARD_DOMAINS, Wiring, attributes_of, operator_of, opset_of
from solver.models.signature import Signature

_LEAST_OPSET = 9


class _Writer:
    """Collects a graph's new nodes. Arrays among a node's inputs become weights."""

    def __init__(self, graph: onnx.GraphProto) -> None:
        self.wiring = Wiring(graph)
        self.nodes: list[onnx.NodeProto] = []
        self._taken = {*self.wiring.makers, *self.wiring.stored, *(each.name for each in graph.input)}

    def add(self, operator: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self._store(value) for value in inputs]
        self.keep(helper.make_node(operator, names, [self._fresh()], **attributes))
        return self.nodes[-1].output[0]

    def keep(self, node: onnx.NodeProto) -> None:
        self.nodes.append(node)
        self.wiring.makers |= dict.fromkeys(node.output, node)

    def column(self, name: str) -> str:
        return self.add("Reshape", name, np.array([-1, 1]))

    def two_logits(self, logit: str) -> str:
        column = self.column(logit)
        return self.add("Concat", self.add("Sub", column, column), column, axis=1)

    def _store(self, value: np.ndarray) -> str:
        tensor = numpy_helper.from_array(value, self._fresh())
        self.wiring.stored[tensor.name] = tensor
        self.keep(helper.make_node("Constant", [], [tensor.name], value=tensor))
        return tensor.name

    def _fresh(self) -> str:
        name = f"rewritten {len(self._taken)}"
        while name in self._taken:
            name += "'"
        self._taken.add(name)
        return name


def plain_form(proto: onnx.ModelProto, signature: Signature, lone: Lone | None) -> onnx.ModelProto:
    """Its only output is the scores. `proto` is used up."""
    proto = inliner.inline_local_functions(proto) if proto.functions else proto
    if not opset_of(proto):
        proto.opset_import.append(helper.make_opsetid(STANDARD_DOMAINS[0], _LEAST_OPSET))
    writer = _Writer(proto.graph)
    needed = writer.wiring.behind(signature.output_name)
    for node in proto.graph.node:
        _rewrite(writer, node, needed)
    scores = _paired(writer, signature, lone)
    if signature.copies == 1 and (lone or signature.output_count == 2):
        scores = _sigmoid_as_softmax(writer, scores)
    return _keeping(proto, writer, scores)


def _rewrite(writer: _Writer, node: onnx.NodeProto, needed: set[str]) -> None:
    rule = _RULES.get(operator_of(node))
    wanted = [name for name in node.output if name in needed]
    if rule and wanted == node.output[-1:] and (result := rule(writer, node, attributes_of(node))):
        writer.keep(helper.make_node("Identity", [result], wanted))
    elif wanted:
        writer.keep(node)


def _keeping(proto: onnx.ModelProto, writer: _Writer, scores: str) -> onnx.ModelProto:
    needed = writer.wiring.behind(scores)
    kept = onnx.GraphProto(node=[node for node in writer.nodes if not needed.isdisjoint(node.output)])
    for field in ("node", "output", "value_info"):
        proto.graph.ClearField(field)
    proto.graph.node.extend(kept.node)
    proto.graph.output.add(name=scores)
    return proto


def _paired(writer: _Writer, signature: Signature, lone: Lone | None) -> str:
    if lone is None:
        return signature.output_name
    if lone is Lone.LOGIT:
        return writer.two_logits(signature.output_name)
    column = writer.column(signature.output_name)
    return writer.add("Concat", writer.add("Sub", np.ones(1, signature.output_dtype), column), column, axis=1)


def _sigmoid_as_softmax(writer: _Writer, scores: str) -> str:
    """[1 - sigmoid(z), sigmoid(z)] is softmax([0, z]), which proofs can drop and which rounds to 0 far later."""
    wiring, pair = writer.wiring, writer.wiring.origin(scores)
    if operator_of(pair) != "Concat" or len(pair.input) != 2:
        return scores
    rest, sigmoid = map(wiring.origin, pair.input)
    if (operator_of(rest), operator_of(sigmoid)) != ("Sub", "Sigmoid"):
        return scores
    whole = wiring.constant(rest.input[0])
    if whole is None or not (whole == 1).all() or wiring.origin(rest.input[1]).output != sigmoid.output:
        return scores
    return writer.add("Softmax", writer.two_logits(sigmoid.input[0]), axis=1)


def _as_float(writer: _Writer, node: onnx.NodeProto) -> str:
    return writer.add("Cast", node.input[0], to=onnx.TensorProto.FLOAT)


def _scaler(writer: _Writer, node: onnx.NodeProto, settings: dict[str, Any]) -> str:
    offset, scale = (np.array(settings[key], np.float32) for key in ("offset", "scale"))
    return writer.add("Mul", writer.add("Sub", _as_float(writer, node), offset), scale)


def _linear_classifier(writer: _Writer, node: onnx.NodeProto, settings: dict[str, Any]) -> str:
    biases, ending = (
        np.array(settings.get("intercepts", []), np.float32),
        settings.get("post_transform", "NONE"),
    )
    if len(biases) < 2 or ending not in ("NONE", "SOFTMAX", "LOGISTIC"):
        return ""
    weights = np.array(settings["coefficients"], np.float32).reshape(len(biases), -1)
    row = writer.add("Reshape", _as_float(writer, node), np.array([-1, weights.shape[1]]))
    is_binary = len(biases) == 2 and biases[0] == -biases[1] and np.array_equal(weights[0], -weights[1])
    if ending == "LOGISTIC" and is_binary:
        logit = writer.add("Gemm", row, weights[1:], biases[1:], transB=1)
        return writer.add("Softmax", writer.two_logits(logit), axis=1)
    logits = writer.add("Gemm", row, weights, biases, transB=1)
    if ending == "SOFTMAX":
        return writer.add("Softmax", logits, axis=1)
    return writer.add("Sigmoid", logits) if ending == "LOGISTIC" else logits


def _normalizer(writer: _Writer, node: onnx.NodeProto, settings: dict[str, Any]) -> str:
    """The rows of a softmax sum to 1 already."""
    maker = writer.wiring.origin(node.input[0], ("Identity",))
    along_rows = operator_of(maker) == "Softmax" and attributes_of(maker).get("axis", 1) in (1, -1)
    return node.input[0] if along_rows and settings.get("norm") == "L1" else ""


def _feature_extractor(writer: _Writer, node: onnx.NodeProto, settings: dict[str, Any]) -> str:
    indexes = writer.wiring.constant(node.input[1])
    return "" if indexes is None else writer.add("Gather", node.input[0], indexes.ravel(), axis=-1)


_RULES: dict[str, Callable[[_Writer, onnx.NodeProto, dict[str, Any]], str]] = {
    ML + "LinearClassifier": _linear_classifier,
    ML + "Normalizer": _normalizer,
    ML + "Scaler": _scaler,
    ML + "ArrayFeatureExtractor": _feature_extractor,
}
"""Each gives the tensor that stands for the node's last output, or nothing to leave the node as it is."""
