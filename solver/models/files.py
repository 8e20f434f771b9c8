"""Reading an ONNX file into self-contained bytes, without running anything that it holds."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import onnx
from onnx import external_data_helper

from solver.errors import InputError
from solver.models.errors import PLACE, first_line

_ZIP_MAGIC = b"PK\x03\x04"
_PICKLE_MAGICS = (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05")


def read_content(source: str | Path | bytes, name: str) -> bytes:
    """The file's own bytes, or a new serialisation if it keeps tensors in files beside it."""
    content = source if isinstance(source, bytes) else _read(Path(source))
    proto = _parse(content, name)
    external = [tensor for tensor in _tensors(proto) if external_data_helper.uses_external_data(tensor)]
    if not external:
        return content
    if isinstance(source, bytes):
        # onnxruntime would look for these in the working directory.
        raise InputError(
            f"{name} keeps its weights in a separate file, {_location(external[0])!r}. Save it as one file "
            'with onnx.save(onnx.load("model.onnx"), "whole.onnx"), or export it with external_data=False.',
            PLACE,
        )
    for tensor in external:
        _embed(tensor, Path(source).parent.resolve(), name)
    return _serialise(proto, name)


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.", PLACE) from error


def _parse(content: bytes, name: str) -> onnx.ModelProto:
    if not content:
        raise InputError(f"{name} is empty. Export or copy the model again.", PLACE)
    if content.startswith((_ZIP_MAGIC, *_PICKLE_MAGICS)):
        raise InputError(
            f"{name} is a PyTorch checkpoint, a pickle or an archive, and loading those can run code. "
            'Export the model to ONNX: torch.onnx.export(model.eval(), (example,), "model.onnx", '
            "external_data=False).",
            PLACE,
        )
    damaged = f"{name} is not an ONNX model, or is truncated. Export or copy the model again."
    try:
        proto = onnx.load_model_from_string(content)
    except Exception as error:  # each protobuf backend has errors of its own
        raise InputError(damaged, PLACE) from error
    if not proto.graph.output or not proto.opset_import:
        raise InputError(damaged, PLACE)
    return proto


def _tensors(message: Any) -> Iterator[onnx.TensorProto]:
    """Every tensor at any depth: attributes, subgraphs and functions can hold them too."""
    if isinstance(message, onnx.TensorProto):
        yield message
        return
    for field, value in message.ListFields():
        if field.message_type is not None:
            for child in [value] if hasattr(value, "ListFields") else value:
                yield from _tensors(child)


def _location(tensor: onnx.TensorProto) -> str:
    return next((entry.value for entry in tensor.external_data if entry.key == "location"), "")


def _embed(tensor: onnx.TensorProto, folder: Path, name: str) -> None:
    location = _location(tensor)
    try:
        if not (folder / location).resolve().is_relative_to(folder):
            raise ValueError("it lies outside the model's folder")
        external_data_helper.load_external_data_for_tensor(tensor, str(folder))
    except (OSError, ValueError, RuntimeError, onnx.checker.ValidationError) as error:
        raise InputError(
            f"{name} keeps weights in {location!r}, which cannot be used: {first_line(error)}. "
            "Put the complete file beside the model, or save the model as one file.",
            PLACE,
        ) from error
    tensor.data_location = onnx.TensorProto.DEFAULT
    del tensor.external_data[:]


def _serialise(proto: onnx.ModelProto, name: str) -> bytes:
    try:
        return proto.SerializeToString()
    except Exception as error:  # each protobuf backend has errors of its own
        raise InputError(f"{name} is over 2 GB with its weights. Use a smaller model.", PLACE) from error
