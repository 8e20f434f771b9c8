"""The one function that turns an item's reads into an answer. It needs no database, so an audit can repeat it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from adjudication.choices import Choice
from adjudication.design import Rule


class Basis(StrEnum):
    AGREED = "agreed"
    MAJORITY = "majority"
    DISPUTED = "disputed"
    """The rule gives no answer. The item is uncertain until an adjudicator says otherwise."""
    ADJUDICATED = "adjudicated"
    REOPENED = "reopened"
    """A read that it rested on no longer counts, so the item has no resolution for now."""


@dataclass(frozen=True)
class Settlement:
    choice: Choice
    """None if the item is uncertain."""
    basis: Basis


def seats_wanted(answers: Sequence[Choice], reads: int, rule: Rule) -> int:
    """How many reads an item needs in all, given those that count so far, oldest first.

    One more is asked for only where it could make a majority.
    """
    one_short = len(answers) >= reads and 2 * _leader(answers[:reads])[1] == reads
    return reads + (rule is Rule.THIRD_READ and one_short)


def settle(answers: Sequence[Choice], reads: int, rule: Rule) -> Settlement | None:
    """None while more reads are wanted. Any beyond those wanted are left out."""
    wanted = seats_wanted(answers, reads, rule)
    if len(answers) < wanted:
        return None
    choice, votes = _leader(answers[:wanted])
    if votes == wanted:
        return Settlement(choice, Basis.AGREED)
    if rule is not Rule.UNANIMITY and 2 * votes > wanted:
        return Settlement(choice, Basis.MAJORITY)
    return Settlement(None, Basis.DISPUTED)


def _leader(answers: Sequence[Choice]) -> tuple[Choice, int]:
    return Counter(answers).most_common(1)[0]
