"""From whatever names or holds a model, to the model."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TypeGuard

from solver.archives import is_zip, open_archive
from solver.errors import InputError
from solver.files import read_file
from solver.models import foreign, plugin_model
from solver.models.errors import PLACE
from solver.models.files import read_packed
from solver.models.huggingface import archive, classifier, hub
from solver.models.model import Model
from solver.models.onnx_model import OnnxModel
from solver.models.opening import load_onnx

if TYPE_CHECKING:
    import torch


def is_reference(name: str) -> bool:
    """Whether `name` is "hf:owner/name" or "plugin:name", and so not a path."""
    return name.startswith((hub.PREFIX, plugin_model.PREFIX))


def is_module(source: object) -> TypeGuard[torch.nn.Module]:
    """Whoever holds a module has imported torch already."""
    return "torch" in sys.modules and isinstance(source, sys.modules["torch"].nn.Module)


def load_model(
    source: str | Path | bytes | torch.nn.Module, name: str = "", *, shape: Sequence[int] = ()
) -> Model:
    """Load a reference, an ONNX file, a folder or zip of one, a Hugging Face folder, or any model's `content`.

    A torch module also needs the `shape` of one example. Only "hf:" uses the network. Raises `InputError` with
    the fix.
    """
    if isinstance(source, bytes):
        return _from_content(source, name)
    if is_module(source):
        return load_module(source, shape, name)
    if isinstance(source, str) and source.startswith(plugin_model.PREFIX):
        return plugin_model.load_plugin(source.removeprefix(plugin_model.PREFIX), name or source)
    if isinstance(source, str) and source.startswith(hub.PREFIX):
        return classifier(archive.from_folder(hub.download(source), name or source), name or source)
    path = Path(source)  # type: ignore[arg-type]  # a TypeGuard narrows only its own branch
    return _from_path(path, name or path.name)


def load_module(module: torch.nn.Module, shape: Sequence[int], name: str = "") -> OnnxModel:
    from solver.models.torch_module import export_module

    if not len(shape) or min(shape) < 1:
        fix = "Give that of one example, as in load_model(module, shape=images.shape[1:])."
        raise InputError(f"A module does not know the shape of its input. {fix}", PLACE)
    return export_module(module, tuple(map(int, shape)), name or type(module).__name__)


def _from_content(content: bytes, name: str) -> Model:
    if content.startswith(plugin_model.MAGIC):
        return plugin_model.restore_plugin(content, name or "The plug-in")
    return _from_zip(content, name or "model.zip") if is_zip(content) else load_onnx(content, name)


def _from_path(path: Path, name: str) -> Model:
    """An ONNX file keeps its path, since its weights may lie beside it."""
    try:
        if path.is_dir():
            return _from_folder(path, name)
        with path.open("rb") as file:
            start = file.read(len(plugin_model.MAGIC))
    except OSError:
        start = b""
    if start == plugin_model.MAGIC:
        return _from_content(read_file(path, PLACE), name)
    return _from_zip(path, name) if is_zip(start) else load_onnx(path, name)


def _from_folder(folder: Path, name: str) -> Model:
    files = [path.name for path in folder.iterdir()]
    models = [file for file in files if file.lower().endswith(".onnx")]
    if archive.CONFIG not in files and len(models) == 1:
        return load_onnx(folder / models[0], name)
    foreign.refuse_by_members(files, name)
    return classifier(archive.from_folder(folder, name), name)


def _from_zip(source: Path | bytes, name: str) -> Model:
    with _named(name), open_archive(source, PLACE) as opened:
        files = [member.rpartition("/")[2] for member in opened.names]
        has_onnx = any(file.lower().endswith(".onnx") for file in files)
        if not has_onnx:
            foreign.refuse_by_members(files, name)
        content = b"" if archive.CONFIG in files else read_packed(opened, name)
    if content:
        return load_onnx(content, name)
    return classifier(
        archive.from_zip(source if isinstance(source, bytes) else read_file(source, PLACE), name), name
    )


@contextmanager
def _named(name: str) -> Iterator[None]:
    """A fault of the archive itself does not say which file it is about."""
    try:
        yield
    except InputError as error:
        if error.message.startswith(name):
            raise
        foreign.refuse_by_suffix(name)
        raise InputError(f"{name}: {error.message}", PLACE) from None
