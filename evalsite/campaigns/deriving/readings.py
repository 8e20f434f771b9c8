"""From people's settled choices to readings. It needs no database, so an audit can repeat it."""

from functools import cache

from adjudication.choices import UNUSABLE, Choice
from solver.validity.reading import Reading


@cache
def reading_of(choice: Choice) -> Reading:
    return Reading(choice if isinstance(choice, int) else None, choice is UNUSABLE)


def behind_imported_label(original: Reading | None, label: int) -> Reading:
    """Such a label was settled under another protocol. It rests on the data's, unless readers here dispute that."""
    return original or Reading(label)
