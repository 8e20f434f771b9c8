"""Links to a set of cases. It needs no Django, so that an exported report can make them too."""

from collections.abc import Iterable
from urllib.parse import urlencode

PARAMETERS = (
    "state",
    "frozen",
    "label",
    "clean",
    "basis",
    "method",
    "attested",
    "awaits",
    "step",
    "outcome",
    "outside",
    "original",
    "read_as",
    "review",
    "sample",
    "distance_min",
    "distance_max",
    "cases",
    "sort",
    "page",
)

Value = str | int | float | bool | None


def gallery_query(**filters: Value | Iterable[Value]) -> str:
    """The gallery's query string, with no "?". A case must meet every filter, and any one of a filter's values."""
    if unknown := set(filters) - set(PARAMETERS):
        raise ValueError(f"The gallery has no filter called {min(unknown)}.")
    pairs = [(name, _spelt(value)) for name in PARAMETERS for value in _values(filters.get(name))]
    return urlencode(pairs, safe=",:")


def ranges_of(indexes: Iterable[int]) -> str:
    """The value of `cases` for these indexes: "3,10:13" is 3, 10, 11 and 12."""
    runs: list[list[int]] = []
    for index in sorted(set(indexes)):
        if runs and runs[-1][1] == index:
            runs[-1][1] += 1
        else:
            runs.append([index, index + 1])
    return ",".join(str(start) if stop == start + 1 else f"{start}:{stop}" for start, stop in runs)


def _values(given: Value | Iterable[Value]) -> list[Value]:
    values = [given] if given is None or isinstance(given, str | int | float) else given
    return [value for value in values if value is not None]


def _spelt(value: Value) -> str:
    return ("yes" if value else "no") if isinstance(value, bool) else str(value)
