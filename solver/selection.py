"""Choosing cases by index: "0:500", or "3, 8, 100:200"."""

import re
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator

from solver.errors import InputError

PART = re.compile(r"(?P<only>[0-9]{1,12})|(?P<start>[0-9]{1,12})?\s*:\s*(?P<stop>[0-9]{1,12})?")
THOUSANDS = re.compile(r"(?<![0-9])[0-9]{1,3},0[0-9]{2}(?![0-9])|:[0-9]{1,3},[0-9]{3}(?![0-9,:])")
"""Such as "0:1,500", which would otherwise be two cases."""


def _parts(text: str) -> list[tuple[int, int | None]]:
    parts: list[tuple[int, int | None]] = []
    for piece in map(str.strip, text.split(",")):
        match = PART.fullmatch(piece)
        if match is None:
            raise ValueError(
                f'"{piece}" is neither an index nor a range. Write the first 500 cases as "0:500"'
            )
        start = int(match["only"] or match["start"] or 0)
        stop = start + 1 if match["only"] else int(match["stop"]) if match["stop"] else None
        if stop is not None and stop <= start:
            raise ValueError(f'"{piece}" holds no cases: a range stops just before its second number')
        parts.append((start, stop))
    return parts


def _well_formed(text: str) -> str:
    if THOUSANDS.search(text):
        raise ValueError(
            "write numbers with no separator for thousands, and a space after a comma between parts"
        )
    _parts(text)
    return text


def _quoted(value: object) -> object:
    """A bare 500 is as likely to be meant for the first 500 cases as for one."""
    if isinstance(value, int) and not isinstance(value, bool):
        raise ValueError(f'write "0:{value}" for the first {value} cases, or "{value}" for that one alone')
    return value


Selection = Annotated[str, BeforeValidator(_quoted), AfterValidator(_well_formed)]


def _indexes(text: str, count: int, place: str) -> set[int]:
    indexes: set[int] = set()
    for start, stop in _parts(text):
        if start >= count or (stop or count) > count:
            raise InputError(f'"{text}" goes past the end of the data, whose examples are "0:{count}"', place)
        indexes.update(range(start, stop or count))
    return indexes


def development_cases(development: str | None, count: int) -> list[int]:
    return sorted(_indexes(development, count, "data.development")) if development else []


def select_cases(cases: str | None, development: str | None, count: int) -> list[int]:
    """The held-out indexes among `count` examples, in order: by default, all but the development cases."""
    set_aside = set(development_cases(development, count))
    chosen = _indexes(cases, count, "data.cases") if cases else set(range(count)) - set_aside
    if shared := chosen & set_aside:
        facts = f"{len(shared)} of these (the first is {min(shared)}) are also held out for the report"
        raise InputError(f"{facts}. Leave each out of one of the sets.", "data.development")
    if not chosen:
        raise InputError("this leaves no cases for the report", "data.development")
    return sorted(chosen)
