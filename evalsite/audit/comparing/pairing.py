"""Matching the cases of two campaigns by what they are, wherever they lie in the data."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from evalsite.campaigns.models import Campaign
from solver.evidence import CleanOutcome
from solver.states import State

Row = tuple[int, str, int, str, str]
"""A case's index, source, label, state and clean outcome."""
Pair = tuple[int, int]
"""Its index here, and there."""


class Standing(NamedTuple):
    state: str
    clean_outcome: str

    @property
    def is_certified(self) -> bool:
        return self.state == State.CERTIFIED and self.clean_outcome == CleanOutcome.CORRECT

    @property
    def is_failing(self) -> bool:
        """Known not to count towards robust accuracy. So a system gains nothing by rejecting."""
        is_lost = self.clean_outcome in (CleanOutcome.WRONG, CleanOutcome.REJECTED)
        return is_lost or self.state in (State.BROKEN, State.CLEAN_FAILURE)

    @property
    def may_be_certified(self) -> bool:
        """Its work did not come to an end that can be trusted."""
        return not self.is_failing and self.state in (State.PENDING, State.ERROR, State.CONFLICT)

    @property
    def may_be_failing(self) -> bool:
        return self.may_be_certified or (not self.is_failing and self.state == State.CONTESTED)

    @property
    def is_open(self) -> bool:
        return not self.is_failing and self.state == State.UNBROKEN


class Group(NamedTuple):
    here: Standing
    there: Standing
    is_repeat: bool
    """An earlier pair has the same original, so this one is no new evidence."""


@dataclass(frozen=True)
class Pairing:
    groups: dict[Group, list[Pair]]
    only_here: list[int]
    only_there: list[int]

    @property
    def shared(self) -> int:
        return self.count(lambda _: True)

    @property
    def repeats(self) -> int:
        return self.count(lambda group: group.is_repeat)

    def count(self, wanted: Callable[[Group], bool]) -> int:
        return sum(len(pairs) for group, pairs in self.groups.items() if wanted(group))

    def pairs(self, wanted: Callable[[Group], bool]) -> list[Pair]:
        return sorted(pair for group, pairs in self.groups.items() if wanted(group) for pair in pairs)


def pairing_of(here: Campaign, there: Campaign, *, frozen: bool = False) -> Pairing:
    """With `frozen`, by the states without amendments."""
    return _pairing(here, there, frozen, (log_head(here), log_head(there)))


def log_head(campaign: Campaign) -> str:
    return campaign.log.values_list("sha256", flat=True).last() or ""


def rows_of(campaign: Campaign, frozen: bool) -> list[Row]:
    state = "frozen_state" if frozen else "state"
    return list(campaign.cases.values_list("index", "source", "label", state, "clean_outcome"))


def pair_up(here: Iterable[Row], there: Iterable[Row]) -> Pairing:
    """Both in the order of their indexes. Copies of one example are paired first with first, and so on."""
    waiting: dict[tuple[str, int], list[Row]] = defaultdict(list)
    for row in reversed(list(there)):
        waiting[row[1:3]].append(row)
    found: dict[tuple[tuple[str, str], tuple[str, str], bool], list[Pair]] = defaultdict(list)
    only_here, seen = [], set()
    for row in here:
        if twins := waiting.get(row[1:3]):
            twin = twins.pop()
            found[row[3:], twin[3:], row[1] in seen].append((row[0], twin[0]))
            seen.add(row[1])
        else:
            only_here.append(row[0])
    groups = {
        Group(Standing(*own), Standing(*other), repeat): pairs
        for (own, other, repeat), pairs in found.items()
    }
    return Pairing(groups, only_here, sorted(row[0] for rows in waiting.values() for row in rows))


@lru_cache(maxsize=4)
def _pairing(here: Campaign, there: Campaign, frozen: bool, heads: tuple[str, str]) -> Pairing:
    """No state changes without an entry in its log, so paging through a comparison reads the cases once."""
    return pair_up(rows_of(here, frozen), rows_of(there, frozen))
