"""The torch module behind a model, built from transformers' own classes and from safetensors alone."""

import copy
import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import safetensors.torch
import torch
import transformers
from PIL import Image
from transformers.models.auto.modeling_auto import MODEL_FOR_IMAGE_CLASSIFICATION_MAPPING_NAMES

from solver.errors import InputError
from solver.models.errors import PLACE, first_line
from solver.models.huggingface.archive import CONFIG, PREPROCESSOR, WEIGHTS, Files
from solver.models.huggingface.preprocessing import Preprocessing

# Each of these can make transformers fetch or import code, or read other files.
UNSAFE_KEYS = {
    *("attn_implementation", "auto_map", "backbone", "custom_pipelines", "experts_implementation"),
    *("quantization_config", "transformers_weights"),
}
TOLERANCE = 1e-4
EXPORT = "Export it to ONNX, and write its preprocessing as stages."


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
        """On one CPU thread, since the number of threads changes the rounding."""
        threads = torch.get_num_threads()
        torch.set_num_threads(1)
        try:
            with torch.no_grad():
                return self(torch.from_numpy(np.ascontiguousarray(pixels, np.float32))).numpy()
        except (RuntimeError, ValueError) as error:
            raise InputError(f"The model fails on these images: {first_line(error)}", PLACE) from error
        finally:
            torch.set_num_threads(threads)


def checked_network(files: Files, preprocessing: Preprocessing, shape: tuple[int, ...], name: str) -> Network:
    try:
        with _quietly(), torch.inference_mode(False):
            _require_same_preprocessing(_settings(files[PREPROCESSOR]), preprocessing, shape, name)
            return Network(_module(files, name))
    except InputError:
        raise
    except Exception as error:  # the errors of transformers and safetensors share no base class
        raise InputError(f"transformers cannot load {name}: {first_line(error)}", PLACE) from error


def _module(files: Files, name: str) -> torch.nn.Module:
    settings = _settings(files[CONFIG])
    config = _config(settings, name)
    architecture = _architecture(config, settings.get("architectures") or [])
    shards = [safetensors.torch.load(files[file]) for file in sorted(files) if WEIGHTS.fullmatch(file)]
    weights = {key: tensor for shard in shards for key, tensor in shard.items()}
    module, report = architecture.from_pretrained(
        None, config=config, state_dict=weights, dtype=torch.float32, output_loading_info=True
    )
    if missing := sorted(key for key in report["missing_keys"] if not key.endswith("num_batches_tracked")):
        facts = f"{name} has no weights for {missing[0]}, which would be filled at random."
        raise InputError(f"{facts} Save the whole trained classifier.", PLACE)
    return module


def _config(settings: dict[str, Any], name: str) -> Any:
    kind = settings.pop("model_type")
    if kind not in MODEL_FOR_IMAGE_CLASSIFICATION_MAPPING_NAMES or kind == "timm_wrapper":
        facts = f'transformers has no image classifier of type "{kind}", and code from a model is never run.'
        raise InputError(f"{name} cannot be loaded: {facts} {EXPORT}", PLACE)
    return transformers.CONFIG_MAPPING[kind](**settings)


def _architecture(config: Any, declared: list[str]) -> Any:
    """Some types have several heads, such as DeiT with and without its teacher."""
    offered: Any = transformers.MODEL_FOR_IMAGE_CLASSIFICATION_MAPPING[type(config)]
    choices = offered if isinstance(offered, tuple | list) else [offered]
    return next((choice for choice in choices if choice.__name__ in declared), choices[0])


def _settings(content: bytes) -> dict[str, Any]:
    def harmless(values: dict[str, Any]) -> dict[str, Any]:
        return {key: value for key, value in values.items() if key not in UNSAFE_KEYS and key[:1] != "_"}

    return json.loads(content, object_hook=harmless)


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


@contextmanager
def _quietly() -> Iterator[None]:
    """Progress bars and load reports would land in the middle of a command's own output."""
    logging = transformers.utils.logging
    verbosity, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()
