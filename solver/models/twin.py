"""The differentiable twin of an ONNX graph."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch

from solver.models.errors import UnsupportedOperator, first_line
from solver.models.graph import Graph, Node
from solver.models.layout import feeding_axes
from solver.models.operators import BUILDERS, Operation

_CHECK_COUNT = 4
_CHECK_TOLERANCE = 1e-3  # relative to the largest score: far above rounding, far below a wrong operator
_HALF_TOLERANCE = 2e-2  # the same for a model in float16, which the twin runs in float32


class Twin:
    """Maps [N, C, H, W] to [N, K] in float32.

    The graph is run for one example under `torch.vmap`, so reshapes that fix the batch size do no harm.
    """

    def __init__(self, graph: Graph, input_shape: tuple[int, ...]) -> None:
        self._graph = graph
        self._input_shape = input_shape
        self._steps = [(node, _build(graph, node)) for node in graph.nodes]
        used = {name for node in graph.nodes for name in node.inputs} | {graph.output}
        self._weights = {name: value for name, value in graph.constants.items() if name in used}
        self._placed: dict[torch.device, dict[str, torch.Tensor]] = {}

    def __call__(self, images: torch.Tensor) -> torch.Tensor:
        axes = feeding_axes(tuple(images.shape[1:]), self._input_shape)
        fed = images.float().permute(0, *(axis + 1 for axis in axes))
        if not len(images):
            return self(images.new_zeros((1, *images.shape[1:])))[:0]
        if self._graph.dtypes[self._graph.input] == np.uint8:
            fed = 255 * fed + ((255 * fed.clamp(0, 1)).round() - 255 * fed).detach()
        run = partial(self._run_one, self._constants_on(images.device))
        return torch.vmap(run)(fed.reshape(len(images), *self._input_shape))

    def _constants_on(self, device: torch.device) -> dict[str, torch.Tensor]:
        if device not in self._placed:
            with torch.inference_mode(False):  # weights made in inference mode would be refused by autograd
                self._placed[device] = {name: _tensor(value, device) for name, value in self._weights.items()}
        return self._placed[device]

    def _run_one(self, constants: dict[str, torch.Tensor], example: torch.Tensor) -> torch.Tensor:
        copies, name = self._graph.copies, self._graph.input
        values = constants | {name: example.expand(copies, *example.shape).reshape(self._graph.shapes[name])}
        for node, operation in self._steps:
            result = operation(*(values[each] if each else None for each in node.inputs))
            values.update(zip(node.outputs, result if isinstance(result, tuple) else [result], strict=False))
        return values[self._graph.output].reshape(copies, -1)[0]


def checked_twin(
    graph: Graph, input_shape: tuple[int, ...], deployed: Callable[[np.ndarray], np.ndarray]
) -> Twin:
    """A twin that agrees with the `deployed` model on random inputs."""
    samples = np.random.default_rng(0).random((_CHECK_COUNT, *input_shape), dtype=np.float32)
    try:
        expected = deployed(samples)
        with torch.inference_mode(False), torch.enable_grad():  # some operators hold tensors of their own
            twin = Twin(graph, input_shape)
            actual = _differentiated(twin, samples)
    except UnsupportedOperator:
        raise
    except Exception as error:  # a graph that onnxruntime accepts can still fail in torch, in any way
        raise UnsupportedOperator(f"The model cannot be run in torch: {first_line(error)}.") from error
    share = _HALF_TOLERANCE if np.float16 in graph.dtypes.values() else _CHECK_TOLERANCE
    tolerance = share * np.abs(expected[np.isfinite(expected)]).max(initial=1e-3)
    if actual.shape != expected.shape or not np.allclose(actual, expected, 0, tolerance, equal_nan=True):
        raise UnsupportedOperator(
            "The model's torch twin disagrees with onnxruntime, so it has no gradients."
        )
    return twin


def _differentiated(twin: Twin, samples: np.ndarray) -> np.ndarray:
    """Its scores, once a gradient has been taken through it."""
    first = torch.tensor(samples[:1], requires_grad=True)
    torch.autograd.grad(twin(first).sum(), first)
    return twin(torch.from_numpy(samples)).numpy()


def _build(graph: Graph, node: Node) -> Operation:
    if node.operator not in BUILDERS:
        raise UnsupportedOperator(f"Gradients are not available through the operator {node.operator}.")
    try:
        return BUILDERS[node.operator](graph, node)
    except NotImplementedError as error:
        raise UnsupportedOperator(
            f"Gradients are not available through this use of the operator {node.operator}: {error}."
        ) from error


def _tensor(value: np.ndarray, device: torch.device) -> torch.Tensor:
    return torch.tensor(value.astype(np.float32) if value.dtype.kind == "f" else value, device=device)
