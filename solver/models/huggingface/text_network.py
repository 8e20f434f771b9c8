"""A tokenizer and the torch module behind it, built from transformers' own classes."""

import json
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch
import transformers
from transformers.models.auto import modeling_auto

from solver.errors import InputError
from solver.models.errors import PLACE, first_line
from solver.models.huggingface import building
from solver.models.huggingface.archive import TOKENIZER_FILES, TOKENIZER_SETTINGS, Files

CLASSIFIER = building.Task(
    "sequence classifier",
    modeling_auto.MODEL_FOR_SEQUENCE_CLASSIFICATION_MAPPING_NAMES,
    modeling_auto.MODEL_FOR_SEQUENCE_CLASSIFICATION_MAPPING,
    "Wrap it as a plug-in model.",
)
MASKED = building.Task(
    "masked language model",
    modeling_auto.MODEL_FOR_MASKED_LM_MAPPING_NAMES,
    modeling_auto.MODEL_FOR_MASKED_LM_MAPPING,
    "Choose another, such as a BERT.",
)
UNLIMITED = 10**9
"""transformers writes a huge number where a tokenizer has no limit."""


@dataclass(frozen=True)
class TextNetwork:
    tokenizer: Any
    module: Any
    limit: int | None
    """The most tokens that the model reads, with the tokenizer's own marks."""

    def length(self, text: str) -> int:
        return len(self.tokenizer(text, verbose=False)["input_ids"])

    def encoded(self, text: str) -> Any:
        return self.tokenizer(text, truncation=bool(self.limit), max_length=self.limit, return_tensors="pt")

    def logits(self, text: str) -> np.ndarray:
        try:
            with building.on_one_thread():
                return self.module(**self.encoded(text), return_dict=True).logits[0].numpy()
        except (RuntimeError, ValueError, IndexError, TypeError) as error:
            raise InputError(f"The model fails on this text: {first_line(error)}", PLACE) from error


def text_network(files: Files, task: building.Task, name: str) -> TextNetwork:
    with building.loading(name):
        module = building.module(files, task, name).eval().requires_grad_(False)
        tokenizer = _tokenizer(files, module.config)
    if len(tokenizer) <= len(set(tokenizer.all_special_tokens)):
        raise InputError(f"The tokenizer of {name} has no vocabulary. Save it with the model again.", PLACE)
    return TextNetwork(tokenizer, module, _limit(tokenizer, module))


def _tokenizer(files: Files, config: Any) -> Any:
    """transformers reads tokenizers only from disk. It is shown a folder with nothing else in it."""
    with TemporaryDirectory() as folder:
        for file in files.keys() & TOKENIZER_FILES:
            content = _without_paths(files[file]) if file in TOKENIZER_SETTINGS else files[file]
            (Path(folder) / file).write_bytes(content)
        return transformers.AutoTokenizer.from_pretrained(
            folder, config=config, trust_remote_code=False, local_files_only=True
        )


def _without_paths(content: bytes) -> bytes:
    settings = building.settings(content)
    paths = {key for key in settings if key.endswith(("_file", "_files", "_path"))}
    dropped = paths | {"init_inputs", "vocab", "merges", "sp_model_kwargs"}
    return json.dumps({key: value for key, value in settings.items() if key not in dropped}).encode()


def _limit(tokenizer: Any, module: torch.nn.Module) -> int | None:
    """The tokenizer's limit, or the model's if that is less. RoBERTa's positions start after its padding index."""
    positions = getattr(module.config, "max_position_embeddings", None) or UNLIMITED
    table = getattr(getattr(module.base_model, "embeddings", None), "position_embeddings", None)
    if (padding := getattr(table, "padding_idx", None)) is not None:
        positions -= padding + 1
    return min((int(n) for n in (tokenizer.model_max_length, positions) if 0 < n < UNLIMITED), default=None)
