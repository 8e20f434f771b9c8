"""Checking what a caller gives a batch. A batch with nothing left to solve refuses the same mistakes."""

import math
import os
from collections.abc import Iterable
from enum import StrEnum
from numbers import Integral, Real
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from solver.datasets import Dataset, as_dataset
from solver.models import OnnxModel, load_model
from solver.perturbations import BlurringPerturbationFamily, PerturbationFamily
from solver.questions.question import NORMS

Choice = TypeVar("Choice", bound=StrEnum)


def model_from(nn: object) -> OnnxModel:
    if isinstance(nn, OnnxModel):
        return nn
    if isinstance(nn, str | os.PathLike):
        return load_model(Path(nn))
    raise ValueError(f"nn must be the path of an ONNX file or a loaded model, not a {type(nn).__name__}.")


def data_from(dataset: object, model: OnnxModel) -> Dataset:
    if not isinstance(dataset, Dataset):
        if not isinstance(dataset, tuple | list) or len(dataset) != 2:
            raise ValueError("dataset must be a pair of arrays, (inputs, labels), or a loaded data set.")
        dataset = as_dataset(_unflattened(np.asarray(dataset[0]), model), dataset[1])
    model.require_shape(dataset.shape)
    return dataset


def _unflattened(inputs: np.ndarray, model: OnnxModel) -> np.ndarray:
    """Flat rows take the shape that the model declares. For a flat model they become images one pixel high."""
    if inputs.ndim != 2:
        return inputs
    size = inputs.shape[1]
    declares_image = size == math.prod(model.input_shape) and size not in model.input_shape
    return inputs.reshape(len(inputs), *(model.input_shape if declares_image else (1, 1, size)))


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


def folder_from(save_path: object, name: str) -> Path:
    if not isinstance(save_path, str | os.PathLike):
        raise ValueError(f"save_path must be the path of a folder, not {save_path!r}.")
    path = Path(save_path).expanduser().absolute() / name
    nearest = _nearest_existing(path)
    if not nearest.is_dir():
        raise ValueError(f"save_path must lead to a folder, but {nearest} is a file.")
    return path


def require_writable(path: Path) -> None:
    """Asked before the first solve, whose result would otherwise be lost."""
    nearest = _nearest_existing(path)
    if not os.access(nearest, os.W_OK):
        raise ValueError(f"Results cannot be added to {nearest}. Make it writable, or use another save_path.")


def _nearest_existing(path: Path) -> Path:
    return next(place for place in (path, *path.parents) if place.exists())


def require_optimizer(optimizer: object) -> None:
    if not isinstance(optimizer, str) or optimizer.lower() != "highs":
        raise ValueError(f'optimizer must be "highs", not {optimizer!r}.')


def require_threat(pp: object, norm_order: object, data: Dataset) -> None:
    if not isinstance(pp, PerturbationFamily):
        raise ValueError(f"pp must be a family such as LInfNormBoundedPerturbationFamily(0.1), not {pp!r}.")
    if isinstance(norm_order, bool) or not isinstance(norm_order, Real) or norm_order not in NORMS:
        raise ValueError(f"norm_order must be 1, 2 or math.inf, not {norm_order!r}.")
    if isinstance(pp, BlurringPerturbationFamily) and data.shape[1] == 1 < pp.blur_kernel_size[0]:
        raise ValueError("A blur needs the height and width of the inputs. Pass them as images, not as rows.")


def require_known_labels(data: Dataset, samples: list[int], model: OnnxModel) -> None:
    for sample in samples:
        if not 0 <= data.labels[sample] < model.class_count:
            raise ValueError(
                f"The label at index {sample} is {data.labels[sample]}, but the model's classes run from 0 to "
                f"{model.class_count - 1}. Count labels from 0."
            )
