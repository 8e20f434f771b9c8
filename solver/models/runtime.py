"""The one way in which onnxruntime is started."""

from collections.abc import Mapping

import numpy as np
import onnx
import onnxruntime
from onnx import helper

_FATAL_ONLY = 4
_PLAIN_IR_VERSION = 7


def open_session(content: bytes, *, optimise: bool = True) -> onnxruntime.InferenceSession:
    """A session on one CPU thread. Errors arrive as exceptions, so its own log is silenced."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.inter_op_num_threads = 1
    options.log_severity_level = _FATAL_ONLY
    if not optimise:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(
        content,
        options,
        providers=["CPUExecutionProvider"],
        enable_fallback=False,
        # It also removes dropout that was left on, which would hide that the file describes a random model.
        disabled_optimizers=["EliminateDropout"],
    )


def open_alone(
    node: onnx.NodeProto, inputs: Mapping[str, np.ndarray], opsets: Mapping[str, int]
) -> onnxruntime.InferenceSession:
    """A session of one node, for inputs like these, which gives its first output."""
    declared = [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(value.dtype), value.shape)
        for name, value in inputs.items()
    ]
    graph = helper.make_graph([node], "alone", declared, [onnx.ValueInfoProto(name=node.output[0])])
    imports = [helper.make_opsetid(domain, version) for domain, version in opsets.items()]
    proto = helper.make_model(graph, opset_imports=imports, ir_version=_PLAIN_IR_VERSION)
    return open_session(proto.SerializeToString(), optimise=False)


def run_alone(
    node: onnx.NodeProto, inputs: Mapping[str, np.ndarray], opsets: Mapping[str, int]
) -> np.ndarray:
    return open_alone(node, inputs, opsets).run(None, dict(inputs))[0]
