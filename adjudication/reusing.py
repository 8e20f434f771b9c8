"""Counting, in one study, judgments that people gave in another."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import Max, QuerySet
from django.utils import timezone

from adjudication import blinding, consensus, locks, settling
from adjudication.models import VOTES, Enrolment, Item, Judgment, Lease, Purpose, Round, Study
from adjudication.settling import Basis, Settlement

FORMAT = 1
COPIED = (
    "answer",
    "unusable",
    "comment",
    "blind",
    "elsewhere",
    "artifact_sha256",
    "stimulus_sha256",
    "reference_sha256",
    "classes_sha256",
    "mode",
    "instructions_sha256",
    "time_taken",
)


@dataclass(frozen=True)
class Lent:
    """A judgment of another study."""

    judgment: Judgment
    provenance: dict[str, Any]
    """What its copy will say of where it was first given."""


def reusable(lender: Study, study: Study) -> QuerySet[Judgment]:
    """The lender's votes and adjudicators' reads that answer the very question which `study` now asks."""
    return counting(lender).filter(
        classes_sha256=study.classes_sha256, mode=study.mode, instructions_sha256=study.edition.sha256
    )


def counting(study: Study) -> QuerySet[Judgment]:
    given = Judgment.objects.filter(
        item__study=study, item__purpose=Purpose.QUESTION, round__in=[*VOTES, Round.ADJUDICATOR]
    )
    return given.exclude(reader__in=study.enrolments.filter(excluded=True).values("reader"))


def horizon(lender: Study) -> int:
    """An id up to which all of the lender's judgments have been stored. Answers do not commit in the order of ids."""
    with locks.pausing(lender):
        last: int = Judgment.objects.aggregate(last=Max("pk", default=0))["last"]
    return last


def lend(judgment: Judgment, pseudonym: str, origin: Mapping[str, Any], occasion: Mapping[str, Any]) -> Lent:
    """One that was itself reused keeps its first origin, by which it is known wherever it turns up again."""
    first = {**origin, "reader": pseudonym, "at": judgment.created.isoformat(timespec="microseconds")}
    return Lent(judgment, {**(judgment.provenance or first), **occasion, "format": FORMAT})


def would_settle(study: Study, lent: Sequence[Lent]) -> bool:
    answers = [each.judgment.choice for each in _votes(study, lent, [])]
    return settling.settle(answers, study.reads, study.design.rule) is not None


def take(item: Item, lent: Sequence[Lent]) -> bool:
    """Copy judgments, oldest first, to an open item. True if they settle it, which the caller must then announce.

    They count under this study's rule, and any beyond what it wants are kept as surplus. The caller holds its lock.
    """
    study = item.study
    shown = [each for each in lent if _is_of(each.judgment, item)]
    fresh = _votes(study, shown, list(item.judgments.all()))
    if item.settled or not fresh:
        return False
    for each in fresh:
        _copy(item, each, _next_round(study, item))
    settled = consensus.review_anew(study, item)
    if item.disputed:
        _take_adjudication(item, shown)
    return settled


def _is_of(judgment: Judgment, item: Item) -> bool:
    shown = item.artifact_sha256, item.stimulus_id, item.reference_id or ""
    return (judgment.artifact_sha256, judgment.stimulus_sha256, judgment.reference_sha256) == shown


def _votes(study: Study, lent: Sequence[Lent], present: list[Judgment]) -> list[Lent]:
    """One for each person. An imported study has accounts of its own, so a read is also known by its time."""
    people = {judgment.reader_id for judgment in present} | _barred(study)
    reads = {
        (judgment.provenance or {}).get("at", judgment.created.isoformat(timespec="microseconds"))
        for judgment in present
    }
    fresh = []
    for each in lent:
        judgment, at = each.judgment, each.provenance["at"]
        if judgment.round in VOTES and judgment.reader_id not in people and at not in reads:
            people.add(judgment.reader_id)
            reads.add(at)
            fresh.append(each)
    return fresh


def _barred(study: Study) -> set[int]:
    barred = study.enrolments.filter(excluded=True) | study.enrolments.filter(qualified=False)
    return set(barred.values_list("reader", flat=True))


def _next_round(study: Study, item: Item) -> Round:
    answers = [vote.choice for vote in consensus.votes_on(study, item)]
    if len(answers) >= settling.seats_wanted(answers, study.reads, study.design.rule):
        return Round.SURPLUS
    return Round.FIRST if len(answers) < study.reads else Round.EXTRA


def _take_adjudication(item: Item, lent: Sequence[Lent]) -> None:
    """An adjudicator's word carries over only if they settled a dispute among exactly these votes."""
    study = item.study
    taken = set(item.judgments.values_list("reader", flat=True)) | _barred(study)
    for each in lent:
        own, earlier = each.judgment, each.judgment.item
        if own.round != Round.ADJUDICATOR or own.reader_id in taken:
            continue
        ruling = earlier.resolutions.latest("pk")
        if ruling.by_id == own.reader_id and _dispute(earlier) == _dispute(item):
            _copy(item, each, Round.ADJUDICATOR)
            consensus.record(item, Settlement(ruling.choice, Basis.ADJUDICATED), own.reader, ruling.reason)
            return


def _dispute(item: Item) -> set[tuple[int, int | None, bool]]:
    votes = consensus.deciding(item.study, consensus.votes_on(item.study, item))
    return {(vote.reader_id, vote.answer, vote.unusable) for vote in votes}


def _copy(item: Item, lent: Lent, round: Round) -> None:
    given, study = lent.judgment, item.study
    _enrol_without_access(study, given, round)
    _note_sighting(item, given, round)
    item.judgments.create(
        reader_id=given.reader_id,
        round=round,
        edition=study.edition,
        reused=json.dumps(lent.provenance, sort_keys=True),
        **{name: getattr(given, name) for name in COPIED},
    )


def _enrol_without_access(study: Study, given: Judgment, round: Round) -> Enrolment:
    fields = {
        "number": lambda: study.enrolments.count() + 1,
        "active": False,
        "adjudicator": round == Round.ADJUDICATOR,
    }
    return study.enrolments.get_or_create(reader_id=given.reader_id, defaults=fields)[0]


def _note_sighting(item: Item, given: Judgment, round: Round) -> None:
    """So that they are never served the item, and so that their vote has a lease to hold its seat."""
    now, done = (
        timezone.now(),
        {"answered": True, "skipped": False, "adjudicating": round == Round.ADJUDICATOR},
    )
    repeat = blinding.has_seen_sibling(given.reader, item)
    first = done | {"source": item.source, "repeat": repeat, "served": now, "expires": now}
    Lease.objects.update_or_create(
        item=item, reader_id=given.reader_id, attempt=1, defaults=done, create_defaults=first
    )
