"""Where a bundle is not as it was written."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from evalsite.bundle_format.records import EntryRecord

Log = dict[str, list[EntryRecord]]
"""By event."""


class Fault(NamedTuple):
    place: str
    message: str

    def __str__(self) -> str:
        return f"{self.place}: {self.message}"


def differing(
    entry: EntryRecord, found: dict[str, Any], places: dict[str, str], what: str
) -> Iterator[Fault]:
    for key, place in places.items():
        if entry.facts.get(key) != found[key]:
            yield Fault(place, f"{what} is not what entry {entry.number} of the log ({entry.event}) recorded")
