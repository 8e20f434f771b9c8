"""Readers for labelled images and texts."""

from solver.datasets.dataset import Dataset
from solver.datasets.loading import as_dataset, load_dataset
from solver.datasets.texts import pack_texts, unpack_texts

__all__ = ["Dataset", "as_dataset", "load_dataset", "pack_texts", "unpack_texts"]
