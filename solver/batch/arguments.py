"""Checking what a caller gives a batch. A batch with nothing left to solve refuses the same mistakes."""

import math
import os
from pathlib import Path
from typing import Any

import numpy as np

from solver.adversarial.arguments import model_from
from solver.adversarial.perturbations import BlurringPerturbationFamily
from solver.aligning import by_class_values
from solver.datasets import Dataset, as_dataset
from solver.models import OnnxModel
from solver.models.loading import is_module


def model_and_data(nn: object, dataset: object) -> tuple[OnnxModel, Dataset]:
    model = model_from(nn, _example_shape(dataset) if is_module(nn) else ())
    return model, by_class_values(_data_from(dataset, model), model)


def _example_shape(dataset: object) -> tuple[int, ...]:
    if isinstance(dataset, Dataset):
        return dataset.shape
    inputs, labels = _pair(dataset)
    return inputs.shape[1:] if inputs.ndim == 2 else as_dataset(inputs, labels).shape


def _pair(dataset: object) -> tuple[np.ndarray, Any]:
    if not isinstance(dataset, tuple | list) or len(dataset) != 2:
        raise ValueError("dataset must be a pair of arrays, (inputs, labels), or a loaded data set.")
    return np.asarray(dataset[0]), dataset[1]


def _data_from(dataset: object, model: OnnxModel) -> Dataset:
    if not isinstance(dataset, Dataset):
        inputs, labels = _pair(dataset)
        images, shape = _unflattened(inputs, model), model.input_shape
        dataset = as_dataset(images, labels, shape, channels="first" if images.shape[1:3] == (1, 1) else None)
    model.require_shape(dataset.shape)
    return dataset


def _unflattened(inputs: np.ndarray, model: OnnxModel) -> np.ndarray:
    """Flat rows take the shape that the model declares. For a flat model they become images one pixel high."""
    if inputs.ndim != 2:
        return inputs
    size = inputs.shape[1]
    declares_image = size == math.prod(model.input_shape) and size not in model.input_shape
    return inputs.reshape(len(inputs), *(model.input_shape if declares_image else (1, 1, size)))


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


def require_images(pp: object, data: Dataset) -> None:
    if isinstance(pp, BlurringPerturbationFamily) and data.shape[1] == 1 < pp.blur_kernel_size[0]:
        raise ValueError("A blur needs the height and width of the inputs. Pass them as images, not as rows.")


def require_known_labels(data: Dataset, samples: list[int], model: OnnxModel) -> None:
    for sample in samples:
        if not 0 <= data.labels[sample] < model.class_count:
            raise ValueError(
                f"The label at index {sample} is {data.labels[sample]}, but the model's classes run from 0 to "
                f"{model.class_count - 1}. Count labels from 0."
            )
