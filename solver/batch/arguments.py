"""Checking what a caller gives a batch. A batch with nothing left to solve refuses the same mistakes."""

import math
import os
from pathlib import Path

import numpy as np

from solver.datasets import Dataset, as_dataset
from solver.models import OnnxModel
from solver.perturbations import BlurringPerturbationFamily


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
