"""Dotted places such as "data.cases": finding them in a document, and on a page."""

import copy
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from evalsite.campaigns.setup.fields.controls import Slot
from solver.errors import InputError

PREDICATES = ("is ", "should ", "cannot ", "needs ", "has ")


def is_within(place: str, outer: str) -> bool:
    return f"{place}.".startswith(f"{outer}.")


def value_at(document: Mapping[str, Any], place: str) -> Any:
    value: Any = document
    for key in place.split("."):
        value = (value or {}).get(key)
    return value


def with_values(document: dict[str, Any], values: Mapping[str, Any]) -> dict[str, Any]:
    """A copy of the document with each value at its place. None removes the key."""
    changed = copy.deepcopy(document)
    for place, value in values.items():
        *path, key = place.split(".")
        section = changed
        for name in path:
            section = section.setdefault(name, {})
        if value is None:
            section.pop(key, None)
        else:
            section[key] = value
    return changed


def attach(problems: Iterable[InputError], slots: list[Slot]) -> list[str]:
    """Put each problem beside the innermost slot that holds its place. Returns those that no slot holds."""
    unplaced = []
    for problem in problems:
        holders = [slot for slot in _walk(slots) if is_within(problem.place, slot.place)]
        if not holders:
            unplaced.append(str(problem))
        elif (message := _sentence(problem.message)) not in holders[-1].errors:
            holders[-1].errors.append(message)
    return unplaced


def _walk(slots: list[Slot]) -> Iterator[Slot]:
    for slot in slots:
        yield slot
        yield from _walk(slot.children)


def _sentence(message: str) -> str:
    """The records word their messages to follow a key's name."""
    text = f"This {message}" if message.startswith(PREDICATES) else message[:1].upper() + message[1:]
    return text if text.endswith((".", "?")) else f"{text}."
