from collections.abc import Iterator
from typing import Literal

from pydantic import ConfigDict

from solver.threats.edits import LetterEdit


class Swap(LetterEdit):
    """Two letters that stand side by side change places."""

    model_config = ConfigDict(title="Swapped letters")

    kind: Literal["swap"] = "swap"

    rank = 0

    def at(self, spelling: str, at: int) -> Iterator[str]:
        if spelling[at + 1 : at + 2].isalpha():
            yield spelling[:at] + spelling[at + 1] + spelling[at] + spelling[at + 2 :]

    def describe(self) -> str:
        return "swapped letters"
