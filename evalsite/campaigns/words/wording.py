"""A campaign's result in plain sentences. It needs no database, so an audit can write them again."""

from __future__ import annotations

import math
from collections.abc import Sequence
from datetime import timedelta
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Decimal
from typing import TYPE_CHECKING

from evalsite.campaigns.deriving.study.accuracy import Sampled
from solver.protocol import Protocol
from solver.statistics.accuracy import RobustAccuracy
from solver.statistics.sampling import Range
from solver.validity.spec import Oracle, ValiditySpec

if TYPE_CHECKING:
    from evalsite.campaigns.figures.advantage import Advantage
    from evalsite.campaigns.figures.results import Results
    from evalsite.campaigns.models import Campaign


def percent(count: int, cases: int, rounding: str = ROUND_HALF_EVEN) -> str:
    share = (Decimal(100 * count) / max(cases, 1)).quantize(Decimal("0.01"), rounding)
    return f"{share.normalize():f}%"


def share(value: float) -> str:
    return f"{round(100 * value, 1):g}%"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def listed(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def coverage_from(searched: int, label_preserving: int, failing: int, unknown: int) -> str:
    """Counts of cases. A failure rate says little of a generator that rarely finds anything valid."""
    if not searched:
        return "No case has been searched."
    told = (
        f"A label-preserving candidate was found for {label_preserving:,} of {counted(searched, 'case')} searched "
        f"({percent(label_preserving, searched)}), and one that fails for {failing:,}."
    )
    return told + f" Candidates that nobody has judged may add {counted(unknown, 'case')}." * bool(unknown)


def state_name(state: str) -> str:
    return state.replace("_", " ").capitalize()


def class_name(campaign: Campaign, index: int) -> str:
    return name_among(campaign.class_names, index)


def name_among(names: Sequence[str], index: int) -> str:
    """A case in error may have a label that is none of the model's classes."""
    return names[index] if 0 <= index < len(names) else f"{index} (no such class)"


def time_left(left: timedelta) -> str:
    """Coarse, because it is an estimate."""
    seconds = left.total_seconds()
    if seconds < 8:
        return "a few seconds left"
    if seconds < 55:
        return f"about {round(seconds, -1):.0f} seconds left"
    if seconds < 90 * 60:
        return f"about {counted(round(seconds / 60), 'minute')} left"
    return f"about {counted(round(seconds / 3600), 'hour')} left"


def time_taken(seconds: float) -> str:
    if seconds < 0.001:
        return "under 1 ms"
    return f"{1000 * seconds:.0f} ms" if seconds < 1 else f"{seconds:,.1f} s"


def floor_and_ceiling(accuracy: RobustAccuracy) -> tuple[str, str]:
    """A range is rounded outwards, so that the one shown always contains the true one."""
    floor, ceiling, cases = accuracy.floor, accuracy.ceiling, accuracy.cases
    if floor == ceiling:
        return percent(floor, cases), percent(ceiling, cases)
    return percent(floor, cases, ROUND_FLOOR), percent(ceiling, cases, ROUND_CEILING)


def accuracy_range(results: Results) -> str:
    return range_of(results.accuracy)


def range_of(accuracy: RobustAccuracy) -> str:
    floor, ceiling = floor_and_ceiling(accuracy)
    return floor if floor == ceiling else f"{floor} to {ceiling}"


def headline(campaign: Campaign, results: Results) -> str:
    return headline_from(campaign.protocol, results.accuracy, results.sampled)


def headline_from(protocol: Protocol, accuracy: RobustAccuracy, sampled: Sampled | None) -> str:
    where = f"{extent(accuracy)} of {counted(accuracy.cases, 'case')}"
    sentence = f"{against(protocol)} {holding(protocol)} on {where}{if_contested(accuracy)}"
    sentence += "." if accuracy.floor or not accuracy.ceiling else "; no case is proved."
    return f"{sentence} {sampled_sentence(sampled)}" if sampled else sentence


def if_contested(accuracy: RobustAccuracy) -> str:
    """The clause that follows a ceiling which counts contested cases, or nothing."""
    if accuracy.uncontested_ceiling == accuracy.ceiling:
        return ""
    lower = percent(accuracy.uncontested_ceiling, accuracy.cases, ROUND_CEILING)
    return f", or at most {lower} if every contested case kept its label"


def against(protocol: Protocol) -> str:
    return f"Against {protocol.threat.describe()}, {protocol.system.describe()}"


def sampled_sentence(sampled: Sampled) -> str:
    sample = sampled.sample
    return (
        f"A random sample of {sample.drawn:,} of the {counted(sample.contested, 'contested case')} puts its accuracy "
        f"against this search at {span(sampled.interval)}, with {share(sampled.confidence)} confidence."
    )


def span(shares: Range) -> str:
    """Rounded outwards, unless it is one figure."""
    if shares.low == shares.high:
        return share(shares.low)
    low, high = math.floor(round(1000 * shares.low, 6)), math.ceil(round(1000 * shares.high, 6))
    return f"{low / 10:g}% to {high / 10:g}%"


def holding(protocol: Protocol) -> str:
    """What a case that holds does. Under targets or a margin, that is less than staying right."""
    failure = protocol.failure.describe()
    if protocol.system.is_random:
        event = f"being {failure}" if failure else "failing"
        return f"keeps its chance of {event} under {share(protocol.failure.probability)}"
    if failure:
        return f"starts right and cannot be {failure}"
    if protocol.system.reject and protocol.failure.rejection == "safe":
        return "starts right and stays right or rejects"
    return "stays right"


def extent(accuracy: RobustAccuracy) -> str:
    floor, ceiling = floor_and_ceiling(accuracy)
    if accuracy.floor == accuracy.ceiling:
        return f"exactly {floor}"
    return f"at least {floor} and at most {ceiling}" if accuracy.floor else f"at most {ceiling}"


def expected_sentence(results: Results) -> str:
    """Empty unless the system is random."""
    if results.expected is None:
        return ""
    clean, attacked = results.expected.clean, results.expected.attacked
    return (
        f"On fresh draws it is right {share(clean.share)} of the time when clean, and {share(attacked.share)} "
        f"({share(attacked.low)} to {share(attacked.high)}) on the candidates that this search chose."
    )


def advantage_sentence(advantage: Advantage) -> str:
    broken = f"{counted(advantage.compared, 'case')} that the adaptive attacks broke"
    if missed := advantage.missed:
        return f"The generic suite missed {missed:,} of the {broken}."
    return f"The generic suite also broke the {broken}."


def validity_rule(protocol: Protocol) -> str:
    if rule := protocol.rule:
        return f"By a rule, a change keeps its label when {rule.describe()}."
    if protocol.oracle is Oracle.ASSUMED:
        return "Every allowed change is assumed to keep the true label."
    spec = protocol.validity
    told = (
        "who see the original but are not told its label" if spec.mode == "paired" else "who are not told it"
    )
    return f"A change keeps its label when readers, {told}, settle on that label: {_settling_in_words(spec)}."


def _settling_in_words(spec: ValiditySpec) -> str:
    if spec.reads == 1:
        return "one reader sees each"
    rules = {
        "third_read": "and one more if that could make a majority",
        "majority": "and a majority decides",
        "unanimity": "and all must agree",
    }
    return f"{spec.reads} read each, {rules[spec.disagreement]}"


def rate(value: float) -> str:
    """Nothing short of none or all is shown as none or all."""
    if 0 < value < 0.001:
        return "under 0.1%"
    return "over 99.9%" if 0.999 < value < 1 else share(value)
