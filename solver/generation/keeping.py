"""Which of a case's candidates are stored."""

import bisect
from dataclasses import dataclass, field

import numpy as np

from solver.evidence import Verdict
from solver.states import Validity
from solver.threats import Parameters

Key = tuple[float, ...]


@dataclass(frozen=True, eq=False)
class Tried:
    """A feasible candidate as a search saw it."""

    method: str
    parameters: Parameters
    input: np.ndarray
    verdict: Verdict | None
    failing: bool

    @property
    def is_dismissed(self) -> bool:
        return self.failing and self.verdict is not None and self.verdict.validity is Validity.INVALID


@dataclass
class Best:
    """The `size` with the least keys. Of equal ones, the earlier stays."""

    size: int
    entries: list[tuple[Key, Tried]] = field(default_factory=list)

    def wants(self, key: Key) -> bool:
        return len(self.entries) < self.size or (bool(self.entries) and key < self.entries[-1][0])

    def add(self, key: Key, tried: Tried) -> None:
        bisect.insort_right(self.entries, (key, tried), key=lambda entry: entry[0])
        del self.entries[self.size :]

    @property
    def kept(self) -> list[Tried]:
        return [tried for _, tried in self.entries]


def is_valid(verdict: Verdict | None) -> bool:
    return verdict is not None and verdict.validity is Validity.VALID


def doubt(verdict: Verdict | None) -> int:
    """Failures that a rule accepts are saved first, so that a broken case always has its witness."""
    return {Validity.VALID: 0, Validity.INVALID: 2}.get(verdict.validity, 1) if verdict else 0


def priority(verdict: Verdict | None, failing: bool) -> tuple[bool, bool, int]:
    """Least first, for a random system. An uncertain failure must not lose its turn to a valid success."""
    return verdict is not None and verdict.validity is Validity.INVALID, not failing, doubt(verdict)
