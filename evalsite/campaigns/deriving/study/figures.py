"""Every figure of a study, from its evidence."""

from collections.abc import Iterator
from dataclasses import dataclass

from adjudication.agreement import Agreement, Triple, agreement
from adjudication.agreement.readers import Share
from evalsite.campaigns.deriving.study import labels
from evalsite.campaigns.deriving.study.accuracy import JudgedAccuracy
from evalsite.campaigns.deriving.study.evidence import CONTROL, FIRST, Evidence
from evalsite.campaigns.deriving.study.outcomes import Outcomes
from evalsite.campaigns.deriving.study.variants import Kind, variants_of


@dataclass(frozen=True)
class Sensitivity:
    kind: Kind
    reader: str
    """The one left out, if that is the kind."""
    accuracy: JudgedAccuracy
    moved: int


@dataclass(frozen=True)
class Accuracies:
    accuracy: JudgedAccuracy
    unjudged: int
    """The cases that hold if every failure is counted, with nobody asked."""
    sensitivity: list[Sensitivity]


@dataclass(frozen=True)
class Figures(Accuracies):
    agreement: Agreement
    agreement_with_excluded: Agreement | None
    controls: Share
    originals_read: int
    disputed_labels: list[labels.DisputedLabel]
    label_accuracies: list[labels.LabelAccuracy]


def figures_from(evidence: Evidence) -> Figures:
    outcomes, excluded = Outcomes(evidence), evidence.excluded
    return Figures(
        accuracy=outcomes.as_recorded(),
        unjudged=outcomes.with_nothing_judged().low,
        sensitivity=list(_sensitivity(evidence, outcomes)),
        agreement=agreement(_first_reads(evidence, excluded)),
        agreement_with_excluded=agreement(_first_reads(evidence, frozenset())) if excluded else None,
        controls=_controls(evidence),
        originals_read=labels.originals_read(evidence),
        disputed_labels=labels.disputed_labels(evidence),
        label_accuracies=labels.label_accuracies(evidence),
    )


def _sensitivity(evidence: Evidence, outcomes: Outcomes) -> Iterator[Sensitivity]:
    for variant in variants_of(evidence):
        outcome = outcomes.under(variant)
        yield Sensitivity(variant.kind, variant.reader, outcome.accuracy, outcome.moved)


def _first_reads(evidence: Evidence, without: frozenset[str]) -> list[Triple]:
    """Later reads are asked for because others disagreed, so they would bias agreement."""
    return [
        (vote.item, vote.reader, vote.choice)
        for votes in evidence.votes.values()
        for vote in votes
        if vote.round == FIRST and vote.reader not in without
    ]


def _controls(evidence: Evidence) -> Share:
    """A control with no known class is only a decoy, and is not marked."""
    known = {
        each.item: each.expected
        for each in evidence.items
        if each.purpose == CONTROL and each.expected is not None
    }
    reads = [
        each for each in evidence.judgments if each.item in known and each.reader not in evidence.excluded
    ]
    return Share(sum(each.choice == known[each.item] for each in reads), len(reads))
