"""A campaign's result in plain sentences."""

from datetime import timedelta
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Decimal

from adjudication.studies import StudyProgress
from evalsite.campaigns.models import Campaign, Status
from evalsite.campaigns.results import Results
from solver.protocol import Protocol
from solver.states import State


def percent(count: int, cases: int, rounding: str = ROUND_HALF_EVEN) -> str:
    share = (Decimal(100 * count) / max(cases, 1)).quantize(Decimal("0.01"), rounding)
    return f"{share.normalize():f}%"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def state_name(state: str) -> str:
    return state.replace("_", " ").capitalize()


def class_name(campaign: Campaign, index: int) -> str:
    """A case in error may have a label that is none of the model's classes."""
    names = campaign.class_names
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


def floor_and_ceiling(results: Results) -> tuple[str, str]:
    """A range is rounded outwards, so that the one shown always contains the true one."""
    floor, ceiling, cases = results.accuracy.floor, results.accuracy.ceiling, results.cases
    if floor == ceiling:
        return percent(floor, cases), percent(ceiling, cases)
    return percent(floor, cases, ROUND_FLOOR), percent(ceiling, cases, ROUND_CEILING)


def accuracy_range(results: Results) -> str:
    floor, ceiling = floor_and_ceiling(results)
    return floor if floor == ceiling else f"{floor} to {ceiling}"


def headline(campaign: Campaign, results: Results) -> str:
    protocol, accuracy = campaign.protocol, results.accuracy
    stages = " and ".join(stage.describe() for stage in protocol.system.stages)
    system = f"{protocol.system.model} behind {stages}" if stages else protocol.system.model
    share = f"{_extent(results)} of {counted(accuracy.cases, 'case')}"
    sentence = f"Against {protocol.threat.describe()}, {system} {holding(protocol)} on {share}"
    if accuracy.uncontested_ceiling < accuracy.ceiling:
        lower = percent(accuracy.uncontested_ceiling, accuracy.cases, ROUND_CEILING)
        sentence += f", or at most {lower} if every contested case kept its label"
    return f"{sentence}." if accuracy.floor or not accuracy.ceiling else f"{sentence}; no case is proved."


def holding(protocol: Protocol) -> str:
    """What a case that holds does. Under targets or a margin, that is less than staying right."""
    failure = protocol.failure.describe()
    return f"starts right and cannot be {failure}" if failure else "stays right"


def _extent(results: Results) -> str:
    floor, ceiling = floor_and_ceiling(results)
    if results.accuracy.floor == results.accuracy.ceiling:
        return f"exactly {floor}"
    return f"at least {floor} and at most {ceiling}" if results.accuracy.floor else f"at most {ceiling}"


def limits(campaign: Campaign, results: Results) -> list[str]:
    """What a reader of the headline should know before relying on it."""
    states, stopped = results.states, campaign.status == Status.CANCELLED
    by_count = [
        (
            states[State.CONFLICT],
            "with both a proof and a witness. Trust no certificate here until that is explained.",
        ),
        (
            states[State.PENDING],
            "never finished: the campaign was cancelled." if stopped else "not finished yet.",
        ),
        (states[State.ERROR], "where the work failed, so that nothing is known."),
        (
            states[State.UNBROKEN],
            "with no valid failure found and no proof. A stronger search may still succeed.",
        ),
        (results.solver_attested, "certified on HiGHS's word alone, within its numerical tolerances."),
    ]
    counts = [f"{counted(count, 'case')} {remark}" for count, remark in by_count if count]
    return [*counts, *campaign.notices, *_reading_limits(campaign, results.study)]


def _reading_limits(campaign: Campaign, study: StudyProgress | None) -> list[str]:
    if study is None:
        return ["Every allowed change is assumed to keep the true label; nobody looked."]
    if not study.readers:
        return ["Nobody has judged an item yet."] if study.items else []
    if study.readers == 1:
        blind = (
            "was not blind: they had seen some of the cases before"
            if study.unblinded_readers
            else "was blind"
        )
        readers = f"There was one reader, who {blind}."
    elif study.unblinded_readers:
        unblinded = f"{counted(study.unblinded_readers, 'reader')} had seen some of the cases before"
        readers = f"There were {study.readers} readers, and not all were blind: {unblinded}."
    else:
        readers = f"There were {study.readers} readers, and all were blind."
    single = ["Each item was read once, so disagreement cannot be measured."]
    return [readers, *(single if campaign.protocol.validity.reads == 1 else [])]
