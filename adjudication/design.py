"""How a study is run. It needs no database, so an audit can read it too."""

from dataclasses import dataclass
from enum import StrEnum

MOST_READS = 5
MAX_SEATS = MOST_READS + 1


class Mode(StrEnum):
    BLIND = "blind"
    """The item alone. A reader gets one item of each source."""
    PAIRED = "paired"
    """The item beside its original. The question is the same, and a reader may get several of a source."""


class Rule(StrEnum):
    """How reads settle an item. What a rule leaves unsettled is uncertain, and goes to an adjudicator."""

    THIRD_READ = "third_read"
    MAJORITY = "majority"
    UNANIMITY = "unanimity"


@dataclass(frozen=True)
class Design:
    mode: Mode = Mode.BLIND
    reads: int = 2
    """First reads for each item."""
    rule: Rule = Rule.THIRD_READ
    controls: float = 0.0
    """The share of a reader's items that are silent controls."""
    qualification: float = 0.0
    """The share of the training items that a reader must get right."""

    def __post_init__(self) -> None:
        if not 1 <= self.reads <= MOST_READS:
            raise ValueError(f"A study takes 1 to {MOST_READS} first reads for each item, not {self.reads}.")
        if not 0 <= self.controls < 1:
            raise ValueError(f"A study's share of controls is at least 0 and below 1, not {self.controls}.")
        if not 0 <= self.qualification <= 1:
            raise ValueError(f"A study's pass mark lies from 0 to 1, not {self.qualification}.")

    @property
    def most_reads(self) -> int:
        """For one item. After an odd number of reads with no majority, one more cannot make one."""
        return self.reads + (self.rule is Rule.THIRD_READ and self.reads % 2 == 0)
