"""What a reader may answer."""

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
