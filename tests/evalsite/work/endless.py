"""A case that no search settles: a market split problem (Cornuejols and Dawande 1999), as a network."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper

SHAPE = (1, 8, 8)
SIZE = 64


def _network():
    """The label leads unless the pixels are nearly binary and split each row of shares nearly in half."""
    shares = np.random.default_rng(0).integers(0, 100, (8, SIZE))
    halves, each = shares.sum(axis=1) // 2, np.eye(SIZE)
    # |shares @ x - halves| and min(x, 1 - x) = x - relu(2x - 1), from ReLUs.
    first = np.vstack([shares, -shares, each, 2 * each])
    first_bias = np.r_[-halves, halves, np.zeros(SIZE), -np.ones(SIZE)]
    lead = np.r_[np.ones(2 * len(shares)), np.full(SIZE, 100), np.full(SIZE, -100)]
    tensors = {"w1": first, "b1": first_bias, "w2": [-lead], "b2": [0.75], "w3": [[0], [1]], "b3": [0.25, 0]}
    graph = helper.make_graph(
        [
            helper.make_node("Flatten", ["image"], ["pixels"]),
            helper.make_node("Gemm", ["pixels", "w1", "b1"], ["sums"], transB=1),
            helper.make_node("Relu", ["sums"], ["parts"]),
            helper.make_node("Gemm", ["parts", "w2", "b2"], ["room"], transB=1),
            helper.make_node("Relu", ["room"], ["rival"]),
            helper.make_node("Gemm", ["rival", "w3", "b3"], ["scores"], transB=1),
        ],
        "market split",
        [helper.make_tensor_value_info("image", TensorProto.FLOAT, ["batch", *SHAPE])],
        [helper.make_tensor_value_info("scores", TensorProto.FLOAT, ["batch", 2])],
        [numpy_helper.from_array(np.float32(value), name) for name, value in tensors.items()],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)


def write(folder):
    """The path of its campaign file. Tightening the last ReLU by MIP hands the problem straight to HiGHS."""
    (folder / "split.onnx").write_bytes(_network().SerializeToString())
    np.savez(folder / "grey.npz", images=np.full((1, *SHAPE), 128, np.uint8), labels=[0])
    path = folder / "split.toml"
    path.write_text(
        '[system]\nmodel = "split.onnx"\n[data]\ninputs = "grey.npz"\n[threat]\nfamily = "linf"\n'
        'epsilon = 0.6\n[search]\nmethods = ["verify"]\ntime_limit = 3600\ntightening = "mip"\n'
    )
    return path
