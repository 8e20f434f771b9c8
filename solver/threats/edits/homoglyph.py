from collections.abc import Iterator
from typing import Literal

from pydantic import ConfigDict, Field

from solver.threats.edits import LetterEdit

# Escaped, because the point of these letters is that nobody could tell them from the Latin ones.
CYRILLIC = (
    "acdehijopqswxyABCEHIJKMOPSTX",
    "\u0430\u0441\u0501\u0435\u04bb\u0456\u0458\u043e\u0440\u051b\u0455\u051d\u0445\u0443"
    "\u0410\u0412\u0421\u0415\u041d\u0406\u0408\u041a\u041c\u041e\u0420\u0405\u0422\u0425",
)
GREEK = (
    "ovABEHIKMNOPTXYZ",
    "\u03bf\u03bd\u0391\u0392\u0395\u0397\u0399\u039a\u039c\u039d\u039f\u03a1\u03a4\u03a7\u03a5\u0396",
)
ARMENIAN = ("nu", "\u0578\u057d")
PAIRS = [pair for script in (CYRILLIC, GREEK, ARMENIAN) for pair in zip(*script, strict=True)]


class Homoglyph(LetterEdit):
    """A Latin letter is exchanged with a Cyrillic, Greek or Armenian one that looks the same, or the reverse."""

    model_config = ConfigDict(title="Look-alike letters")

    kind: Literal["homoglyph"] = "homoglyph"
    # The word looks as it did, so nothing has to be spared to keep it readable.
    shortest: int = Field(
        2, ge=2, le=100, title="Shortest word", description="Words with fewer letters are left alone."
    )
    first_letter: bool = Field(True, title="Change first letters too")

    rank = 0

    def at(self, spelling: str, at: int) -> Iterator[str]:
        for latin, other in PAIRS:
            if spelling[at] in (latin, other):
                yield spelling[:at] + (other if spelling[at] == latin else latin) + spelling[at + 1 :]

    def describe(self) -> str:
        return "look-alike letters"
