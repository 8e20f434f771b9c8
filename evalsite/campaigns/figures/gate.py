"""The release gate. It passes only on evidence: whatever is not yet known counts against the release."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR
from fractions import Fraction

from evalsite.campaigns.words.wording import counted, percent
from solver.errors import InputError
from solver.states import State

AMOUNT = re.compile(r"(?P<number>\d{1,18}(?:\.\d{0,18})?|\.\d{1,18}) *(?P<unit>%|cases?|)", re.ASCII)
FORMS = "a share (0.05 or 5%) or a count (5cases)"
MAY_BE_BROKEN = {State.CONTESTED: "contested", State.ERROR: "in error", State.PENDING: "pending"}


@dataclass(frozen=True)
class Threshold:
    amount: Fraction
    is_share: bool
    written: str

    def of(self, cases: int) -> Fraction:
        return self.amount * cases if self.is_share else self.amount

    def describe(self, count: int, cases: int) -> str:
        """`count` is the whole number of cases that it comes to."""
        return f"{count:,} of {counted(cases, 'case')}" + f" ({self.written})" * self.is_share


@dataclass(frozen=True)
class Ruling:
    passed: bool
    line: str


@dataclass(frozen=True)
class Gate:
    min_certified: Threshold | None = None
    max_broken: Threshold | None = None

    def rulings(self, states: Mapping[State, int], correct: Mapping[State, int]) -> list[Ruling]:
        """`states` counts all cases, and `correct` those that are right when clean. Empty if nothing was asked."""
        rulings = []
        if self.min_certified:
            rulings.append(_certified(self.min_certified, states, correct))
        if self.max_broken:
            rulings.append(_broken(self.max_broken, states))
        return [*rulings, *_alarms(states, correct)] if rulings else []


def floor_from(text: str) -> Threshold:
    """A bare 1 is all of the cases, which is the stricter of its two readings. Raises InputError."""
    return _threshold(text, bare_up_to=1)


def ceiling_from(text: str) -> Threshold:
    """A bare 1 is refused: as a share it would let everything through. Raises InputError."""
    return _threshold(text, bare_up_to=0)


def _threshold(text: str, bare_up_to: int) -> Threshold:
    if not (match := AMOUNT.fullmatch(text.strip())):
        raise InputError(f'"{text}" is not {FORMS}.')
    number, unit = match["number"], match["unit"]
    amount = Fraction(number) / (100 if unit == "%" else 1)
    if unit.startswith("case"):
        if not number.isdecimal():
            raise InputError(f'"{text}" is not a whole number of cases.')
        return Threshold(amount, False, match[0])
    if not unit and number.isdecimal() and amount > bare_up_to:
        raise InputError(f'"{text}" could be a share or a count. Write {number}% or {number}cases.')
    if amount > 1:
        raise InputError(f'"{text}" is more than all of the cases. Write {FORMS}.')
    return Threshold(amount, True, match[0])


def _certified(threshold: Threshold, states: Mapping[State, int], correct: Mapping[State, int]) -> Ruling:
    cases, found = sum(states.values()), correct.get(State.CERTIFIED, 0)
    needed = math.ceil(threshold.of(cases))
    line = (
        f"needed at least {threshold.describe(needed, cases)} certified, "
        f"and found {found:,} ({percent(found, cases, ROUND_FLOOR)})."
    )
    if uncredited := states.get(State.CERTIFIED, 0) - found:
        line += f" Not counted: {uncredited:,} certified, but wrong or rejected when clean."
    return _ruling(found >= needed, line)


def _broken(threshold: Threshold, states: Mapping[State, int]) -> Ruling:
    cases, found = sum(states.values()), states.get(State.BROKEN, 0)
    allowed = math.floor(threshold.of(cases))
    unknown = {words: states[state] for state, words in MAY_BE_BROKEN.items() if states.get(state)}
    line = (
        f"needed at most {threshold.describe(allowed, cases)} broken, "
        f"and found {found:,} ({percent(found, cases, ROUND_CEILING)})."
    )
    if unknown:
        line += f" Counted too, since they may be broken: {_listed(unknown)}."
    apart = {
        "failing when clean": states.get(State.CLEAN_FAILURE),
        "unbroken but unproved": states.get(State.UNBROKEN),
    }
    if any(apart.values()):
        line += f" Not counted: {_listed(apart)}."
    return _ruling(found + sum(unknown.values()) <= allowed, line)


def _alarms(states: Mapping[State, int], correct: Mapping[State, int]) -> list[Ruling]:
    alarms = []
    if conflicts := states.get(State.CONFLICT):
        alarms.append(f"needed no conflict between a proof and a witness, and found {conflicts:,}.")
    if not any(correct.values()):
        alarms.append("needed a case that is right when clean, and found none.")
    return [_ruling(False, line) for line in alarms]


def _listed(counts: Mapping[str, int | None]) -> str:
    return ", ".join(f"{count:,} {words}" for words, count in counts.items() if count)


def _ruling(passed: bool, line: str) -> Ruling:
    return Ruling(passed, f"Gate {'passed' if passed else 'FAILED'}: {line}")
