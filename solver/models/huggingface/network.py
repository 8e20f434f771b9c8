"""The torch module behind an image classifier."""

import copy
from typing import Any

import numpy as np
import torch
import transformers
from PIL import Image
from transformers.models.auto.modeling_auto import MODEL_FOR_IMAGE_CLASSIFICATION_MAPPING_NAMES

from solver.errors import InputError
from solver.models.errors import PLACE, first_line
from solver.models.huggingface import building
from solver.models.huggingface.archive import PREPROCESSOR, Files
from solver.models.huggingface.preprocessing import Preprocessing

TOLERANCE = 1e-4
EXPORT = "Export it to ONNX, and write its preprocessing as stages."
CLASSIFIER = building.Task(
    "image classifier",
    MODEL_FOR_IMAGE_CLASSIFICATION_MAPPING_NAMES,
    transformers.MODEL_FOR_IMAGE_CLASSIFICATION_MAPPING,
    EXPORT,
)


class Network:
    def __init__(self, module: torch.nn.Module) -> None:
        self._original = module.eval().requires_grad_(False)
        self._on = {torch.device("cpu"): self._original}

    def __call__(self, pixels: torch.Tensor) -> torch.Tensor:
        if pixels.device not in self._on:
            with torch.inference_mode(False):
                self._on[pixels.device] = copy.deepcopy(self._original).to(pixels.device)
        return self._on[pixels.device](pixel_values=pixels, return_dict=True).logits

    def logits(self, pixels: np.ndarray) -> np.ndarray:
        try:
            with building.on_one_thread():
                return self(torch.from_numpy(np.ascontiguousarray(pixels, np.float32))).numpy()
        except (RuntimeError, ValueError) as error:
            raise InputError(f"The model fails on these images: {first_line(error)}", PLACE) from error


def checked_network(files: Files, preprocessing: Preprocessing, shape: tuple[int, ...], name: str) -> Network:
    with building.loading(name):
        _require_same_preprocessing(building.settings(files[PREPROCESSOR]), preprocessing, shape, name)
        return Network(building.module(files, CLASSIFIER, name))


def _require_same_preprocessing(
    settings: dict[str, Any], ours: Preprocessing, shape: tuple[int, ...], name: str
) -> None:
    """A step that is not reproduced here would silently make this another system."""
    channels, height, width = shape
    levels = np.random.default_rng(0).integers(0, 256, (channels, height + 9, width + 30), dtype=np.uint8)
    actual = ours.apply(levels[None] / np.float32(255), channels)
    expected = _processed(settings, ours.family, levels)
    if expected is None or expected.shape != actual.shape or np.abs(actual - expected).max() > TOLERANCE:
        facts = f"The {ours.family} image processor of {name} has a step that is not supported."
        raise InputError(f"{facts} {EXPORT}", PLACE)


def _processed(settings: dict[str, Any], family: str, levels: np.ndarray) -> np.ndarray | None:
    processor = getattr(transformers, f"{family}ImageProcessorPil", None)
    if processor is None:
        return None
    picture = Image.fromarray(levels[0] if len(levels) == 1 else levels.transpose(1, 2, 0))
    return np.asarray(processor.from_dict(settings)(picture, return_tensors="np")["pixel_values"])
