"""The labels that people gave to imported candidates, wherever they were collected."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from solver.candidates.reading import Imported
from solver.errors import InputError
from solver.tables import key_of, name_in, whole_in

KEYS = ("human_label", "human_labels", "reader_label", "reader_labels", "people_label", "people_labels")
CANNOT_TELL, UNUSABLE = "cannot tell", "unusable"


@dataclass(frozen=True)
class Label:
    answer: int | None = None
    """A class index. With none, and unless it is unusable, they could not tell."""
    unusable: bool = False


def label_of(candidate: Imported, classes: Sequence[str]) -> Label | None:
    """None if the file gives it none. Text is a class's name before it is an index. Raises InputError."""
    given = next((candidate.columns[key] for key in KEYS if key in candidate.columns), "")
    text = str(given).strip()
    if not text or (isinstance(given, float) and math.isnan(given)):
        return None
    if isinstance(given, str) and (label := _by_name(text, classes)):
        return label
    if (index := whole_in(text)) is not None and 0 <= index < len(classes):
        return Label(_unless_a_name(index, classes) if isinstance(given, str) else index)
    raise InputError(
        f"People's label for {candidate.name} is \"{text[:60]}\". Give a class's name, its index from 0 to "
        f'{len(classes) - 1}, "{CANNOT_TELL}" or "{UNUSABLE}", or leave it empty.'
    )


def _unless_a_name(index: int, classes: Sequence[str]) -> int:
    """Where the classes are named by numbers, 3.0 must mean what 3 means."""
    named = _by_name(str(index), classes)
    return index if named is None or named.answer is None else named.answer


def _by_name(text: str, classes: Sequence[str]) -> Label | None:
    for spelling in (str, name_in):
        named = [index for index, name in enumerate(classes) if spelling(name) == spelling(text)]
        if len(named) > 1:
            raise InputError(f'People\'s label "{text}" is the name of several classes. Give its index.')
        if named:
            return Label(named[0])
    return {key_of(CANNOT_TELL): Label(), key_of(UNUSABLE): Label(unusable=True)}.get(key_of(text))
