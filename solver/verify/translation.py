"""From an ONNX model to the verifier's network."""

import math
from dataclasses import replace

import numpy as np

from solver.models import OnnxModel, UnsupportedOperator
from solver.models.graph import Graph, Node
from solver.models.layout import feeding_axes
from solver.models.protos import RESHAPES
from solver.verify import folding
from solver.verify.errors import Unverifiable
from solver.verify.lowering import RULES, Lowering
from solver.verify.network import MAX_MASS, Affine, Network, assemble

_CHECK_COUNT = 4
_CHECK_TOLERANCE = 1e-3  # relative to the largest score: far above rounding, far below a wrong operator


def translate(
    model: OnnxModel, shape: tuple[int, ...], scale: np.ndarray | None = None, shift: np.ndarray | None = None
) -> Network:
    """The network x -> model(x * scale + shift) on inputs of `shape`, less any final softmax.

    Raises `Unverifiable`, naming the operator that stops verification.
    """
    shape, model = tuple(shape), model.sized(shape)
    graph = _graph(model)
    scale = np.broadcast_to(np.asarray(1 if scale is None else scale, np.float64), shape)
    shift = np.broadcast_to(np.asarray(0 if shift is None else shift, np.float64), shape)
    with np.errstate(all="ignore"):  # whatever is not finite is refused below
        network = _lower(graph, shape, _fed(shape, model.input_shape, scale, shift))
    if not all((affine.mass + affine.drift < MAX_MASS).all() for affine in (*network.layers, network.output)):
        raise Unverifiable("The model cannot be verified: it has weights that are huge, infinite or NaN.")
    _require_agreement(network, model, scale, shift)
    return network


def _graph(model: OnnxModel) -> Graph:
    try:
        graph = model.graph
    except UnsupportedOperator as error:
        raise Unverifiable(error.message) from error
    if graph.obstacle_to_proof:
        fix = "Export it with a float32 input and a batch of 1."
        raise Unverifiable(f"The model cannot be verified: {graph.obstacle_to_proof}. {fix}")
    return graph


def _fed(shape: tuple[int, ...], declared: tuple[int, ...], scale: np.ndarray, shift: np.ndarray) -> Affine:
    """The model's own input, as a map of the system's."""
    size = math.prod(shape)
    staged = folding.add(folding.scale(scale, folding.source(0, size)), folding.constant(shift))
    return staged.rows(np.arange(size).reshape(shape).transpose(feeding_axes(shape, declared)).ravel())


def _lower(graph: Graph, shape: tuple[int, ...], fed: Affine) -> Network:
    lowering, head = Lowering(graph, fed), _softmax_head(graph)
    body = [node for node in graph.nodes if node not in head]
    last_reader = {name: node for node in body for name in node.inputs}
    scores = head[-1].inputs[0] if head else graph.output
    for node in body:
        lowering.tensors[node.outputs[0]] = _lower_node(lowering, node)
        for name in node.inputs:
            if last_reader[name] is node and name != scores:
                lowering.tensors.pop(name, None)  # a folded convolution can take hundreds of megabytes
    if scores not in lowering.tensors:
        raise Unverifiable("The model cannot be verified: its scores are not computed from its input.")
    return replace(assemble(shape, lowering.layers, lowering.tensors[scores]), drops_softmax=bool(head))


def _lower_node(lowering: Lowering, node: Node) -> Affine:
    advice = "Attacks can still run: leave verification out of the search methods."
    if node.operator not in RULES:
        raise Unverifiable(f"The operator {node.operator} cannot be verified. {advice}")
    try:
        if lowering.graph.dtypes.get(node.outputs[0]) not in (np.dtype(np.float32), np.dtype(np.float64)):
            raise NotImplementedError("its result is neither float32 nor float64")
        return RULES[node.operator](lowering, node)
    except NotImplementedError as error:
        raise Unverifiable(f"This use of {node.operator} cannot be verified: {error}. {advice}") from error


def _softmax_head(graph: Graph) -> list[Node]:
    """The nodes from the output back to a softmax over all classes, if they keep the classes' order."""
    producers = {node.outputs[0]: node for node in graph.nodes}
    head: list[Node] = []
    node = producers.get(graph.output)
    while node and (node.operator in RESHAPES or (node.operator == "Log" and not head)):
        head.append(node)
        node = producers.get(node.inputs[0])
    if node is None or node.operator not in ("Softmax", "LogSoftmax"):
        return []
    logs_twice = node.operator == "LogSoftmax" and any(step.operator == "Log" for step in head)
    return [*head, node] if _spans_all_classes(graph, node) and not logs_twice else []


def _spans_all_classes(graph: Graph, softmax: Node) -> bool:
    shape = graph.shapes[softmax.inputs[0]]
    if graph.opset >= 13:
        return shape[softmax.attributes.get("axis", -1)] == math.prod(shape)
    return math.prod(shape[softmax.attributes.get("axis", 1) :]) == math.prod(shape)


def _require_agreement(network: Network, model: OnnxModel, scale: np.ndarray, shift: np.ndarray) -> None:
    """A guard against an operator that onnxruntime reads differently: proofs would be about another model."""
    points = np.random.default_rng(0).random((_CHECK_COUNT, *network.input_shape))
    actual, expected = network.evaluate(points), model.outputs((points * scale + shift).astype(np.float32))
    tolerance = _CHECK_TOLERANCE * np.abs(actual).max(initial=1.0)
    if network.drops_softmax:
        # Only probabilities and their logarithms can come out of a dropped head; they sum to 1 and under 0.
        actual = np.exp(actual - actual.max(axis=1, keepdims=True))
        actual /= actual.sum(axis=1, keepdims=True)
        expected = expected if expected.sum() > 0.5 else np.exp(expected)
    if not np.allclose(actual, expected, rtol=0, atol=tolerance):
        raise Unverifiable("The model cannot be verified: its translation disagrees with onnxruntime.")
