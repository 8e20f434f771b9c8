"""Where two pieces of plain data differ."""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from evalsite.audit.checking.account import shown

ROUNDING = 1e-9
"""Sums taken in another order, or by another release of SciPy, differ by less than this share."""
CONTEXT = 40
ABSENT = "(nothing)"


@dataclass(frozen=True)
class Difference:
    place: str
    claimed: Any
    found: Any

    def told(self, source: str = "the evidence gives") -> str:
        claimed, found = self.claimed, self.found
        if isinstance(claimed, str) and isinstance(found, str):
            claimed, found = from_first_difference(claimed, found)
        return f"{self.place} is {shown(claimed)}, but {source} {shown(found)}."


def plain(value: Any) -> Any:
    """As it would come back from a JSON file."""
    return json.loads(json.dumps(value))


def differences(claimed: Any, found: Any, place: str = "") -> Iterator[Difference]:
    if isinstance(claimed, dict) and isinstance(found, dict):
        for key in found | claimed:
            yield from differences(claimed.get(key, ABSENT), found.get(key, ABSENT), _within(place, key))
    elif isinstance(claimed, list) and isinstance(found, list) and len(claimed) == len(found):
        for position, pair in enumerate(zip(claimed, found, strict=True)):
            yield from differences(pair[0], pair[1], _within(place, position))
    elif isinstance(claimed, list) and isinstance(found, list):
        yield _first_misfit(claimed, found, place)
    elif not _same(claimed, found):
        yield Difference(place, claimed, found)


def from_first_difference(first: str, second: str) -> tuple[str, str]:
    unlike = (at for at, pair in enumerate(zip(first, second, strict=False)) if pair[0] != pair[1])
    start = max(0, next(unlike, min(len(first), len(second))) - CONTEXT)
    return "..." * bool(start) + first[start:], "..." * bool(start) + second[start:]


def _first_misfit(claimed: list[Any], found: list[Any], place: str) -> Difference:
    pairs = enumerate(zip([*claimed, ABSENT], [*found, ABSENT], strict=False))
    at, pair = next((each for each in pairs if any(differences(*each[1]))), (0, (claimed, found)))
    return Difference(_within(place, at), *pair)


def _same(claimed: Any, found: Any) -> bool:
    if {type(claimed), type(found)} in ({float}, {int, float}):
        return math.isclose(claimed, found, rel_tol=ROUNDING, abs_tol=ROUNDING**2)
    return bool(claimed == found) and isinstance(claimed, bool) == isinstance(found, bool)


def _within(place: str, key: object) -> str:
    return f"{place}.{key}" if place else str(key)
