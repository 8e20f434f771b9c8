"""The branches that wait to be split: lowest bound first, in bounded memory."""

import numpy as np

from solver.verify.branches import Branches, join

_SORTED_SHARE = 4  # the order is renewed once a quarter of the branches are out of it


class Frontier:
    """A sorted queue and a list of recent arrivals, since sorting after every batch would cost more than bounding."""

    def __init__(self, room: int) -> None:
        self.room = room  # in bytes; sorting briefly needs half as much again
        self.parts: list[Branches] = []  # the first is sorted

    def __len__(self) -> int:
        return sum(map(len, self.parts))

    @property
    def lower(self) -> float:
        return min((part.lower.min() for part in self.parts), default=np.inf)

    @property
    def is_full(self) -> bool:
        return self._bytes() > self.room

    def add(self, branches: Branches) -> None:
        self.parts.append(branches)

    def take(self, count: int) -> Branches:
        """When memory runs short, the newest come first: going deep closes branches as fast as it opens them."""
        if self._bytes() > self.room / 2:
            taken, self.parts[-1] = self.parts[-1][-count:], self.parts[-1][:-count]
        else:
            if len(self.parts[0]) < count or _SORTED_SHARE * (len(self) - len(self.parts[0])) > len(self):
                whole = join(self.parts)
                self.parts = [whole[np.argsort(whole.lower)]]
            taken, self.parts[0] = self.parts[0][:count], self.parts[0][count:]
        self.parts = [part for part in self.parts if len(part)]
        return taken

    def _bytes(self) -> int:
        first = self.parts[0] if self.parts else None
        return 0 if first is None else len(self) * (5 * first.sides.shape[1] + 4 * first.shares.shape[1] + 32)
