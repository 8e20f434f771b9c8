"""A comparison in plain words. A is the campaign whose page it is, and B the other."""

import math
from dataclasses import dataclass

from evalsite.audit.comparing.comparison import Comparison
from evalsite.audit.comparing.measures import CERTIFIED, Finding
from evalsite.audit.comparing.pairing import Pairing
from evalsite.campaigns.inputs.documents import is_within
from evalsite.campaigns.models import Status
from evalsite.campaigns.words.wording import counted

SMALLEST_P = 0.001
UNTESTED = {
    (False, False): "Neither campaign could prove anything, so there are no certificates to compare.",
    (
        True,
        False,
    ): "B could not prove anything, so certificates say nothing of which system is the more robust.",
    (
        False,
        True,
    ): "A could not prove anything, so certificates say nothing of which system is the more robust.",
}


@dataclass(frozen=True)
class Answer:
    finding: Finding
    sentence: str
    figures: str = ""
    """Empty if the test would mean nothing."""


def refusal(comparison: Comparison) -> str:
    """Why no conclusion is drawn. Empty if one may be."""
    if not comparison.pairing.shared:
        return "The two campaigns have no case in common, so there is nothing to compare."
    if not (obstacles := comparison.obstacles):
        return ""
    *others, last = obstacles
    listed = f"{', '.join(others)} and {last}" if others else last
    return f"The {listed} differ, so the two campaigns measure different things, and no conclusion is drawn."


def overlap(pairing: Pairing) -> str:
    shared = f"They share {counted(pairing.shared, 'case')}, with the same original and label"
    if not (pairing.only_here or pairing.only_there):
        return f"{shared}, and have no others."
    return f"{shared}. Left out: {len(pairing.only_here):,} only in A, and {len(pairing.only_there):,} only in B."


def answers(comparison: Comparison) -> list[Answer]:
    untested = UNTESTED.get((comparison.here.provable, comparison.there.provable))
    return [
        Answer(finding, untested)
        if untested and finding.measure is CERTIFIED
        else Answer(finding, _sentence(finding), _figures(finding))
        for finding in comparison.findings
    ]


def cautions(comparison: Comparison) -> list[str]:
    if not comparison.findings:
        return []
    told = [
        _unproved(comparison.pairing),
        _effort(comparison),
        _unfinished(comparison),
        _repeats(comparison.pairing),
    ]
    if comparison.here.system_id == comparison.there.system_id:
        told.insert(
            0,
            "Both evaluate the same system, so any difference comes from the searches, the readers or chance.",
        )
    told.append(
        "A case that is wrong or rejected when clean counts as failing, and never as certified. "
        "The tests take the cases as a random sample, and each is at the 5% level by itself."
    )
    return list(filter(None, told))


def _sentence(finding: Finding) -> str:
    cases, is_proof = counted(finding.test.pairs, "case"), finding.measure is CERTIFIED
    outcome = "proved robust" if is_proof else "known to fail"
    counts = f"A is {outcome} on {finding.here:,} of {cases}, and B on {finding.there:,}."
    if finding.leader:
        better = "A" if (finding.leader > 0) == is_proof else "B"
        lead = "has more proofs" if is_proof else "has fewer failures found"
        return f"{better} {lead}, by more than chance explains. {counts}"
    if finding.test.leader():
        unknown = counted(finding.unknown, "unsettled case")
        return f"It is too early to say, since {unknown} could close the gap. {counts}"
    return f"No difference is shown, which is not to say that there is none. {counts}"


def _figures(finding: Finding) -> str:
    test, (low, high) = finding.test, finding.test.interval()
    p_value = (
        f"p < {SMALLEST_P}"
        if test.p_value < SMALLEST_P
        else f"p = {math.floor(1000 * test.p_value) / 1000:g}"
    )
    limits = f"{_signed(math.floor(1000 * low) / 10)} to {_signed(math.ceil(1000 * high) / 10)}"
    figures = (
        f"A minus B is {_signed(round(100 * test.difference, 1))} percentage points (95% interval {limits}). "
        f"McNemar's exact test gives {p_value}."
    )
    return figures + f" Unsettled on one side or both: {counted(finding.unknown, 'case')}." * bool(
        finding.unknown
    )


def _signed(number: float) -> str:
    return f"{number:+g}".replace("-", "\N{MINUS SIGN}") if number else "0"


def _unproved(pairing: Pairing) -> str:
    here = pairing.count(lambda group: group.here.is_open or group.here.may_be_failing)
    there = pairing.count(lambda group: group.there.is_open or group.there.may_be_failing)
    if not (here or there):
        return ""
    return (
        f"Not failing is not the same as safe: {counted(here, 'shared case')} in A and {there:,} in B are unbroken, "
        "contested or unfinished. Fewer failures can mean a weaker search, and fewer proofs a system that is harder "
        "to verify."
    )


def _effort(comparison: Comparison) -> str:
    if any(is_within(difference.place, "search") for difference in comparison.differences):
        return "The searches differ, so a difference in results may come from them and not from the systems."
    if not comparison.frozen and (
        comparison.here.amendments.exists() or comparison.there.amendments.exists()
    ):
        return "Amendments are included, so one system may have been searched harder than the other."
    return ""


def _unfinished(comparison: Comparison) -> str:
    sides = {"A": comparison.here, "B": comparison.there}
    return " ".join(
        f"{side} is {campaign.status}, so its work is incomplete."
        for side, campaign in sides.items()
        if campaign.status != Status.FINISHED
    )


def _repeats(pairing: Pairing) -> str:
    if not pairing.repeats:
        return ""
    return (
        f"Copies of one original are not independent, so the tests take the first and leave out {pairing.repeats:,}. "
        "The table has them all."
    )
