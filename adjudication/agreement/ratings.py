"""Who gave which label to which item, as arrays."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

Triple = tuple[Hashable, Hashable, Hashable]
"""An item, a rater and a label. None is a label like any other."""

Codes = NDArray[np.int64]
Floats = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Ratings:
    items: tuple[Hashable, ...]
    raters: tuple[Hashable, ...]
    labels: tuple[Hashable, ...]
    """Those that were used: numbers in order, then the rest by their text."""
    item: Codes
    """For each read, an index into `items`. `rater` and `label` are alike."""
    rater: Codes
    label: Codes
    repeats: int
    """Reads that were left out, because the rater had read the item before."""

    @classmethod
    def of(cls, triples: Iterable[Triple]) -> "Ratings":
        given = list(triples)
        items, item = _coded([each[0] for each in given])
        raters, rater = _coded([each[1] for each in given])
        _, first = np.unique(item * len(raters) + rater, return_index=True)
        labels, label = _coded([given[at][2] for at in first.tolist()], in_order=True)
        return cls(items, raters, labels, item[first], rater[first], label, len(given) - len(first))

    @cached_property
    def counts(self) -> csr_array:
        """(items, labels): how many raters gave each."""
        shape = len(self.items), len(self.labels)
        return csr_array((np.ones(len(self.item)), (self.item, self.label)), shape=shape)

    @cached_property
    def shared(self) -> csr_array:
        """The rows of `counts` with two reads or more, in an order that depends only on what they hold.

        So a seeded resampling gives the same result however the items are named or listed.
        """
        rows = self.counts[self.counts.sum(axis=1) > 1]
        fingerprints = rows @ np.random.default_rng(0).integers(2**32, size=len(self.labels))
        return rows[np.argsort(fingerprints)]


def _coded(values: Sequence[Hashable], in_order: bool = False) -> tuple[tuple[Hashable, ...], Codes]:
    distinct = sorted(set(values), key=_place) if in_order else list(dict.fromkeys(values))
    codes = {value: code for code, value in enumerate(distinct)}
    return tuple(distinct), np.fromiter(map(codes.__getitem__, values), np.int64, len(values))


def _place(label: Hashable) -> tuple[bool, float, str]:
    return (False, label, "") if isinstance(label, int | float) else (True, 0, str(label))
