"""From whatever names or holds a model, to the model."""

from pathlib import Path

from solver.models import plugin_model
from solver.models.huggingface import archive, classifier, hub
from solver.models.model import Model
from solver.models.onnx_model import load_onnx


def is_reference(name: str) -> bool:
    """Whether `name` is "hf:owner/name" or "plugin:name", and so not a path."""
    return name.startswith((hub.PREFIX, plugin_model.PREFIX))


def load_model(source: str | Path | bytes, name: str = "") -> Model:
    """Load a reference, an ONNX file, a Hugging Face folder, or any model's `content`.

    Only "hf:" uses the network. Raises `InputError` with the fix.
    """
    if isinstance(source, bytes):
        return _from_content(source, name)
    if isinstance(source, str) and source.startswith(plugin_model.PREFIX):
        return plugin_model.load_plugin(source.removeprefix(plugin_model.PREFIX), name or source)
    if isinstance(source, str) and source.startswith(hub.PREFIX):
        return classifier(archive.from_folder(hub.download(source), name or source), name or source)
    return _from_path(Path(source), name or Path(source).name)


def _from_content(content: bytes, name: str) -> Model:
    if content.startswith(plugin_model.MAGIC):
        return plugin_model.restore_plugin(content, name or "The plug-in")
    if archive.is_archive(content):
        return classifier(archive.from_zip(content, name or "model.zip"), name or "model.zip")
    return load_onnx(content, name)


def _from_path(path: Path, name: str) -> Model:
    """An ONNX file keeps its path, since its weights may lie beside it."""
    try:
        if path.is_dir():
            return classifier(archive.from_folder(path, name), name)
        with path.open("rb") as file:
            is_packed = file.read(len(plugin_model.MAGIC)).startswith((plugin_model.MAGIC, archive.MAGIC))
    except OSError:
        is_packed = False
    return _from_content(path.read_bytes(), name) if is_packed else load_onnx(path, name)
