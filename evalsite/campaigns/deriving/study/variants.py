"""The answers that the same reads would give under other rules, or with some of them left out."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache
from typing import cast

from adjudication.agreement import dawid_skene
from adjudication.choices import Choice
from adjudication.design import Design, Rule
from adjudication.settling import Basis, Settlement, settle
from evalsite.campaigns.deriving.study.evidence import Evidence, JudgmentRow

Test = Callable[[JudgmentRow], bool]
_settle = lru_cache(maxsize=65_536)(settle)
"""Most items have the same few patterns of votes."""


class Kind(StrEnum):
    UNANIMITY = "unanimity"
    MAJORITY = "majority"
    BLIND_ONLY = "blind_only"
    COLLECTED_HERE = "collected_here"
    WITH_EXCLUDED = "with_excluded"
    DAWID_SKENE = "dawid_skene"
    WITHOUT_READER = "without_reader"


@dataclass(frozen=True)
class Variant:
    kind: Kind
    settlements: dict[str, Settlement | None]
    """For the items that it settles afresh; None leaves one unsettled. The others stay as recorded."""
    reader: str = ""
    imported_labels: bool = True
    """Whether the labels that came with imported candidates still count."""


def variants_of(evidence: Evidence) -> Iterator[Variant]:
    """One at a time, since each may hold an answer for every item."""
    counting = {item: _counting(evidence, votes) for item, votes in evidence.votes.items()}
    yield Variant(Kind.UNANIMITY, _by_votes(counting, _unanimous, evidence.design))
    yield Variant(Kind.MAJORITY, _by_votes(counting, _by_majority, evidence.design))
    yield _leaving_out(Kind.BLIND_ONLY, evidence, counting, lambda read: not read.blind)
    yield _leaving_out(Kind.COLLECTED_HERE, evidence, counting, lambda read: read.elsewhere)
    if evidence.excluded:
        yield Variant(Kind.WITH_EXCLUDED, _with_excluded(evidence))
    if any(len(votes) > 1 for votes in counting.values()):
        yield Variant(Kind.DAWID_SKENE, _most_likely(counting, evidence.design))
    yield from _without_each_reader(evidence, counting)


def _counting(evidence: Evidence, votes: list[JudgmentRow]) -> list[JudgmentRow]:
    return [vote for vote in votes if vote.reader not in evidence.excluded] if evidence.excluded else votes


def _by_votes(
    counting: dict[str, list[JudgmentRow]],
    decide: Callable[[Sequence[Choice], int], Settlement | None],
    design: Design,
) -> dict[str, Settlement | None]:
    return {item: decide([vote.choice for vote in votes], design.reads) for item, votes in counting.items()}


def _unanimous(answers: Sequence[Choice], reads: int) -> Settlement | None:
    return _settle(tuple(answers), reads, Rule.UNANIMITY)


def _by_majority(answers: Sequence[Choice], reads: int) -> Settlement | None:
    return _settle(tuple(answers), max(reads, len(answers)), Rule.MAJORITY)


def _most_likely(counting: dict[str, list[JudgmentRow]], design: Design) -> dict[str, Settlement | None]:
    """The model learns from every vote, and settles the items that have their first reads. A tie is uncertain."""
    labels = dawid_skene(
        (vote.item, vote.reader, vote.choice) for votes in counting.values() for vote in votes
    ).labels
    return {
        item: Settlement(cast(Choice, labels.get(item)), Basis.MAJORITY)
        if len(votes) >= design.reads
        else None
        for item, votes in counting.items()
    }


def _leaving_out(
    kind: Kind, evidence: Evidence, counting: dict[str, list[JudgmentRow]], dropped: Test
) -> Variant:
    touched = {read.item for read in _deciding(evidence, counting) if dropped(read)}
    settlements = {item: _without(evidence, item, counting.get(item, []), dropped) for item in touched}
    return Variant(kind, settlements, imported_labels=False)


def _without_each_reader(evidence: Evidence, counting: dict[str, list[JudgmentRow]]) -> Iterator[Variant]:
    items_of = defaultdict(list)
    for read in _deciding(evidence, counting):
        items_of[read.reader].append(read.item)
    for reader in (each.reader for each in evidence.readers if each.reader in items_of):
        theirs = _by_reader(reader)
        settlements = {
            item: _without(evidence, item, counting.get(item, []), theirs) for item in items_of[reader]
        }
        yield Variant(Kind.WITHOUT_READER, settlements, reader)


def _by_reader(reader: str) -> Test:
    return lambda read: read.reader == reader


def _deciding(evidence: Evidence, counting: dict[str, list[JudgmentRow]]) -> Iterable[JudgmentRow]:
    """The votes and the rulings that count."""
    for votes in counting.values():
        yield from votes
    yield from evidence.rulings_in_force.values()


def _without(evidence: Evidence, item: str, votes: list[JudgmentRow], dropped: Test) -> Settlement | None:
    """The other reads decide, however few. An item that was short of reads stays as short as it was."""
    answers = [vote.choice for vote in votes if not dropped(vote)]
    if not answers:
        return None
    reads = max(len(answers), evidence.design.reads - (len(votes) - len(answers)))
    settlement, ruling = (
        _settle(tuple(answers), reads, evidence.design.rule),
        evidence.rulings_in_force.get(item),
    )
    if ruling is None or dropped(ruling):
        return settlement
    return _or_ruling(settlement, ruling)


def _with_excluded(evidence: Evidence) -> dict[str, Settlement | None]:
    """As if nobody had been excluded: reads that refilled a seat are used only if the rule wants them."""
    design, settlements = evidence.design, {}
    for item in {read.item for read in evidence.judgments if read.reader in evidence.excluded}:
        if votes := evidence.votes.get(item):
            settlement = _settle(tuple(vote.choice for vote in votes), design.reads, design.rule)
            ruling = evidence.rulings.get(item)
            settlements[item] = _or_ruling(settlement, ruling) if ruling else settlement
    return settlements


def _or_ruling(settlement: Settlement | None, ruling: JudgmentRow) -> Settlement:
    if settlement is None or settlement.basis is Basis.DISPUTED:
        return Settlement(ruling.choice, Basis.ADJUDICATED)
    return settlement
