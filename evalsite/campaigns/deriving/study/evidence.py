"""All that a study's figures rest on, as plain records. There can be very many, so they are tuples."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple, Self

from adjudication.choices import Choice
from adjudication.design import Design
from adjudication.settling import Basis

FIRST, EXTRA, ADJUDICATOR = "first", "extra", "adjudicator"
QUESTION, CONTROL = "question", "control"
NO_CLASS = "none"


def spelt(choice: Hashable) -> int | str:
    """A choice in a file: a class index, "unusable", or "none" for "cannot tell" and for uncertain."""
    return choice if isinstance(choice, int) else NO_CLASS if choice is None else str(choice)


class ReaderRow(NamedTuple):
    reader: str
    """The pseudonym."""
    origin: str
    adjudicator: bool
    qualified: bool | None
    excluded: bool


class ItemRow(NamedTuple):
    item: str
    purpose: str
    expected: int | None


class JudgmentRow(NamedTuple):
    item: str
    reader: str
    round: str
    choice: Choice
    blind: bool
    elsewhere: bool


class ResolutionRow(NamedTuple):
    item: str
    choice: Choice
    basis: Basis
    adjudicator: str


class CaseRow(NamedTuple):
    case: int
    label: int
    clean_outcome: str
    prediction: int | None
    original: str
    """The key that its untouched original has in the study, if readers get it."""
    sampled: bool
    """Drawn at launch, for the rates."""
    clean_fails: bool
    proved: bool
    failing: int
    dismissed: int
    finished: bool


class CandidateRow(NamedTuple):
    """A saved witness, or a candidate that was drawn for the rates."""

    case: int
    item: str
    artifact_sha256: str
    witness: bool
    frozen: bool
    """The frozen protocol's search found it, and no amendment's."""
    random: bool
    """It is its case's member of the random sample."""
    prediction: int | None
    rejected: bool
    labelled: bool
    """Whether it came from another tool with people's label, which is then `imported`."""
    imported: Choice


@dataclass(frozen=True)
class SampleFrame:
    """The contested cases when the searches ended, and those of them that the seed drew for readers."""

    contested: frozenset[int]
    drawn: frozenset[int]

    @classmethod
    def of(cls, document: dict[str, Any]) -> Self:
        return cls(frozenset(document["contested"]), frozenset(each["case"] for each in document["drawn"]))


@dataclass(frozen=True)
class Evidence:
    classes: list[str]
    design: Design
    unusable: Literal["invalid", "uncertain"]
    frame: SampleFrame | None
    readers: list[ReaderRow]
    items: list[ItemRow]
    judgments: list[JudgmentRow]
    """Oldest first, as are the resolutions."""
    resolutions: list[ResolutionRow]
    cases: list[CaseRow]
    candidates: list[CandidateRow]

    @cached_property
    def excluded(self) -> frozenset[str]:
        return frozenset(each.reader for each in self.readers if each.excluded)

    @cached_property
    def votes(self) -> dict[str, list[JudgmentRow]]:
        """Each question's reads, oldest first. Those of excluded readers are among them."""
        questions = {each.item for each in self.items if each.purpose == QUESTION}
        votes = defaultdict(list)
        for judgment in self.judgments:
            if judgment.round in (FIRST, EXTRA) and judgment.item in questions:
                votes[judgment.item].append(judgment)
        return dict(votes)

    @cached_property
    def latest(self) -> dict[str, ResolutionRow]:
        return {each.item: each for each in self.resolutions}

    @cached_property
    def settled(self) -> dict[str, Choice]:
        """Each item's answer, as the study recorded it. An item with none is left out."""
        return {item: each.choice for item, each in self.latest.items() if each.basis is not Basis.REOPENED}

    @cached_property
    def rulings(self) -> dict[str, JudgmentRow]:
        """Each item's last ruling, as its adjudicator's own judgment with the answer that they ended on."""
        own = {(each.item, each.reader): each for each in self.judgments if each.round == ADJUDICATOR}
        return {
            each.item: own[each.item, each.adjudicator]._replace(choice=each.choice)
            for each in self.resolutions
            if each.basis is Basis.ADJUDICATED and (each.item, each.adjudicator) in own
        }

    @cached_property
    def rulings_in_force(self) -> dict[str, JudgmentRow]:
        """An exclusion or a reinstatement voids the rulings on the items that it touches."""
        return {
            item: each for item, each in self.rulings.items() if self.latest[item].basis is Basis.ADJUDICATED
        }

    @cached_property
    def witnesses(self) -> dict[int, list[CandidateRow]]:
        """By case."""
        found = defaultdict(list)
        for candidate in self.candidates:
            if candidate.witness:
                found[candidate.case].append(candidate)
        return dict(found)
