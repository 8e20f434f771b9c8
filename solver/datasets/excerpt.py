"""Some of a data set's examples, under the indexes that they have in the whole."""

from dataclasses import dataclass, field

import numpy as np

from solver.datasets.dataset import INPUTS, Dataset
from solver.errors import InputError


@dataclass(frozen=True)
class Excerpt(Dataset):
    """`pixels` holds only the examples that are here. `labels` is as long as the whole, with 0 for the others."""

    rows: np.ndarray = field(kw_only=True)
    """By index, the row of `pixels` counted from 1, or 0 for an example that is not here."""

    def stored(self, indexes: list[int]) -> np.ndarray:
        rows = self.rows[indexes]
        if not rows.all():
            absent = indexes[int(rows.argmin())]
            raise InputError(
                f"Example {absent} is not in this part of the data. Use the whole data set.", INPUTS
            )
        return super().stored((rows - 1).tolist())


def excerpt(pixels: np.ndarray, indexes: np.ndarray, labels: np.ndarray, count: int) -> Excerpt:
    """The three arrays have a row for each example that is here, out of `count`."""
    spread, rows = np.zeros(count, np.int64), np.zeros(count, np.int64)
    spread[indexes], rows[indexes] = labels, np.arange(len(indexes)) + 1
    return Excerpt(pixels, spread, rows=rows)
