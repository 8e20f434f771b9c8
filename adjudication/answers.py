"""Turning a reader's answer into a judgment."""

import math
from dataclasses import dataclass
from datetime import timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from adjudication import blinding, consensus, leases, locks, lookups, seats, training, writing
from adjudication.choices import Choice, check_choice, to_columns
from adjudication.models import VOTES, Edition, Enrolment, Item, Judgment, Lease, Purpose, Round, Study
from adjudication.remarks import MAX_COMMENT, clean_remark

__all__ = ["MAX_COMMENT", "record_answer", "record_elsewhere", "skip"]

LONGEST_READ = timedelta(days=365)


@dataclass(frozen=True)
class _Answer:
    choice: Choice
    comment: str
    edition: Edition
    time_taken: timedelta | None
    blind: bool
    elsewhere: bool = False


def record_answer(
    lease: Lease,
    choice: Choice,
    *,
    comment: str = "",
    edition: int | None = None,
    seconds: float | None = None,
) -> Judgment | None:
    """Store a class index, UNUSABLE, or None for "cannot tell", and settle the item if this was its last read.

    `edition` and `seconds` are what the page showed and measured. A lease is answered once: a repeat returns
    the first judgment. A late answer is a vote while the item has room, and is kept as surplus otherwise.
    The result is None, and nothing is stored, if the study is locked or the item was skipped.
    """
    study = lease.item.study
    check_choice(choice, study.classes)
    return locks.sharing_if_possible(study, lambda: _record(lease, choice, comment, edition, seconds))


def _record(
    lease: Lease, choice: Choice, comment: str, edition: int | None, seconds: float | None
) -> Judgment | None:
    lease, enrolment = _under_lock(lease)
    study = enrolment.study
    if lease.answered:
        return lease.item.judgments.get(reader=lease.reader, attempt=lease.attempt)
    if study.locked or lease.skipped:
        return None
    span = timezone.now() - lease.served
    time_taken = span if seconds is None else _duration(seconds, span)
    shown = _edition(study, enrolment.briefed or None if edition is None else edition)
    blind = blinding.is_blind(study, lease.reader, lease.item)
    answer = _Answer(choice, clean_remark(comment), shown, time_taken, blind)
    return _store(enrolment, lease, answer, may_vote=leases.may_read(enrolment) and not enrolment.adjudicator)


@transaction.atomic
def skip(lease: Lease, comment: str = "") -> bool:
    """Leave the item to others for good. False if it was answered first, or the study is locked."""
    lease, enrolment = _under_lock(lease)
    if lease.answered or lease.skipped or enrolment.study.locked:
        return lease.skipped
    lease.skipped, lease.comment, lease.seat, lease.expires = (
        True,
        clean_remark(comment),
        None,
        timezone.now(),
    )
    lease.save()
    if lease.item.purpose == Purpose.TRAINING:
        training.mark(enrolment)
    return True


@transaction.atomic
def record_elsewhere(
    item: Item,
    reader: User,
    choice: Choice,
    *,
    comment: str = "",
    edition: int | None = None,
    seconds: float | None = None,
) -> Judgment:
    """Store a read from another tool, which is not known to be blind. A repeat returns the first judgment.

    It takes a seat as any read does. If none is free it is kept as surplus, so look at the result's `round`.
    """
    study = item.study
    check_choice(choice, study.classes)
    locks.lock_study(study)
    if earlier := item.judgments.filter(reader=reader).order_by("pk").first():
        return earlier
    if study.locked:
        raise ValueError("The study is locked. Unlock it before adding judgments.")
    time_taken = None if seconds is None else _duration(seconds, LONGEST_READ)
    shown = _edition(study, edition)
    answer = _Answer(choice, clean_remark(comment), shown, time_taken, blind=False, elsewhere=True)
    enrolment = leases.enrolment_of(study, reader) or _enrol_without_access(study, reader)
    may_vote = not enrolment.excluded and enrolment.qualified is not False
    return _store(enrolment, _lease_elsewhere(item, reader), answer, may_vote=may_vote)


def _under_lock(lease: Lease) -> tuple[Lease, Enrolment]:
    study, reader = lease.item.study, lease.reader
    locks.share_study(study, reader, [lease.item.source])
    (current,) = lookups.joined(Lease, "item", "own.id = %s", [lease.pk])
    current.item.study, current.reader = study, reader
    return current, leases.current_enrolment(study, reader)


def _enrol_without_access(study: Study, reader: User) -> Enrolment:
    return study.enrolments.create(reader=reader, number=study.enrolments.count() + 1, active=False)


def _lease_elsewhere(item: Item, reader: User) -> Lease:
    now, repeat = timezone.now(), blinding.has_seen_sibling(reader, item)
    sighting = {"source": item.source, "repeat": repeat, "served": now, "expires": now}
    lease, _ = item.leases.get_or_create(reader=reader, attempt=1, defaults=sighting)
    lease.item, lease.adjudicating, lease.skipped = Item.objects.get(pk=item.pk), False, False
    return lease


def _edition(study: Study, number: int | None) -> Edition:
    for edition in reversed(lookups.rows(Edition, study_id=study.pk)):
        if number in (None, edition.number):
            return edition
    raise ValueError(f"There is no edition {number} of this study's instructions.")


def _duration(seconds: float, longest: timedelta) -> timedelta:
    if not math.isfinite(seconds) or seconds < 0:
        raise ValueError(f"The time taken must be a number of seconds from 0 up, not {seconds}.")
    return timedelta(seconds=min(seconds, longest.total_seconds()))


def _store(enrolment: Enrolment, lease: Lease, answer: _Answer, *, may_vote: bool) -> Judgment:
    study, item = enrolment.study, lease.item
    is_vote = may_vote and not lease.adjudicating and item.purpose == Purpose.QUESTION
    lease.seat_id = (lease.seat_id or seats.claim(item, enrolment.reader)) if is_vote else None
    lease.answered = True
    writing.update([lease], "seat", "answered", "skipped", "adjudicating")
    votes = consensus.votes_on(study, item)
    judgment = _create_judgment(study, lease, answer, _round(study, lease, len(votes)))
    if item.purpose == Purpose.TRAINING:
        training.mark(enrolment)
    else:
        enrolment.answered += 1
        writing.update([enrolment], "answered")
    if item.purpose == Purpose.QUESTION and judgment.round in VOTES:
        consensus.review(study, item, [*votes, judgment])
    return judgment


def _round(study: Study, lease: Lease, votes: int) -> Round:
    """A read that takes the place of an excluded one is a first read: no disagreement asked for it."""
    if lease.item.purpose != Purpose.QUESTION:
        return Round.FIRST
    if lease.adjudicating:
        return Round.ADJUDICATOR
    if lease.seat_id is None:
        return Round.SURPLUS
    return Round.FIRST if votes < study.reads else Round.EXTRA


def _create_judgment(study: Study, lease: Lease, answer: _Answer, round: Round) -> Judgment:
    item = lease.item
    judgment = Judgment(
        item=item,
        reader=lease.reader,
        **to_columns(answer.choice),
        round=round,
        attempt=lease.attempt,
        comment=answer.comment,
        blind=answer.blind,
        elsewhere=answer.elsewhere,
        artifact_sha256=item.artifact_sha256,
        stimulus_sha256=item.stimulus_id,
        reference_sha256=item.reference_id or "",
        classes_sha256=study.classes_sha256,
        mode=study.mode,
        edition=answer.edition,
        instructions_sha256=answer.edition.sha256,
        time_taken=answer.time_taken,
    )
    return writing.insert(judgment)
