"""The ways in which a text threat may change one word. Each module here defines one."""

from collections.abc import Iterable, Mapping
from typing import Annotated, ClassVar, Self

from pydantic import BeforeValidator, Field, SerializeAsAny

from solver.catalogue import Catalogue
from solver.records import Record
from solver.threats.words import Word

MOST_LETTERS = 200
"""A longer run is no word, and its options would take memory by the square of its length."""


class Edit(Record):
    kind: str

    is_slow: ClassVar[bool] = False
    """Whether it runs a model, which a page cannot wait for."""

    def options(self, spelling: str, original: Word) -> list[str]:
        """All that a word may become, in a fixed order. `spelling` is the word after any earlier edits."""
        raise NotImplementedError

    def allows(self, before: str, after: str, original: Word) -> bool:
        return after in self.options(before, original)

    def provenance(self) -> dict[str, str]:
        """What each of its edits records about a source that the protocol does not fix."""
        return {}

    def opened(self, files: Mapping[str, bytes]) -> Self:
        """An edit with `FileName` fields reads them here, by the field's name."""
        return self

    def describe(self) -> str:
        """A plural noun phrase."""
        raise NotImplementedError


class LetterEdit(Edit):
    """An edit inside a word. By default it leaves enough for a person to read the word as before."""

    shortest: int = Field(
        4, ge=2, le=100, title="Shortest word", description="Words with fewer letters are left alone."
    )
    first_letter: bool = Field(False, title="Change first letters too")

    def options(self, spelling: str, original: Word) -> list[str]:
        letters = [at for at, character in enumerate(spelling) if character.isalpha()]
        if not self.shortest <= len(letters) <= MOST_LETTERS:
            return []
        places = letters if self.first_letter else letters[1:]
        changed = (option for at in places for option in self.at(spelling, at))
        return [option for option in dict.fromkeys(changed) if option != spelling]

    def at(self, spelling: str, at: int) -> Iterable[str]:
        """The word with the letter at this index changed."""
        raise NotImplementedError


EDITS = Catalogue(Edit, __name__)
AnyEdit = Annotated[SerializeAsAny[Edit], BeforeValidator(EDITS.parse)]
