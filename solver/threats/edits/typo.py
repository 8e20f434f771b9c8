from collections.abc import Iterator
from functools import cache
from typing import Literal

from pydantic import ConfigDict, Field

from solver.threats.edits import LetterEdit

ROWS = {
    "qwerty": ("qwertyuiop", "asdfghjkl", "zxcvbnm"),
    "qwertz": ("qwertzuiopü", "asdfghjklöä", "yxcvbnm"),
    "azerty": ("azertyuiop", "qsdfghjklm", "wxcvbn"),
}
# Each row starts a little to the right of the one above, so a key touches two above it and two below.
TOUCHING = ((0, -1), (0, 1), (-1, 0), (-1, 1), (1, -1), (1, 0))


class Typo(LetterEdit):
    """One letter is missed, struck twice, or replaced by a key that touches it."""

    model_config = ConfigDict(title="Keyboard typos")

    kind: Literal["typo"] = "typo"
    layout: Literal["qwerty", "qwertz", "azerty"] = Field("qwerty", title="Keyboard")

    rank = 0

    def at(self, spelling: str, at: int) -> Iterator[str]:
        letter = spelling[at]
        keys = _neighbours(self.layout).get(letter.lower(), "")
        for typed in ("", letter * 2, *(keys.upper() if letter.isupper() else keys)):
            yield spelling[:at] + typed + spelling[at + 1 :]

    def describe(self) -> str:
        return "keyboard typos"


@cache
def _neighbours(layout: str) -> dict[str, str]:
    keys = {(row, column): key for row, line in enumerate(ROWS[layout]) for column, key in enumerate(line)}
    return {
        key: "".join(keys.get((row + down, column + right), "") for down, right in TOUCHING)
        for (row, column), key in keys.items()
    }
