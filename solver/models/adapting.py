"""Changes that let onnxruntime run a file and give plain scores. None of them changes a number."""

from functools import cache

import onnx
from onnx import helper

from solver.errors import InputError
from solver.models.errors import PLACE
from solver.models.protos import ML, STANDARD_DOMAINS, Wiring, attributes_of, operator_of, opset_of, parts
from solver.models.runtime import open_session

_OLD_IR, _OLD_OPSET = 7, 13
_LABEL_KEYS = ("classlabels_strings", "classlabels_int64s", "classlabels_ints")


def adapt(proto: onnx.ModelProto, name: str) -> None:
    newest_ir, newest_opset = _newest_versions()
    proto.ir_version = min(proto.ir_version, newest_ir)
    if opset_of(proto) > newest_opset:
        _lower_opset(proto, newest_opset, name)
    _unzip(proto.graph)
    _drop_restated_outputs(proto.graph)


def class_labels(proto: onnx.ModelProto) -> tuple[str, ...]:
    """What a model from scikit-learn calls its classes, in the order of its scores."""
    wiring = Wiring(proto.graph)
    telling_last = sorted(proto.graph.node, key=lambda node: node.op_type == "ZipMap")
    for node in reversed(telling_last):
        if operator_of(node) == ML + "ArrayFeatureExtractor":
            names_choice = wiring.origin(node.input[1]).op_type == "ArgMax"
            if names_choice and (labels := wiring.constant(node.input[0])) is not None:
                return tuple(map(label_text, labels.ravel().tolist()))
        elif operator_of(node).startswith(ML):
            for key in filter((settings := attributes_of(node)).get, _LABEL_KEYS):
                return tuple(map(label_text, settings[key]))
    return ()


def label_text(label: object) -> str:
    if isinstance(label, bytes):
        return label.decode(errors="replace")
    return f"{label:g}" if isinstance(label, float) else str(label)


@cache
def _newest_versions() -> tuple[int, int]:
    """Those of the file format and of the operators. onnxruntime tells them only by refusing newer ones."""
    formats, opsets = range(onnx.IR_VERSION, 0, -1), range(onnx.defs.onnx_opset_version(), 0, -1)
    return (
        next(version for version in formats if _opens(version, _OLD_OPSET)),
        next(version for version in opsets if _opens(_OLD_IR, version)),
    )


def _opens(ir_version: int, opset: int) -> bool:
    given, made = (helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [1]) for name in "xy")
    graph = helper.make_graph([helper.make_node("Relu", ["x"], ["y"])], "probe", [given], [made])
    proto = helper.make_model(graph, ir_version=ir_version, opset_imports=[helper.make_opsetid("", opset)])
    try:
        open_session(proto.SerializeToString(), optimise=False)
    except Exception:  # onnxruntime's errors share no base class
        return False
    return True


def _lower_opset(proto: onnx.ModelProto, newest: int, name: str) -> None:
    """Only if every operator in the file is known to mean the same in both."""
    opset = opset_of(proto)
    used = {node.op_type for node in parts(proto, onnx.NodeProto) if node.domain in STANDARD_DOMAINS}
    if opset > onnx.defs.onnx_opset_version() or any(
        not onnx.defs.has(operator) or onnx.defs.get_schema(operator).since_version > newest
        for operator in used
    ):
        facts = f"{name} uses opset {opset}, but onnxruntime runs only those up to {newest}."
        raise InputError(f"{facts} Export it with opset_version={newest} or lower.", PLACE)
    for entry in parts(proto, onnx.OperatorSetIdProto):
        if entry.domain in STANDARD_DOMAINS:
            entry.version = min(entry.version, newest)


def _unzip(graph: onnx.GraphProto) -> None:
    """ZipMap only turns a row of scores into a dictionary."""
    for node in graph.node:
        if operator_of(node) == ML + "ZipMap":
            node.CopyFrom(helper.make_node("Identity", node.input, node.output))
            graph.ClearField("value_info")
            for output in graph.output:
                output.ClearField("type")


def _drop_restated_outputs(graph: onnx.GraphProto) -> None:
    """Of logits and their probabilities, the logits are kept."""
    wiring, names = Wiring(graph), {output.name for output in graph.output}
    for position in reversed(range(len(graph.output))):
        maker = wiring.origin(graph.output[position].name)
        if operator_of(maker) in ("Softmax", "LogSoftmax") and maker.input[0] in names:
            del graph.output[position]
