"""Which labels get mistaken for which."""

import heapq
from collections.abc import Hashable, Mapping
from dataclasses import dataclass

from scipy.sparse import diags_array

from adjudication.agreement.ratings import Ratings


@dataclass(frozen=True)
class Confusion:
    """Krippendorff's coincidence matrix. It is symmetric, and a label's row adds up to its reads on shared items."""

    totals: Mapping[Hashable, int]
    """By label, in order."""
    cells: Mapping[tuple[Hashable, Hashable], float]
    """Only those above zero, and each pair of labels once, in the order of `totals`."""

    def between(self, one: Hashable, other: Hashable) -> float:
        return self.cells.get((one, other)) or self.cells.get((other, one), 0.0)

    def commonest(self, most: int) -> list[Hashable]:
        """The most used labels, in order: the rows and columns of a matrix that fits a page."""
        kept = set(heapq.nlargest(most, self.totals, key=self.totals.__getitem__))
        return [label for label in self.totals if label in kept]

    def mix_ups(self, most: int) -> list[tuple[Hashable, Hashable, float]]:
        """The largest cells off the diagonal."""
        mixed = ((one, other, weight) for (one, other), weight in self.cells.items() if one != other)
        return heapq.nlargest(most, mixed, key=lambda cell: cell[2])


def confusion(ratings: Ratings) -> Confusion:
    shared, labels = ratings.shared, ratings.labels
    if not shared.shape[0]:
        return Confusion({}, {})
    weighted = diags_array(1 / (shared.sum(axis=1) - 1)) @ shared
    matrix = (shared.T @ weighted - diags_array(weighted.sum(axis=0))).tocsr().sorted_indices().tocoo()
    kept = (matrix.row <= matrix.col) & (matrix.data > 1e-9)
    cells = zip(matrix.row[kept].tolist(), matrix.col[kept].tolist(), matrix.data[kept].tolist(), strict=True)
    return Confusion(
        {label: int(total) for label, total in zip(labels, shared.sum(axis=0), strict=True) if total},
        {(labels[row], labels[column]): weight for row, column, weight in cells},
    )
