from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from solver.encoding import TEXT_SHAPE, text_of
from solver.errors import InputError
from solver.models.errors import PLACE, UnsupportedOperator
from solver.models.huggingface import archive, hub
from solver.models.huggingface.model import Config, class_names, parse

if TYPE_CHECKING:
    import torch

    from solver.models.huggingface.text_network import TextNetwork


class HuggingFaceTextModel:
    """A `Model` that takes texts, because its own tokenizer is part of it."""

    input_shape: tuple[int, ...] = TEXT_SHAPE

    def __init__(self, files: archive.Files, name: str) -> None:
        self.name = name
        self.content = archive.to_zip(files)
        self._config = config = parse(Config, files, archive.CONFIG, name)
        self.class_names = class_names(config, name)
        self.class_count = len(self.class_names) if self.class_names else config.num_labels
        _require_classifier(config, name)

    def require_shape(self, shape: tuple[int, ...]) -> None:
        if shape != TEXT_SHAPE:
            raise InputError("The model reads text, but the data is images. Choose a table of texts.", PLACE)

    def outputs(self, images: np.ndarray) -> np.ndarray:
        """Each text runs alone and unpadded, so that its answer cannot depend on what it is batched with."""
        scores = [self._network.logits(text_of(text)) for text in images]
        return np.array(scores, np.float32).reshape(len(images), self.class_count)

    def cautions(self, example: np.ndarray) -> list[str]:
        tokens, limit = self._network.length(text_of(example)), self._network.limit
        if limit is None or tokens <= limit:
            return []
        return [f"The tokenizer truncates this text: the model reads {limit:,} of its {tokens:,} tokens."]

    def twin(self) -> Callable[[torch.Tensor], torch.Tensor]:
        raise UnsupportedOperator("A tokenizer has no gradient.")

    def describe(self) -> str:
        return f"A Hugging Face {self._config.model_type} model that classifies text, with its own tokenizer."

    @cached_property
    def _network(self) -> TextNetwork:
        try:
            from solver.models.huggingface.text_network import CLASSIFIER, text_network
        except ImportError as error:
            raise InputError(hub.NOT_INSTALLED, PLACE) from error
        return text_network(archive.from_zip(self.content, self.name), CLASSIFIER, self.name)


def _require_classifier(config: Config, name: str) -> None:
    if config.architectures and not any("ForSequenceClassification" in kind for kind in config.architectures):
        raise InputError(f"{name} is a {config.architectures[0]}. Choose a sequence classifier.", PLACE)
    if config.problem_type in ("regression", "multi_label_classification"):
        facts = f"{name} was trained for {config.problem_type.replace('_', ' ')}"
        raise InputError(f"{facts}. Choose a model that gives each text one class.", PLACE)
