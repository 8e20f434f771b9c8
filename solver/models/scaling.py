"""Whether a model shows that it was made for values on 0..255."""

import numpy as np
import onnx

from solver.models.protos import ML, RESHAPES, Wiring, attributes_of, operator_of

LARGE = 20
"""No model for 0..1 begins by subtracting or dividing by this much. Means and deviations on 0..255 are larger."""
_PASSING = (*RESHAPES, "Cast", "Concat", "Gather", "Pad", "Resize", "Slice", "Split", "Transpose")


def rescales_levels(graph: onnx.GraphProto, input_name: str) -> bool:
    """A scale that was folded into the first layer's weights cannot be seen."""
    wiring, pixels = Wiring(graph), {input_name}
    for node in graph.node:
        if node.input and not pixels.isdisjoint(node.input):
            if operator_of(node) in _PASSING:
                pixels.update(node.output)
            elif _rescales(node, wiring):
                return True
    return False


def _rescales(node: onnx.NodeProto, wiring: Wiring) -> bool:
    operator = operator_of(node)
    if operator == ML + "Scaler":
        return max(attributes_of(node).get("offset") or [0]) > LARGE
    if operator not in ("Add", "Sub", "Mul", "Div"):
        return False
    sizes = [np.abs(value) for value in map(wiring.constant, node.input) if value is not None and value.size]
    if operator == "Mul":
        return any(0 < np.median(size) < 1 / LARGE for size in sizes)
    return any(size.max() > LARGE for size in sizes)
