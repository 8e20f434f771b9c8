"""Readers for labelled images."""

from solver.datasets.dataset import Dataset, as_dataset
from solver.datasets.loading import load_dataset

__all__ = ["Dataset", "as_dataset", "load_dataset"]
