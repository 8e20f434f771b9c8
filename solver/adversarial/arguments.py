"""Checks on the arguments that `find_adversarial_example` and the batch functions share."""

import os
import warnings
from collections.abc import Iterable
from enum import StrEnum
from numbers import Integral, Real
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from solver.adversarial.perturbations import PerturbationFamily
from solver.models import OnnxModel, load_model
from solver.models.loading import is_module, load_module
from solver.questions.question import NORMS

if TYPE_CHECKING:
    import torch

Classifier: TypeAlias = "str | os.PathLike[str] | OnnxModel | torch.nn.Module"
Choice = TypeVar("Choice", bound=StrEnum)


def model_from(nn: object, shape: tuple[int, ...] = ()) -> OnnxModel:
    """A torch module needs the `shape` of one example."""
    if is_module(nn):
        return load_module(nn, shape)
    model = load_model(Path(nn)) if isinstance(nn, str | os.PathLike) else nn
    if not isinstance(model, OnnxModel):
        kinds = "the path of an ONNX file, a loaded ONNX model or a torch module"
        raise ValueError(f"nn must be {kinds}, not a {type(model).__name__}.")
    if model.expects_levels:
        warnings.warn(
            f"{model.name} seems to take values from 0 to 255, but it gets them from 0 to 1. "
            "Export it with a first step that multiplies by 255.",
            stacklevel=3,
        )
    return model


def indexes_from(given: Any, count: int, argument: str) -> list[int]:
    """In the order given, without repeats."""
    given = given.tolist() if hasattr(given, "tolist") else given
    indexes: dict[int, None] = {}
    for index in given if isinstance(given, Iterable) else [given]:
        if isinstance(index, bool) or not isinstance(index, Integral) or not 0 <= int(index) < count:
            raise ValueError(f"{argument} must hold whole numbers from 0 to {count - 1}, not {index!r}.")
        indexes[int(index)] = None
    return list(indexes)


def member_from(choices: type[Choice], given: object, argument: str) -> Choice:
    try:
        return choices(str(given).lower())
    except ValueError:
        raise ValueError(f"{argument} must be one of {', '.join(choices)}; not {given!r}.") from None


def require_optimizer(optimizer: object) -> None:
    if not isinstance(optimizer, str) or optimizer.lower() != "highs":
        raise ValueError(f'optimizer must be "highs", not {optimizer!r}.')


def require_threat(pp: object, norm_order: object) -> None:
    if not isinstance(pp, PerturbationFamily):
        raise ValueError(f"pp must be a family such as LInfNormBoundedPerturbationFamily(0.1), not {pp!r}.")
    if isinstance(norm_order, bool) or not isinstance(norm_order, Real) or norm_order not in NORMS:
        raise ValueError(f"norm_order must be 1, 2 or math.inf, not {norm_order!r}.")
