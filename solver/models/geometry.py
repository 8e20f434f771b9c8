"""Where convolution, pooling, padding and slicing read from.

An unsupported variant raises NotImplementedError with the reason.
"""

from dataclasses import dataclass

import numpy as np

from solver.models.graph import Graph, Node

PADDING = -1  # stands in an index array for an entry that comes from no input


@dataclass(frozen=True)
class Window:
    """A sliding window; each field has one entry for each spatial axis."""

    kernel: tuple[int, ...]
    strides: tuple[int, ...]
    dilations: tuple[int, ...]
    before: tuple[int, ...]
    after: tuple[int, ...]
    overhang: tuple[int, ...]  # how far `ceil_mode` lets the last window pass the padding


def read_window(graph: Graph, node: Node) -> Window:
    sizes = np.array(graph.shapes[node.inputs[0]][2:])
    steps = np.array(graph.shapes[node.outputs[0]][2:]) - 1
    kernel = np.array(_kernel(graph, node))
    strides = np.array(node.attributes.get("strides") or np.ones_like(sizes))
    dilations = np.array(node.attributes.get("dilations") or np.ones_like(sizes))
    needed = np.maximum(steps * strides + (kernel - 1) * dilations + 1 - sizes, 0)
    before, after = _window_padding(node, needed, dilated=bool((dilations > 1).any()))
    overhang = np.maximum(needed - before - after, 0)
    return Window(*(tuple(field.tolist()) for field in (kernel, strides, dilations, before, after, overhang)))


def _kernel(graph: Graph, node: Node) -> tuple[int, ...]:
    if node.operator == "Conv":
        return graph.shapes[node.inputs[1]][2:]
    if node.operator.startswith("Global"):
        return graph.shapes[node.inputs[0]][2:]
    return tuple(node.attributes["kernel_shape"])


def _window_padding(node: Node, needed: np.ndarray, dilated: bool) -> tuple[np.ndarray, np.ndarray]:
    mode = node.attributes.get("auto_pad", "NOTSET")
    if mode.startswith("SAME"):
        if dilated:
            raise NotImplementedError("automatic padding with dilation")
        before = needed // 2 if mode == "SAME_UPPER" else needed - needed // 2
        return before, needed - before
    pads = node.attributes.get("pads") if mode != "VALID" else None
    before, after = np.reshape(pads or [0] * 2 * len(needed), (2, -1))
    return before, after


def window_taps(window: Window, sizes: tuple[int, ...], positions: tuple[int, ...]) -> np.ndarray:
    """[positions, kernel entries]: the flat spatial index under each tap, or PADDING."""
    rank = len(sizes)
    corners = np.indices(positions).reshape(rank, -1).T * window.strides - window.before
    offsets = np.indices(window.kernel).reshape(rank, -1).T * window.dilations
    places = corners[:, None] + offsets
    inside = ((places >= 0) & (places < sizes)).all(axis=-1)
    return np.where(inside, np.ravel_multi_index(tuple(np.moveaxis(places, -1, 0)), sizes, "clip"), PADDING)


def average_divisors(graph: Graph, node: Node) -> np.ndarray:
    """[positions]: the number that each window's sum is divided by."""
    window = read_window(graph, node)
    taps = window_taps(window, graph.shapes[node.inputs[0]][2:], graph.shapes[node.outputs[0]][2:])
    if not node.attributes.get("count_include_pad"):
        return (taps != PADDING).sum(axis=1)
    if any(window.overhang):
        raise NotImplementedError("ceil_mode together with count_include_pad")
    return np.full(len(taps), taps.shape[1])


def reduced_axes(graph: Graph, node: Node) -> tuple[int, ...]:
    rank = len(graph.shapes[node.inputs[0]])
    axes = tuple(int(axis) % rank for axis in graph.setting(node, "axes", 1, ()))
    if not axes and node.attributes.get("noop_with_empty_axes"):
        raise NotImplementedError("noop_with_empty_axes")
    return axes or tuple(range(rank))


def rearrange(graph: Graph, node: Node, indexes: np.ndarray) -> np.ndarray:
    """Apply a Transpose, Slice, Gather or Pad to an array of indexes shaped like the node's input."""
    if node.operator == "Transpose":
        return indexes.transpose(node.attributes.get("perm"))
    if node.operator == "Gather":
        return np.take(indexes, graph.setting(node, "indices", 1), axis=node.attributes.get("axis", 0))
    return _slice(graph, node, indexes) if node.operator == "Slice" else _pad(graph, node, indexes)


def padding_value(graph: Graph, node: Node) -> float:
    return float(np.ravel(graph.setting(node, "value", 2, 0.0))[0]) if node.operator == "Pad" else 0.0


def _slice(graph: Graph, node: Node, indexes: np.ndarray) -> np.ndarray:
    starts, ends = graph.setting(node, "starts", 1), graph.setting(node, "ends", 2)
    axes = graph.setting(node, "axes", 3, range(len(starts)))
    steps = graph.setting(node, "steps", 4, [1] * len(starts))
    slices = [slice(None)] * indexes.ndim
    for axis, start, end, step in zip(axes, starts, ends, steps, strict=True):
        slices[axis] = slice(int(start), int(end), int(step))
    return indexes[tuple(slices)]


def _pad(graph: Graph, node: Node, indexes: np.ndarray) -> np.ndarray:
    widths = np.zeros((indexes.ndim, 2), dtype=int)
    axes = list(graph.setting(node, "axes", 3, range(indexes.ndim)))
    widths[axes] = np.reshape(graph.setting(node, "pads", 1), (2, -1)).T
    if (widths < 0).any():
        raise NotImplementedError("negative padding")
    mode = node.attributes.get("mode", "constant")
    if mode == "constant":
        return np.pad(indexes, widths, constant_values=PADDING)
    return np.pad(indexes, widths, mode=mode)


def require_inference(graph: Graph, node: Node) -> None:
    """Dropout and batch norm mean something else in a model that was exported while training."""
    if node.operator == "Dropout":
        training = graph.setting(node, "training_mode", 2, False)
    else:
        training = node.attributes.get("training_mode") or len(node.outputs) > 1
    if training:
        raise NotImplementedError("it is in training mode; call model.eval() before exporting")
