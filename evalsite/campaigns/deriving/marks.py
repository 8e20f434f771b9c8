"""What is noted of a case beside its state."""

from enum import StrEnum


class Awaits(StrEnum):
    """What would move a contested case, or why nothing will."""

    NOTHING = "nothing"
    READERS = "readers"  # of a witness
    ORIGINAL = "original"  # its readers, who decide whether a witness is dismissed
    MISREAD = "misread"  # the original was, so its witness cannot be dismissed
    REGENERATION = "regeneration"
    DRAW = "draw"  # of the cases to judge, which follows the machines' work
    UNDRAWN = "undrawn"


class ReadAs(StrEnum):
    """What readers made of an untouched original."""

    UNREAD = ""
    LABEL = "label"
    OTHER = "other"
    UNUSABLE = "unusable"
    UNCERTAIN = "uncertain"
