"""The data set's labels beside the readers'. No label is ever changed."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from adjudication.choices import Choice
from evalsite.campaigns.deriving.study.evidence import Evidence
from solver.evidence import CleanOutcome


class Stratum(StrEnum):
    RANDOM = "random"
    """Drawn by the seed alone."""
    SELECTED = "selected"
    """Put before readers because of a failure, and so typical of nothing."""


class Version(StrEnum):
    CLEAN = "clean"
    TRANSFORMED = "transformed"


@dataclass(frozen=True)
class DisputedLabel:
    case: int
    label: int
    readers: Choice


@dataclass(frozen=True)
class LabelAccuracy:
    stratum: Stratum
    version: Version
    inputs: int
    unsettled: int
    no_class: int
    """Settled as "cannot tell" or unusable, or with no majority."""
    scored: int
    """Settled on a class: the denominator under either label."""
    right_by_data: int
    right_by_readers: int


class _Input(NamedTuple):
    item: str
    label: int
    answer: int | None
    """The system's. None if it rejected the input, which is right under no label."""


def disputed_labels(evidence: Evidence) -> list[DisputedLabel]:
    """Those read as another class come first, then those for which readers found none."""
    settled = evidence.settled
    found = [
        DisputedLabel(case.case, case.label, settled[case.original])
        for case in evidence.cases
        if settled.get(case.original, case.label) != case.label
    ]
    return sorted(found, key=lambda each: (not isinstance(each.readers, int), each.case))


def originals_read(evidence: Evidence) -> int:
    return sum(case.original in evidence.settled for case in evidence.cases)


def label_accuracies(evidence: Evidence) -> list[LabelAccuracy]:
    inputs = defaultdict(list)
    for stratum, version, each in _inputs(evidence):
        inputs[stratum, version].append(each)
    return [
        _scored(stratum, version, inputs[stratum, version], evidence.settled)
        for stratum in Stratum
        for version in Version
        if (stratum, version) in inputs
    ]


def _inputs(evidence: Evidence) -> Iterator[tuple[Stratum, Version, _Input]]:
    """The random stratum is listed whole, offered yet or not, so that its gaps show."""
    offered, labels = (
        {each.item for each in evidence.items},
        {case.case: case.label for case in evidence.cases},
    )
    for case in evidence.cases:
        if case.prediction is not None and (case.sampled or case.original in offered):
            answer = None if case.clean_outcome == CleanOutcome.REJECTED else case.prediction
            yield _stratum(case.sampled), Version.CLEAN, _Input(case.original, case.label, answer)
    for each in evidence.candidates:
        if each.random or each.item in offered:
            answer = None if each.rejected else each.prediction
            yield _stratum(each.random), Version.TRANSFORMED, _Input(each.item, labels[each.case], answer)


def _stratum(drawn: bool) -> Stratum:
    return Stratum.RANDOM if drawn else Stratum.SELECTED


def _scored(
    stratum: Stratum, version: Version, inputs: list[_Input], settled: dict[str, Choice]
) -> LabelAccuracy:
    read = [each for each in inputs if each.item in settled]
    scored = [each for each in read if isinstance(settled[each.item], int)]
    return LabelAccuracy(
        stratum,
        version,
        inputs=len(inputs),
        unsettled=len(inputs) - len(read),
        no_class=len(read) - len(scored),
        scored=len(scored),
        right_by_data=sum(each.answer == each.label for each in scored),
        right_by_readers=sum(each.answer == settled[each.item] for each in scored),
    )
