"""What a reader may answer."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Final, TypedDict


class Unusable(StrEnum):
    UNUSABLE = "unusable"


UNUSABLE: Final = Unusable.UNUSABLE
"""The item is too damaged to belong to any class."""

Choice = int | Unusable | None
"""A class index, UNUSABLE, or None: "cannot tell" from a reader, and uncertain for a settled item."""


class Columns(TypedDict):
    answer: int | None
    unusable: bool


def to_columns(choice: Choice) -> Columns:
    return {"answer": choice if isinstance(choice, int) else None, "unusable": choice is UNUSABLE}


def from_columns(answer: int | None, unusable: bool) -> Choice:
    return UNUSABLE if unusable else answer


def check_choice(choice: Choice, classes: Sequence[str]) -> None:
    is_class = type(choice) is int and 0 <= choice < len(classes)
    if not (is_class or choice is None or choice is UNUSABLE):
        raise ValueError(f"There is no class {choice!r} in this study.")
