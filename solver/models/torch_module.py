"""A `torch.nn.Module` as an ONNX model. A copy is exported, and then compared with the module."""

import copy
import io
import math
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

from solver.errors import InputError
from solver.models.errors import PLACE, first_line
from solver.models.layout import describe
from solver.models.onnx_model import OnnxModel
from solver.models.opening import load_onnx

OPSET = 17
_CHECK_COUNT = 4
_CHECK_TOLERANCE = 1e-3  # relative to the largest score: far above rounding, far below a wrong export
_BY_HAND = "Export it yourself with torch.onnx.export, and give the file."
_TO_PYTHON = {"__bool__", "__float__", "__int__", "__index__", "__array__", "is_nonzero"}
_TO_PYTHON |= {"allclose", "equal", "item", "numpy", "tolist"}


class _Scores(torch.nn.Module):
    """Takes a batch of examples in the data's shape, and hands it to the module in the shape that it wants."""

    def __init__(self, module: torch.nn.Module, shape: tuple[int, ...]) -> None:
        super().__init__()
        self.module, self.shape = module, shape

    def forward(self, batch: torch.Tensor) -> torch.Tensor:
        result = self.module(batch if batch.shape[1:] == self.shape else batch.reshape(-1, *self.shape))
        return getattr(result, "logits", result)


class _Watch(TorchFunctionMode):
    """Notices a value that depends on the input and leaves torch. An export would freeze it."""

    def __init__(self, example: torch.Tensor) -> None:
        super().__init__()
        self.varying, self.escapes = {id(example): example}, False

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        result, name = func(*args, **(kwargs or {})), getattr(func, "__name__", "")
        if any(id(value) in self.varying for value in tree_leaves((args, kwargs))):
            self.escapes |= name in _TO_PYTHON
            made = tree_leaves(args[0] if name == "__setitem__" else result)
            self.varying |= {id(value): value for value in made if isinstance(value, torch.Tensor)}
        return result


def export_module(module: torch.nn.Module, shape: tuple[int, ...], name: str) -> OnnxModel:
    """`shape` is that of one example. The module's mode, device and weights are left as they were."""
    with torch.inference_mode(False), torch.random.fork_rng([]), warnings.catch_warnings(action="ignore"):
        scores = _fitted(_copied(module, name), shape, name)
        samples = torch.from_numpy(np.random.default_rng(0).random((_CHECK_COUNT + 1, 1, *shape), np.float32))
        _require_one_path(scores, samples[0].clone(), name)
        model = load_onnx(_exported(scores, samples[0].clone(), name), name)
        with torch.no_grad():
            expected = np.stack([scores(sample.clone()).numpy().ravel() for sample in samples[1:]])
    actual = model.raw().outputs(samples[1:, 0].numpy())
    tolerance = _CHECK_TOLERANCE * np.abs(expected).max(initial=1e-3)
    if actual.shape != expected.shape or not np.allclose(actual, expected, 0, tolerance):
        facts = f"The export of {name} does not give the module's own scores, as if it drew at random or kept state."
        raise InputError(f"{facts} Make its answer depend on only its input, in evaluation mode.", PLACE)
    return model


def _copied(module: torch.nn.Module, name: str) -> torch.nn.Module:
    # Weight normalisation and pruning keep computed tensors, which deepcopy refuses.
    kept = [value for part in module.modules() for value in vars(part).values() if torch.is_tensor(value)]
    try:
        copied = copy.deepcopy(module, {id(value): value.detach().clone() for value in kept})
        return copied.to("cpu", torch.float32).eval()
    except Exception as error:  # a module can hold anything
        raise InputError(f"{name} cannot be copied: {first_line(error)}. {_BY_HAND}", PLACE) from error


def _fitted(module: torch.nn.Module, shape: tuple[int, ...], name: str) -> _Scores:
    """The module gets examples as they are, or else without a lone channel, or else flat."""
    faults = []
    for given in dict.fromkeys([shape, shape[1:] if shape[0] == 1 else shape, (math.prod(shape),)]):
        scores = _Scores(module, given).eval()
        try:
            with torch.no_grad():
                result = scores(torch.zeros(1, *shape))
            if isinstance(result, torch.Tensor) and result.numel() in (1, *result.shape):
                return scores
            faults.append("it does not return one row of scores")
        except Exception as error:  # a module can raise anything
            faults.append(first_line(error))
    facts = f"{name} fails on inputs of shape {describe(shape)}: {faults[0]}."
    raise InputError(f"{facts} Give data in the shape that it takes, with channels first.", PLACE)


def _require_one_path(scores: _Scores, example: torch.Tensor, name: str) -> None:
    with torch.no_grad(), _Watch(example) as watch:
        scores(example)
    if watch.escapes:
        raise InputError(
            f"{name} turns a value that depends on its input into a Python or numpy value, as an if on a tensor "
            "does. An export would keep one outcome for all inputs. Use torch operations, such as torch.where.",
            PLACE,
        )


def _exported(scores: _Scores, example: torch.Tensor, name: str) -> bytes:
    """By tracing, which needs no further package and gives the same bytes each time."""
    file = io.BytesIO()
    try:
        is_scripted = isinstance(scores.module, torch.jit.ScriptModule)
        traced = torch.jit.trace(scores, example) if is_scripted else scores
        torch.onnx.export(traced, (example,), file, dynamo=False, opset_version=OPSET)  # type: ignore[arg-type]
    except Exception as error:  # the exporter's errors share no base class
        raise InputError(f"{name} cannot be exported: {first_line(error)}. {_BY_HAND}", PLACE) from error
    return file.getvalue()
