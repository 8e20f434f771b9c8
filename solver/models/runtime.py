"""The one way in which onnxruntime is started."""

import onnxruntime

_FATAL_ONLY = 4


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
