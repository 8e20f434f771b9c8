"""How often a search's candidates keep their label, and how often those fail. Never from selected failures."""

from collections.abc import Iterable
from dataclasses import dataclass

from evalsite.campaigns.deriving.funnel import Funnel
from solver.protocol import Protocol
from solver.states import Validity
from solver.statistics.funnel import FEWEST, Rate, Sampled, failure_rate, keeping_rate
from solver.validity.spec import Oracle

KEPT = {Validity.VALID.value: True, Validity.INVALID.value: False}
Drawn = Iterable[tuple[float | None, str, bool]]
"""For each member of the readers' random sample: its chance of being there, its verdict, and whether it fails."""


@dataclass(frozen=True)
class Rates:
    keeping: Rate | None
    """Of the feasible candidates, the share that keep their label."""
    failure: Rate | None
    """Of those, the share that fail."""
    basis: str
    """What they rest on, and why any is missing."""


def rates_from(protocol: Protocol, funnel: Funnel, drawn: Drawn) -> Rates:
    """`drawn` is read only where the rates are estimated."""
    if protocol.threat.may_assume_validity:
        why = "Every candidate here was chosen for failing, by an attack or another tool, so there are no rates."
        return Rates(None, None, why)
    rates = _exact(funnel) if protocol.oracle is Oracle.RULE else _estimated(drawn)
    if not protocol.system.is_random:
        return rates
    why = "A random system is measured only on chosen candidates, so it has no failure rate."
    return Rates(rates.keeping, None, f"{rates.basis} {why}")


def _exact(funnel: Funnel) -> Rates:
    counts = funnel.candidates
    return Rates(
        Rate.exactly(counts.label_preserving, counts.judged),
        Rate.exactly(counts.failing, counts.label_preserving),
        "The rule judged every feasible candidate, so the rates are exact. "
        "One that it left uncertain is not counted as label-preserving.",
    )


def _estimated(drawn: Drawn) -> Rates:
    sample = [
        Sampled(inclusion, KEPT.get(validity), failing) for inclusion, validity, failing in drawn if inclusion
    ]
    keeping, failure = keeping_rate(sample), failure_rate(sample)
    return Rates(keeping, failure, _sample_in_words(sample, keeping, failure))


def _sample_in_words(sample: list[Sampled], keeping: Rate | None, failure: Rate | None) -> str:
    if not sample:
        return "No candidate has been drawn at random for readers, and selected failures give no rates."
    unsettled = sum(each.kept is None for each in sample)
    told = [
        f"The rates rest on a random sample of {len(sample):,} candidate{'s' * (len(sample) != 1)}, "
        "one for each sampled case, weighted by the chance of being drawn.",
        f"Unread or uncertain, and so counted both ways: {unsettled:,}." * bool(unsettled),
        f"That leaves too few: a rate needs {FEWEST} that are settled." * (keeping is None),
        f"Too few kept their label for a failure rate, which needs {FEWEST}." * bool(keeping and not failure),
    ]
    return " ".join(filter(None, told))
