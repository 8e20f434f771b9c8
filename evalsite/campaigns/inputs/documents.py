"""Dotted places, such as "system.stages.0.sigma", in a campaign file held as plain data."""

import copy
from collections.abc import Iterator, Mapping
from typing import Any


def is_within(place: str, outer: str) -> bool:
    return f"{place}.".startswith(f"{outer}.")


def value_at(document: Mapping[str, Any], place: str) -> Any:
    value: Any = document
    for key in place.split("."):
        value = _by_key(value).get(key)
    return value


def with_values(document: dict[str, Any], values: Mapping[str, Any]) -> dict[str, Any]:
    """A copy of the document with each value at its place. None removes the key."""
    changed = copy.deepcopy(document)
    for place, value in values.items():
        *path, key = place.split(".")
        section = changed
        for name in path:
            section = section[int(name)] if isinstance(section, list) else section.setdefault(name, {})
        if value is None:
            section.pop(key, None)
        else:
            section[key] = value
    return changed


def leaves(section: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Every single value, with its place."""
    for key, value in _by_key(section).items():
        if isinstance(value, Mapping | list):
            yield from leaves(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _by_key(section: Any) -> Mapping[str, Any]:
    if isinstance(section, list):
        return {str(position): value for position, value in enumerate(section)}
    return section if isinstance(section, Mapping) else {}
