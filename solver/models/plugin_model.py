"""A classifier that an operator has installed under the entry-point group `counterproof.models`."""

from __future__ import annotations

import json
from collections.abc import Callable
from importlib.metadata import EntryPoint
from typing import TYPE_CHECKING, Any

import numpy as np

from solver import plugins
from solver.errors import InputError
from solver.models.errors import PLACE, UnsupportedOperator
from solver.models.layout import describe
from solver.names import suggestion

if TYPE_CHECKING:
    import torch

PREFIX = "plugin:"
MAGIC = b'{"counterproof_plugin":'


class PluginModel:
    """A `Model` around the object that the entry point returns. Its `content` says which release that is."""

    def __init__(self, entry: EntryPoint, name: str) -> None:
        self.name = name
        self._entry = entry
        factory = plugins.load(entry)
        try:
            self._classifier = factory()
            self.input_shape = tuple(map(int, self._classifier.input_shape))
            self.class_count = self._run(np.zeros((1, *self.input_shape), np.float32)).shape[1]
            self.class_names = self._names()
        except (Exception, SystemExit) as error:
            raise plugins.BrokenPlugin(entry, f"starting it raised {plugins.summary(error)}") from error
        fingerprint = str(getattr(self._classifier, "fingerprint", ""))
        self.content = json.dumps(
            {"counterproof_plugin": entry.name, "from": plugins.provider(entry), "fingerprint": fingerprint}
        ).encode()

    def _names(self) -> tuple[str, ...] | None:
        names = getattr(self._classifier, "class_names", None)
        if names is not None and len(names) != self.class_count:
            raise ValueError(f"there are {len(names)} class names for {self.class_count} outputs")
        return None if names is None else tuple(map(str, names))

    def require_shape(self, shape: tuple[int, ...]) -> None:
        if tuple(shape) != self.input_shape:
            facts = (
                f"The model takes inputs of shape {describe(self.input_shape)}, but gets {describe(shape)}."
            )
            raise InputError(f"{facts} Choose other data, or add a resize stage.", PLACE)

    def outputs(self, images: np.ndarray) -> np.ndarray:
        """Each image runs alone, so that its answer cannot depend on what it is batched with."""
        rows = [self._run(image[None]) for image in images]
        return np.concatenate(rows) if rows else np.empty((0, self.class_count))

    def outputs_together(self, images: np.ndarray) -> np.ndarray | None:
        try:
            return self._run(images)
        except Exception:  # it need not take a batch at all
            return None

    def _run(self, images: np.ndarray) -> np.ndarray:
        scores = np.array(self._classifier.outputs(images.copy()))
        if scores.ndim != 2 or len(scores) != len(images):
            raise ValueError(
                f"outputs must return one row of scores for each image, not shape {scores.shape}"
            )
        return scores if scores.dtype == np.float32 else scores.astype(np.float64)

    def twin(self) -> Callable[[torch.Tensor], torch.Tensor]:
        twin = self._classifier.twin() if hasattr(self._classifier, "twin") else None
        if twin is None:
            raise UnsupportedOperator(f"The plug-in {self._entry.name} offers no gradients.")
        return twin

    def describe(self) -> str:
        return f"The plug-in {self._entry.name}, from {plugins.provider(self._entry)}."


def load_plugin(key: str, name: str) -> PluginModel:
    entries = plugins.installed("models")
    if key not in entries:
        advice = suggestion(key, list(entries)) if entries else "Install the package that provides it."
        raise InputError(f'No model plug-in "{key}" is installed. {advice}', PLACE)
    try:
        return PluginModel(entries[key], name)
    except plugins.BrokenPlugin as error:
        raise InputError(str(error), PLACE) from error


def restore_plugin(content: bytes, name: str) -> PluginModel:
    """Evidence about one release of a plug-in says nothing of another, so only the same one will do."""
    try:
        stored: dict[str, Any] = json.loads(content)
    except (ValueError, RecursionError):
        raise InputError(f"{name} is damaged. Choose the plug-in again.", PLACE) from None
    model = load_plugin(str(stored["counterproof_plugin"]), name)
    if json.loads(model.content) != stored:
        raise InputError(
            f"{name} has changed since it was stored from {stored.get('from')}: its release or its fingerprint "
            "differs. Install the earlier one again, or start a new campaign.",
            PLACE,
        )
    return model
