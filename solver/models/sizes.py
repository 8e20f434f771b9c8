"""Refusing a model whose tensors are too large, before anything makes them.

Sizes are worked out node by node. A model for which that fails is tried once in a process with little memory.
"""

import json
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

from solver.errors import InputError
from solver.limits import PREFIX, limits_in_force
from solver.models.errors import PLACE, first_line
from solver.models.protos import ML, STANDARD_DOMAINS, attributes_of, byte_count, operator_of, parts
from solver.models.runtime import open_session, run_alone
from solver.models.signature import Feed

SMALL_BYTES = 512  # a shape, an index or a scale
TRIAL_SECONDS, BYTES_PER_EXTRA_SECOND = 2, 2_000_000
WEIGHT_COPIES = 4
_SAME_SHAPE = ("Dropout", "GroupNormalization", ML + "Normalizer", ML + "Scaler")  # onnx does not tell these
_NO_MEMORY = re.compile("bad_?alloc|allocate memory|overflow", re.IGNORECASE)


def require_modest_constants(proto: onnx.ModelProto, name: str) -> None:
    for tensor in parts(proto, onnx.TensorProto):
        _require(byte_count(tensor.dims, tensor.data_type), name)
    for sparse in parts(proto, onnx.SparseTensorProto):
        _require(byte_count(sparse.dims, sparse.values.data_type), name)


def require_modest_run(proto: onnx.ModelProto, feed: Feed, name: str) -> None:
    _require(byte_count(feed.shape, feed.element_type), name, "input of")
    total = _Walk(proto, feed, name).total()
    if total is None or total > limits_in_force().tensor_bytes:
        _try_apart(proto.SerializeToString(), feed, name)


def _require(size: int, name: str, what: str = "largest tensor in") -> None:
    limits_in_force().require("tensor_bytes", size, f"The size of the {what} {name}, in bytes,", PLACE)


class _Walk:
    """Shapes that the file declares along the way are not believed."""

    def __init__(self, proto: onnx.ModelProto, feed: Feed, name: str) -> None:
        self.proto, self.name, stored = proto, name, proto.graph.initializer
        self.opsets = {_domain(entry.domain): entry.version for entry in proto.opset_import}
        self.types = {each.name: helper.make_tensor_type_proto(each.data_type, each.dims) for each in stored}
        self.types[feed.name] = helper.make_tensor_type_proto(feed.element_type, feed.shape)
        self.values = {
            each.name: each for each in stored if byte_count(each.dims, each.data_type) <= SMALL_BYTES
        }

    def total(self) -> int | None:
        """The bytes of all the tensors that a run makes, or None if that cannot be told."""
        sizes: list[int | None] = []
        for node in self.proto.graph.node:
            made = self._inferred(node)
            self.types |= made
            own = [_bytes_of(made.get(output)) for output in node.output if output]
            _require(max(filter(None, own), default=0), self.name)
            if all(size is not None and size <= SMALL_BYTES for size in own):
                with suppress(Exception):  # what is not evaluated leaves later sizes unknown
                    self._evaluate(node)
            sizes += own
        return None if None in sizes else sum(filter(None, sizes))

    def _inferred(self, node: onnx.NodeProto) -> dict[str, onnx.TypeProto]:
        if any(attribute.HasField("g") for attribute in node.attribute):
            return {}
        try:
            schema = onnx.defs.get_schema(
                node.op_type, self.opsets[_domain(node.domain)], _domain(node.domain)
            )
            types = {name: self.types[name] for name in node.input if name}
            values = {name: self.values[name] for name in node.input if name in self.values}
            made = onnx.shape_inference.infer_node_outputs(
                schema, node, types, values, opset_imports=list(self.proto.opset_import)
            )
        except Exception:  # an unknown operator, an unknown input, or a fault that onnxruntime will name
            return {}
        return dict.fromkeys(node.output, types[node.input[0]]) if operator_of(node) in _SAME_SHAPE else made

    def _evaluate(self, node: onnx.NodeProto) -> None:
        if operator_of(node) == "Constant" and node.attribute[0].name == "value":
            self.values[node.output[0]] = node.attribute[0].t
        elif operator_of(node) == "Shape":
            shape, settings = self.types[node.input[0]].tensor_type.shape, attributes_of(node)
            if _bytes_of(self.types[node.input[0]]) is not None:
                sizes = [size.dim_value for size in shape.dim][settings.get("start") : settings.get("end")]
                self.values[node.output[0]] = numpy_helper.from_array(np.array(sizes, np.int64))
        elif all(name in self.values for name in node.input if name):
            given = {name: numpy_helper.to_array(self.values[name]) for name in node.input if name}
            self.values[node.output[0]] = numpy_helper.from_array(run_alone(node, given, self.opsets))


def _domain(domain: str) -> str:
    return "" if domain in STANDARD_DOMAINS else domain


def _bytes_of(kind: onnx.TypeProto | None) -> int | None:
    tensor = (kind or onnx.TypeProto()).tensor_type
    if not (tensor.elem_type and tensor.HasField("shape")):
        return None
    if not all(size.HasField("dim_value") for size in tensor.shape.dim):
        return None
    return byte_count([size.dim_value for size in tensor.shape.dim], tensor.elem_type)


def _try_apart(content: bytes, feed: Feed, name: str) -> None:
    open_session(content, optimise=False)  # this finds most faults sooner, and makes no tensor
    limit, seconds = limits_in_force().tensor_bytes, TRIAL_SECONDS + len(content) // BYTES_PER_EXTRA_SECOND
    task = {"input": feed.name, "shape": feed.shape, "type": feed.dtype.name, "seconds": seconds}
    task["bytes"] = limit + WEIGHT_COPIES * len(content) + 2**26
    script = Path(__file__).with_name("trial_child.py")
    ended = subprocess.run(
        [sys.executable, "-P", script, json.dumps(task)], input=content, capture_output=True
    )
    told = ended.stdout.decode(errors="replace")
    if ended.returncode == 1 and not _NO_MEMORY.search(told):
        raise RuntimeError(first_line(RuntimeError(told)))
    if ended.returncode:
        raise InputError(
            f"{name} did not get through one input with {limit:,} bytes of memory and {seconds} seconds. Export "
            f"it again. If it does need more memory, ask for {PREFIX}TENSOR_BYTES to be raised.",
            PLACE,
        )
