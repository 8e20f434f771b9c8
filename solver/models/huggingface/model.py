from __future__ import annotations

import json
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from pydantic import BaseModel, Field, ValidationError

from solver.errors import InputError
from solver.mistakes import first_mistake
from solver.models.errors import PLACE
from solver.models.huggingface import archive, hub
from solver.models.huggingface.preprocessing import Preprocessing
from solver.models.layout import describe
from solver.models.resampling import LONGEST_SIDE

if TYPE_CHECKING:
    import torch

    from solver.models.huggingface.network import Network

Parsed = TypeVar("Parsed", bound=BaseModel)


class Config(BaseModel):
    """What can be told from config.json without transformers."""

    model_type: str
    architectures: tuple[str, ...] | None = None
    id2label: dict[int, str] | None = None
    problem_type: str | None = None
    num_labels: int = Field(2, ge=1)
    num_channels: int = Field(3, ge=1, le=3)


class HuggingFaceModel:
    """A `Model` that takes images of any size on 0..1, because its own preprocessing is part of it."""

    def __init__(self, files: archive.Files, name: str) -> None:
        self.name = name
        self.content = archive.to_zip(files)
        self._config = config = parse(Config, files, archive.CONFIG, name)
        self.preprocessing = steps = parse(Preprocessing, files, archive.PREPROCESSOR, name)
        self.class_names = class_names(config, name)
        self.class_count = len(self.class_names) if self.class_names else config.num_labels
        self.input_shape = (config.num_channels, *(steps.crop or steps.size.pair))
        _require_usable(config, steps, name)

    def require_shape(self, shape: tuple[int, ...]) -> None:
        if len(shape) != 3 or shape[0] not in (1, self.input_shape[0]):
            facts = f"The model takes {self.input_shape[0]} channel(s), but the data is {describe(shape)}."
            raise InputError(f"{facts} Choose data like that which it was trained on.", PLACE)
        size, crop = self.preprocessing.resized_size((shape[1], shape[2])), self.preprocessing.crop or (1, 1)
        if not all(least <= side <= 4 * LONGEST_SIDE for least, side in zip(crop, size, strict=True)):
            facts = (
                f"The model {self.preprocessing.describe()}, which does not fit images of {describe(shape)}."
            )
            raise InputError(f"{facts} Add a resize stage.", PLACE)

    def outputs(self, images: np.ndarray) -> np.ndarray:
        """Each image runs alone, so that its answer cannot depend on what it is batched with."""
        scores = np.empty((len(images), self.class_count), np.float32)
        for row, image in enumerate(images):
            scores[row] = self._network.logits(self.preprocessing.apply(image[None], self.input_shape[0]))[0]
        return scores

    def twin(self) -> Callable[[torch.Tensor], torch.Tensor]:
        network, channels = self._network, self.input_shape[0]
        return lambda images: network(self.preprocessing.differentiable(images.float(), channels))

    def describe(self) -> str:
        return f"A Hugging Face {self._config.model_type} model that {self.preprocessing.describe()}."

    @cached_property
    def _network(self) -> Network:
        try:
            from solver.models.huggingface.network import checked_network
        except ImportError as error:
            raise InputError(hub.NOT_INSTALLED, PLACE) from error
        files = archive.from_zip(self.content, self.name)
        return checked_network(files, self.preprocessing, self.input_shape, self.name)


def parse(record: type[Parsed], files: archive.Files, file: str, name: str) -> Parsed:
    try:
        values: Any = json.loads(files[file])
    except (ValueError, RecursionError):
        values = None
    if not isinstance(values, dict):
        raise InputError(f"{file} in {name} is not a JSON object. Save or copy the model again.", PLACE)
    try:
        return record.model_validate(values)
    except ValidationError as error:
        raise InputError(f"{file} in {name} cannot be used. {first_mistake(error)}.", PLACE) from None


def _require_usable(config: Config, steps: Preprocessing, name: str) -> None:
    if config.architectures and not any("ForImageClassification" in kind for kind in config.architectures):
        raise InputError(f"{name} is a {config.architectures[0]}. Choose an image classifier.", PLACE)
    if steps.do_normalize and {len(steps.image_mean), len(steps.image_std)} - {1, config.num_channels}:
        raise InputError(f"{name} needs an image_mean and an image_std for each channel.", PLACE)


def class_names(config: Config, name: str) -> tuple[str, ...] | None:
    if not config.id2label:
        return None
    if sorted(config.id2label) != list(range(len(config.id2label))):
        raise InputError(f"id2label in {name} must number the classes from 0, with no gaps.", PLACE)
    return tuple(label for _, label in sorted(config.id2label.items()))
