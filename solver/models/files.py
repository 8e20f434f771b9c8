"""Reading an ONNX file into self-contained bytes, without running anything that it holds."""

import posixpath
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

import onnx

from solver.archives import Archive
from solver.errors import InputError
from solver.limits import limits_in_force
from solver.models import foreign
from solver.models.errors import PLACE, MissingWeights, first_line
from solver.models.protos import parts
from solver.names import some_of

LARGEST_FILE = 2**31 - 1  # protobuf's own limit


@dataclass(frozen=True)
class _Companion:
    size: int
    open: Callable[[], IO[bytes]]


Finder = Callable[[str], _Companion | None]
"""The file at a location beside the model, if there is one."""


def read_content(source: str | Path | bytes, name: str) -> bytes:
    """The file's own bytes, or a new serialisation if it keeps tensors in files beside it."""
    if isinstance(source, bytes):
        return _whole(source, name, lambda location: None)
    return _whole(_read(Path(source), name), name, partial(_beside, Path(source).parent))


def read_packed(archive: Archive, name: str) -> bytes:
    """The same for a zip or a folder that holds one ONNX file."""
    models = [member for member in archive.names if member.lower().endswith(".onnx")]
    if len(models) != 1:
        found = f"several ONNX files: {some_of(models)}" if models else "no ONNX file"
        raise InputError(
            f"{name} holds {found}. Give one .onnx file, with its weights if they are apart.", PLACE
        )
    _require_small(archive.size(models[0]), name)
    return _whole(archive.read(models[0]), name, partial(_member, archive, posixpath.dirname(models[0])))


def parse(content: bytes, name: str) -> onnx.ModelProto:
    if not content:
        raise InputError(f"{name} is empty. Export or copy the model again.", PLACE)
    foreign.refuse_by_start(content[: foreign.START_LENGTH], name)
    try:
        proto = onnx.load_model_from_string(content)
    except Exception:  # each protobuf backend has errors of its own
        proto = onnx.ModelProto()
    if not proto.graph.output or not proto.opset_import:
        foreign.refuse_by_suffix(name)
        raise InputError(
            f"{name} is not an ONNX model, or is truncated. Export or copy the model again.", PLACE
        )
    return proto


def _read(path: Path, name: str) -> bytes:
    try:
        with path.open("rb") as file:
            foreign.refuse_by_start(start := file.read(foreign.START_LENGTH), name)
            _require_small(path.stat().st_size, name)
            return start + file.read()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.", PLACE) from error


def _require_small(size: int, name: str) -> None:
    if size > LARGEST_FILE:
        raise InputError(f"{name} is over 2 GB with its weights. Use a smaller model.", PLACE)


def _whole(content: bytes, name: str, find: Finder) -> bytes:
    proto = parse(content, name)
    external = [each for each in parts(proto, onnx.TensorProto) if each.data_location == each.EXTERNAL]
    if not external:
        return content
    locations = dict.fromkeys(_entry(tensor, "location") for tensor in external)
    try:
        found = {location: file for location in locations if (file := find(_inside(location)))}
        if missing := [location for location in locations if location not in found]:
            raise MissingWeights(name, missing)
        spans = [_span(tensor, found[_entry(tensor, "location")].size, name) for tensor in external]
        _require_small(len(content) + sum(length for _, length in spans), name)
        _embed(external, spans, found)
    except InputError:
        raise
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise InputError(
            f"{name} keeps weights in a file that cannot be used: {first_line(error)}. "
            "Put the complete file beside the model, or save the model as one file.",
            PLACE,
        ) from error
    return proto.SerializeToString()


def _entry(tensor: onnx.TensorProto, key: str) -> str:
    return next((entry.value for entry in tensor.external_data if entry.key == key), "")


def _inside(location: str) -> str:
    if posixpath.isabs(location) or ".." in location.replace("\\", "/").split("/"):
        raise ValueError(f"{location!r} lies outside the model's folder")
    return location


def _span(tensor: onnx.TensorProto, file_size: int, name: str) -> tuple[int, int]:
    offset = int(_entry(tensor, "offset") or 0)
    length = int(_entry(tensor, "length") or file_size - offset)
    limits_in_force().require("tensor_bytes", length, f"The size of a tensor in {name}, in bytes,", PLACE)
    if not 0 <= offset <= offset + length <= file_size:
        raise ValueError(f"{_entry(tensor, 'location')!r} is too short")
    return offset, length


def _embed(
    tensors: list[onnx.TensorProto], spans: list[tuple[int, int]], files: dict[str, _Companion]
) -> None:
    """Each file is read once from start to end, since going back in a zip's member starts it again."""
    by_file: dict[str, list[int]] = {}
    for position in sorted(range(len(tensors)), key=spans.__getitem__):
        by_file.setdefault(_entry(tensors[position], "location"), []).append(position)
    for location, positions in by_file.items():
        with files[location].open() as file:
            for position in positions:
                tensor, (offset, length) = tensors[position], spans[position]
                file.seek(offset)
                tensor.raw_data = file.read(length)
                tensor.ClearField("data_location")
                tensor.ClearField("external_data")


def _beside(folder: Path, location: str) -> _Companion | None:
    path = (folder / location).resolve()
    if not path.is_relative_to(folder.resolve()):
        raise ValueError(f"{location!r} lies outside the model's folder")
    return _Companion(path.stat().st_size, lambda: path.open("rb")) if path.is_file() else None


def _member(archive: Archive, folder: str, location: str) -> _Companion | None:
    member = posixpath.normpath(posixpath.join(folder, location))
    return _Companion(archive.size(member), partial(archive.open, member)) if member in archive else None
