"""How each reader of a study is doing, from plain records."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from statistics import median
from typing import NamedTuple

from scipy.special import betaincinv

from adjudication.agreement.ratings import Triple
from adjudication.choices import Choice
from adjudication.design import Design

FASTEST_SECONDS = 0.3
"""About a bare reaction, with no time to look."""
RISK = 0.05
GAP = 0.1
"""How far behind the others a reader must be for it to matter."""
FEWEST = 10
"""Answers, before a habit is flagged."""
OFTEN = 0.25
NEARLY_ALWAYS, VARIED = 0.9, 0.6


class Reader(NamedTuple):
    pseudonym: str
    excluded: bool = False
    qualified: bool | None = None
    adjudicator: bool = False
    skips: int = 0
    attempt: int = 1
    """At the training."""
    training_skips: int = 0
    """In that attempt. They count as wrong answers, and are not among `skips`."""


class Read(NamedTuple):
    item: Hashable
    reader: str
    """A pseudonym."""
    choice: Choice
    purpose: str = "question"
    round: str = "first"
    expected: int | None = None
    seconds: float | None = None
    blind: bool = True
    attempt: int = 1

    @property
    def is_first(self) -> bool:
        """Later reads are asked for because others disagreed, so they would bias agreement."""
        return self.purpose == "question" and self.round == "first"


@dataclass(frozen=True)
class Share:
    count: int
    of: int

    @property
    def value(self) -> float | None:
        return self.count / self.of if self.of else None

    @property
    def interval(self) -> tuple[float, float]:
        """Clopper and Pearson's, at 95%."""
        missed = self.of - self.count
        low = betaincinv(self.count, missed + 1, RISK / 2) if self.count else 0.0
        return float(low), float(betaincinv(self.count + 1, missed, 1 - RISK / 2) if missed else 1.0)


class Flag(StrEnum):
    """Worth an evaluator's look. None excludes anybody."""

    FAILED_TRAINING = "Did not pass the training"
    MISSES_CONTROLS = "Often wrong on controls"
    DISAGREES = "Agrees with the others less than they do with each other"
    TOO_FAST = "Often answers too fast to have looked"
    ONE_ANSWER = "Nearly always gives the same answer"
    SKIPS = "Skips many items"
    NOT_BLIND = "Some reads were not blind"


@dataclass(frozen=True)
class ReaderQuality:
    reader: Reader
    reads: int
    """Of questions and controls. Training is left out of every figure but its own."""
    training: Share
    """Right answers in their latest attempt."""
    controls: Share
    """Right answers on the controls that have a known one."""
    median_seconds: float | None
    fast: Share
    """Of the timed reads."""
    agreement: Share
    """Of the pairs of their first read and another's of the same item. Excluded readers are not among the others."""
    not_blind: int
    flags: tuple[Flag, ...]


def first_reads(
    readers: Iterable[Reader], reads: Iterable[Read], with_excluded: bool = False
) -> list[Triple]:
    """What a study's agreement is computed from."""
    counted = {reader.pseudonym for reader in readers if with_excluded or not reader.excluded}
    return [
        (read.item, read.reader, read.choice) for read in reads if read.is_first and read.reader in counted
    ]


def assess(
    readers: Sequence[Reader], reads: Sequence[Read], design: Design = Design()
) -> list[ReaderQuality]:
    own: dict[str, list[Read]] = defaultdict(list)
    for read in reads:
        own[read.reader].append(read)
    team = _Team([read for reader in readers if not reader.excluded for read in own[reader.pseudonym]])
    return [_quality(reader, own[reader.pseudonym], team, design) for reader in readers]


class _Team:
    """The totals of the readers who count. One reader's peers are these, less their own part."""

    def __init__(self, reads: Sequence[Read]) -> None:
        first = [read for read in reads if read.is_first]
        self.reads = Counter(read.item for read in first)
        self.votes = Counter((read.item, read.choice) for read in first)
        self.choices = Counter(read.choice for read in reads if read.purpose != "training")
        self.controls = _accuracy(reads, "control")
        self.pairs = Share(_pairs(self.votes.values()), _pairs(self.reads.values()))

    def agreement(self, reader: Reader, reads: Sequence[Read]) -> Share:
        first = [read for read in reads if read.is_first]
        own = 0 if reader.excluded else len(first)
        alike = sum(self.votes[read.item, read.choice] for read in first)
        return Share(alike - own, sum(self.reads[read.item] for read in first) - own)


def _quality(reader: Reader, own: Sequence[Read], team: _Team, design: Design) -> ReaderQuality:
    reads = [read for read in own if read.purpose != "training"]
    times = [read.seconds for read in reads if read.seconds is not None]
    controls, agreement = _accuracy(reads, "control"), team.agreement(reader, reads)
    fast = Share(sum(seconds < FASTEST_SECONDS for seconds in times), len(times))
    not_blind = sum(not read.blind for read in reads)
    raised = {
        Flag.FAILED_TRAINING: reader.qualified is False,
        Flag.MISSES_CONTROLS: _lags(reader, controls, team.controls)
        or controls.interval[1] < max(design.qualification, 0.5),
        Flag.DISAGREES: _lags(reader, agreement, team.pairs),
        Flag.TOO_FAST: _is_habit(fast),
        Flag.ONE_ANSWER: _gives_one_answer(reader, reads, team),
        Flag.SKIPS: _is_habit(Share(reader.skips, reader.skips + len(reads))),
        Flag.NOT_BLIND: not_blind > 0,
    }
    return ReaderQuality(
        reader=reader,
        reads=len(reads),
        training=_training(reader, own),
        controls=controls,
        median_seconds=median(times) if times else None,
        fast=fast,
        agreement=agreement,
        not_blind=not_blind,
        flags=tuple(flag for flag, is_raised in raised.items() if is_raised),
    )


def _accuracy(reads: Iterable[Read], purpose: str) -> Share:
    known = [read for read in reads if read.purpose == purpose and read.expected is not None]
    return Share(sum(read.choice == read.expected for read in known), len(known))


def _training(reader: Reader, own: Iterable[Read]) -> Share:
    answered = _accuracy((read for read in own if read.attempt == reader.attempt), "training")
    return Share(answered.count, answered.of + reader.training_skips)


def _pairs(sizes: Iterable[int]) -> int:
    return sum(size * (size - 1) // 2 for size in sizes)


def _peers(reader: Reader, own: Share, team: Share) -> Share:
    return team if reader.excluded else Share(team.count - own.count, team.of - own.of)


def _lags(reader: Reader, own: Share, team: Share) -> bool:
    """Behind their peers by more than chance explains, and by enough to matter."""
    peers = _peers(reader, own, team)
    if own.value is None or peers.value is None:
        return False
    return own.value < peers.value - GAP and own.interval[1] < peers.interval[0]


def _is_habit(share: Share) -> bool:
    return share.of >= FEWEST and share.count >= OFTEN * share.of


def _gives_one_answer(reader: Reader, reads: Sequence[Read], team: _Team) -> bool:
    """Unless their peers favour it too, as when nearly all items are of one class."""
    if len(reads) < FEWEST:
        return False
    favourite, count = Counter(read.choice for read in reads).most_common(1)[0]
    peers = _peers(reader, Share(count, len(reads)), Share(team.choices[favourite], team.choices.total()))
    return count >= NEARLY_ALWAYS * len(reads) and peers.of >= FEWEST and peers.count <= VARIED * peers.of
