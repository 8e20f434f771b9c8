"""Which part of a folder is meant, where it holds several such as train and test."""

import re
from collections.abc import Iterable

from solver.datasets.readers import Request
from solver.errors import Ambiguous, InputError

SPLIT = re.compile(r"(?<![a-z])(train|test|val|dev|eval)(ing|id|idation)?(set|data)?(?![a-z])")


def splits_in(name: str) -> set[str]:
    """Those that a name speaks of: {"val"} for "Validation_2"."""
    return {match[1] for match in SPLIT.finditer(name.lower())}


def require_split(name: str, request: Request) -> None:
    """`name` is that of the only part there is."""
    held, wanted = splits_in(name), splits_in(request.reading.split or "")
    if held and wanted and held.isdisjoint(wanted):
        facts = f'The split is "{request.reading.split}", but there is only {name}.'
        raise InputError(f"{facts} Give that split's files, or remove this key.", "data.split")


def chosen_split(parts: Iterable[str], request: Request, others: dict[str, str] | None = None) -> str:
    """The one of `parts` that `data.split` names. `others` are further choices, with their meanings."""
    choices = {part: part for part in sorted(set(parts))} | (others or {})
    split = request.reading.split or ""
    found = [part for part in choices if part == split] or [
        part for part in choices if split and splits_in(part) == {split.lower()}
    ]
    if len(found) != 1:
        missing = f'There is no one part named "{split}". ' if split else ""
        raise Ambiguous(f"{missing}Which part of the data should be evaluated?", "data.split", choices)
    request.note(f'The split is "{found[0]}".')
    return found[0]
