"""The names by which answers go out to another tool, and come back."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

from adjudication.choices import UNUSABLE, Choice

NO_CLASS: dict[str, Choice] = {"Cannot tell": None, "Unusable": UNUSABLE}
NOT_IN_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")
WHOLE = re.compile(r"^0*(\d+)([.,]0{1,2})?$")


class Labels:
    def __init__(self, classes: Sequence[str]) -> None:
        self.offered: dict[str, Choice] = {name: index for index, name in enumerate(_distinct(classes))}
        self.offered |= NO_CLASS
        self._folded = {_fold(name): choice for name, choice in self.offered.items()}

    def __contains__(self, label: str) -> bool:
        return _fold(label) in self._folded

    def choice(self, label: str) -> Choice:
        return self._folded[_fold(label)]

    def name(self, choice: Choice) -> str:
        return next(name for name, offered in self.offered.items() if offered == choice)


def _distinct(classes: Sequence[str]) -> list[str]:
    """Names that could be mistaken for one another get their class index."""
    names = [_showable(name) for name in classes]
    while True:
        uses = Counter(map(_fold, [*names, *NO_CLASS, ""]))
        if max(uses.values()) == 1:
            return names
        names = [f"{name} ({at})".strip() if uses[_fold(name)] > 1 else name for at, name in enumerate(names)]


def _showable(name: str) -> str:
    """Label Studio reads `$word` as a field of the task, and has no escape for it."""
    return NOT_IN_XML.sub(" ", name).replace("$", "\N{FULLWIDTH DOLLAR SIGN}").strip()


def _fold(label: str) -> str:
    """Alike for the ways in which a person or a spreadsheet may write a label, such as Cat and cat, or 3 and 3.0."""
    text = " ".join(unicodedata.normalize("NFC", _showable(label)).replace("_", " ").casefold().split())
    return WHOLE.sub(r"\1", text).replace("cannot-tell", "cannot tell")
