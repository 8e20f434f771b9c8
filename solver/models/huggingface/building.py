"""Building a torch module from transformers' own classes and from safetensors alone."""

import json
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import safetensors.torch
import torch
import transformers

from solver.errors import InputError
from solver.models.errors import PLACE, first_line
from solver.models.huggingface.archive import CONFIG, WEIGHTS, Files

# Each of these can make transformers fetch or import code, or read other files.
UNSAFE_KEYS = {
    *("attn_implementation", "auto_map", "backbone", "custom_pipelines", "experts_implementation"),
    *("quantization_config", "transformers_weights"),
}


@dataclass(frozen=True)
class Task:
    name: str
    model_types: Collection[str]
    architectures: Any
    """By the class of their configuration."""
    advice: str
    """What to do with a model of any other type."""


def module(files: Files, task: Task, name: str) -> Any:
    values = settings(files[CONFIG])
    config = _config(values, task, name)
    architecture = _architecture(config, task, values.get("architectures") or [])
    shards = [safetensors.torch.load(files[file]) for file in sorted(files) if WEIGHTS.fullmatch(file)]
    weights = {key: tensor for shard in shards for key, tensor in shard.items()}
    built, report = architecture.from_pretrained(
        None, config=config, state_dict=weights, dtype=torch.float32, output_loading_info=True
    )
    if missing := sorted(key for key in report["missing_keys"] if not key.endswith("num_batches_tracked")):
        facts = f"{name} has no weights for {missing[0]}, which would be filled at random."
        raise InputError(f"{facts} Save the whole trained {task.name}.", PLACE)
    return built


def settings(content: bytes) -> dict[str, Any]:
    def harmless(values: dict[str, Any]) -> dict[str, Any]:
        return {key: value for key, value in values.items() if key not in UNSAFE_KEYS and key[:1] != "_"}

    return json.loads(content, object_hook=harmless)


@contextmanager
def loading(name: str) -> Iterator[None]:
    try:
        with _quietly(), torch.inference_mode(False):
            yield
    except InputError:
        raise
    except Exception as error:  # the errors of transformers and safetensors share no base class
        raise InputError(f"transformers cannot load {name}: {first_line(error)}", PLACE) from error


@contextmanager
def on_one_thread() -> Iterator[None]:
    """With no gradients. The number of threads changes the rounding."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.no_grad():
            yield
    finally:
        torch.set_num_threads(threads)


def _config(values: dict[str, Any], task: Task, name: str) -> Any:
    kind = values.pop("model_type")
    if kind not in task.model_types or kind == "timm_wrapper":
        facts = f'transformers has no {task.name} of type "{kind}", and code from a model is never run.'
        raise InputError(f"{name} cannot be loaded: {facts} {task.advice}", PLACE)
    return transformers.CONFIG_MAPPING[kind](**values)


def _architecture(config: Any, task: Task, declared: list[str]) -> Any:
    """Some types have several heads, such as DeiT with and without its teacher."""
    offered = task.architectures[type(config)]
    choices = offered if isinstance(offered, tuple | list) else [offered]
    return next((choice for choice in choices if choice.__name__ in declared), choices[0])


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
