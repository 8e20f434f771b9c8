"""From a system's stages and ONNX graph to the checker's network, without the verifier's translation."""

import math

import numpy as np
from scipy.special import softmax

from solver.certificates.forms import Form, constant, values, weighted
from solver.certificates.network import Network, Uncheckable
from solver.certificates.operators import RESHAPES, Reader
from solver.models import OnnxModel, UnsupportedOperator
from solver.models.graph import Graph, Node
from solver.models.layout import feeding_axes
from solver.system import System

_TRIALS = 4
_TOLERANCE = 1e-3  # of the largest output: far above float32's rounding, far below a misread operator


def read_network(system: System, shape: tuple[int, ...]) -> Network:
    """The whole system on images of `shape`, less any final softmax. Raises `Uncheckable`."""
    if not isinstance(system.model, OnnxModel) or system.guard or system.is_random:
        raise Uncheckable("only an ONNX model with no rejection rule and no random stage can be proved")
    model = system.model.sized(shape)
    try:
        graph = model.graph
    except UnsupportedOperator as error:
        raise Uncheckable("the model's graph cannot be read") from error
    if graph.obstacle_to_proof:
        raise Uncheckable(f"the model cannot be checked: {graph.obstacle_to_proof}")
    image = _staged(system, values(0, shape))
    places = image.places.transpose(feeding_axes(shape, model.input_shape))
    network = _read(graph, math.prod(shape), image.at(places.reshape(graph.shapes[graph.input])))
    _require_agreement(network, system, shape)
    return network


def _staged(system: System, image: Form) -> Form:
    for stage in system.stages:
        if (affine := stage.affine()) is None:
            raise Uncheckable(f"the {stage.kind} stage is not affine")
        image = weighted((affine[0], image), (affine[1], constant(1)))
    return image


def _read(graph: Graph, inputs: int, fed: Form) -> Network:
    reader, head = Reader(graph, inputs, fed), _softmax_head(graph)
    scores = head[-1].inputs[0] if head else graph.output
    body = [node for node in graph.nodes if node not in head]
    for position, node in enumerate(body, 1):
        try:
            reader.read(node)
        except (NotImplementedError, ValueError) as error:
            raise Uncheckable(f"the operator {node.operator} cannot be checked: {error}") from error
        needed = {scores, *(name for later in body[position:] for name in later.inputs)}
        reader.tensors = {name: form for name, form in reader.tensors.items() if name in needed}
    if scores not in reader.tensors:
        raise Uncheckable("the model's scores are not computed from its input")
    return Network(inputs, tuple(reader.layers), reader.tensors[scores].as_layer(reader.units), bool(head))


def _softmax_head(graph: Graph) -> list[Node]:
    """The last nodes, last first, if they are a softmax over all the classes and so keep their order."""
    makers = {node.outputs[0]: node for node in graph.nodes}
    head: list[Node] = []
    node = makers.get(graph.output)
    while node and (node.operator in RESHAPES or (node.operator == "Log" and not head)):
        head.append(node)
        node = makers.get(node.inputs[0])
    takes_log = bool(head) and head[0].operator == "Log"
    if not node or node.operator not in (("Softmax",) if takes_log else ("Softmax", "LogSoftmax")):
        return []
    shape, axis = graph.shapes[node.inputs[0]], node.attributes.get("axis", -1 if graph.opset >= 13 else 1)
    spanned = shape[axis] if graph.opset >= 13 else math.prod(shape[axis:])
    return [*head, node] if spanned == math.prod(shape) else []


def _require_agreement(network: Network, system: System, shape: tuple[int, ...]) -> None:
    """A guard against misreading: the real system must give the same outputs on random images."""
    images = np.random.default_rng(1).random((_TRIALS, *shape), np.float32)
    real = system.respond(images).outputs
    read = np.array([network.evaluate(image.ravel().astype(np.float64)) for image in images])
    tolerance = _TOLERANCE * np.abs(read).max(initial=1.0)
    if network.drops_softmax:
        read, real = softmax(read, axis=1), real if real.sum() > 0 else np.exp(real)
    if not np.allclose(read, real, rtol=0, atol=tolerance):
        raise Uncheckable("the checker's reading of the model disagrees with onnxruntime")
