"""Searches. They only propose candidates; the referee decides.

`running.run_attack` runs one record on a batch of cases. Reading a protocol imports every module here, so whatever
needs torch lives in `gradient`, which is imported on first use.
"""

from typing import TYPE_CHECKING, Annotated, ClassVar

from pydantic import BeforeValidator, Field, SerializeAsAny

from solver.access import Access
from solver.catalogue import Catalogue
from solver.records import Record

if TYPE_CHECKING:
    from solver.attacks.efforts import Effort
    from solver.attacks.gateway import Gateway


class Attack(Record):
    """One search of a norm ball, with its exact budget."""

    kind: str
    draws: int = Field(
        1,
        ge=1,
        le=100_000,
        title="Draws",
        description="Random systems: how many draws each step or query averages over (EOT).",
    )
    near: float | None = Field(
        None,
        ge=0,
        le=1,
        title="Only cases near failing",
        description="Skip a case if the attacks before this one left it more than this share of its original lead. "
        "A case on which they had nothing to follow is never skipped, and 0 lets through only those.",
    )

    access: ClassVar[Access]
    """The least that an attacker needs."""

    @property
    def needs_survey(self) -> bool:
        """Whether it depends on the original's scores."""
        return self.near is not None and self.access is not Access.LABELS

    @property
    def ignores_guard(self) -> bool:
        """Whether it goes after a wrong answer alone, whatever the rejection rule says."""
        return False

    @property
    def width(self) -> int:
        """The most runs that one case has going at once."""
        return 1

    def search(self, gateway: "Gateway", efforts: list["Effort"]) -> None:
        """Work on each case, and note in its effort what was seen."""
        raise NotImplementedError

    def name(self) -> str:
        """A few words for a table."""
        return self.kind

    def describe(self) -> str:
        raise NotImplementedError

    def _conditions(self) -> str:
        draws = f", {self.draws} draws each" if self.draws > 1 else ""
        if self.near == 0:
            return f"{draws}, where gradients proved useless"
        return draws + ("" if self.near is None else f", where at most {self.near:.0%} of the lead is left")


ATTACKS = Catalogue(Attack, __name__)
AnyAttack = Annotated[SerializeAsAny[Attack], BeforeValidator(ATTACKS.parse)]
