"""The people and reads that a design needs. It needs no database, so a form can ask before there is a study."""

import math
from dataclasses import dataclass

from adjudication.design import Design, Mode


@dataclass(frozen=True)
class Needs:
    """The least is for readers who always agree, and the most for readers who never do."""

    least_people: int
    most_people: int
    least_reads: int
    """With controls and training, as is the most."""
    most_reads: int
    adjudicator: bool
    """Whether items can end up disputed, which takes one more person to resolve."""


def needs(design: Design, items: int, items_per_source: int = 1, training: int = 0) -> Needs:
    """For this many questions in all. In blind mode, no two of a source can share a reader."""
    if items == 0:
        return Needs(0, 0, 0, 0, adjudicator=False)
    teams = min(items_per_source, items) if design.mode is Mode.BLIND else 1

    def reads(each: int) -> int:
        return math.ceil(round(items * each / (1 - design.controls), 6)) + training * teams * each

    least, most = design.reads, design.most_reads
    return Needs(teams * least, teams * most, reads(least), reads(most), adjudicator=design.reads > 1)
