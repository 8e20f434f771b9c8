"""What an evaluator may do to a study. Each change is recorded, and one that changes nothing is not."""

from collections.abc import Sequence

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from adjudication import consensus, events, locks, seats, studies
from adjudication.models import VOTES, Edition, Enrolment, Item, Lease, Medium, Purpose, Study
from adjudication.remarks import clean_remark, required_reason, storable


@transaction.atomic
def revise(
    study: Study,
    by: User | None,
    instructions: str,
    expertise: str = "",
    examples: Sequence[studies.Example] | None = None,
    reason: str = "",
) -> Edition:
    """A new edition, which every reader must confirm before their next item. With no `examples`, they are kept."""
    locks.lock_study(study)
    current = study.edition
    edition = Edition(
        study=study,
        number=current.number + 1,
        instructions=storable(instructions) or studies.DEFAULT_INSTRUCTIONS[Medium(study.medium)],
        expertise=storable(expertise),
        examples=current.examples if examples is None else studies.store_examples(study, examples),
    )
    if edition.sha256 == current.sha256:
        return current
    reason = _reason_if_amending(study, reason)
    edition.save()
    events.record(study, events.REVISE, by, reason, edition=edition.number, sha256=edition.sha256)
    return edition


@transaction.atomic
def exclude(study: Study, reader: User, by: User | None, reason: str) -> None:
    """Keep the reader's judgments but stop counting them, and review all that rested on them."""
    reason = required_reason(reason, "exclude a reader")
    enrolment = _lock_enrolment(study, reader)
    if enrolment.excluded:
        return
    items = {*_decided_by(study, reader), *_adjudicated_by(study, reader)}
    _set_excluded(enrolment, True)
    seats.release(study, reader)
    Lease.objects.filter(item__study=study, reader=reader, adjudicating=True).update(expires=timezone.now())
    _review(enrolment, sorted(items, key=lambda item: item.pk), events.EXCLUDE, by, reason)


@transaction.atomic
def reinstate(study: Study, reader: User, by: User | None, reason: str) -> None:
    """Count the reader's votes again. The oldest votes decide, so theirs come before any that replaced them."""
    reason = required_reason(reason, "reinstate a reader")
    enrolment = _lock_enrolment(study, reader)
    if enrolment.excluded:
        _set_excluded(enrolment, False)
        _review(enrolment, _decided_by(study, reader), events.REINSTATE, by, reason)


@transaction.atomic
def retrain(study: Study, reader: User, by: User | None, reason: str = "") -> None:
    """Let a reader who failed the training take it again. Their earlier attempts are kept."""
    enrolment = _lock_enrolment(study, reader)
    if enrolment.qualified is not False:
        raise ValueError(f"{enrolment.pseudonym} has not failed the training, so cannot take it again.")
    reason = _reason_if_amending(study, reason)
    enrolment.qualified, enrolment.attempt = None, enrolment.attempt + 1
    enrolment.save(update_fields=["qualified", "attempt"])
    events.record(study, events.RETRAIN, by, reason, reader=enrolment.pseudonym, attempt=enrolment.attempt)


@transaction.atomic
def lock(study: Study, by: User | None, reason: str = "") -> None:
    """End the study: it serves nothing and takes no answer, and every later change is an amendment."""
    _set_locked(study, True, events.LOCK, by, clean_remark(reason))
    seats.release(study)


@transaction.atomic
def unlock(study: Study, by: User | None, reason: str) -> None:
    _set_locked(study, False, events.UNLOCK, by, required_reason(reason, "unlock the study"))


def _set_locked(study: Study, locked: bool, kind: str, by: User | None, reason: str) -> None:
    locks.lock_study(study)
    if study.locked != locked:
        study.locked = locked
        study.save(update_fields=["locked"])
        events.record(study, kind, by, reason)


def _reason_if_amending(study: Study, reason: str) -> str:
    if events.was_ever_locked(study):
        return required_reason(reason, "amend a study that has been locked")
    return clean_remark(reason)


def _lock_enrolment(study: Study, reader: User) -> Enrolment:
    locks.lock_study(study)
    if enrolment := study.enrolments.filter(reader=reader).first():
        return enrolment
    raise ValueError("That person is not a reader of this study.")


def _set_excluded(enrolment: Enrolment, excluded: bool) -> None:
    enrolment.excluded = excluded
    enrolment.save(update_fields=["excluded"])


def _questions(study: Study) -> QuerySet[Item]:
    return study.items.filter(purpose=Purpose.QUESTION).order_by("pk")


def _decided_by(study: Study, reader: User) -> list[Item]:
    """Questions on which the reader's vote is one that the rule looks at."""
    return [
        item
        for item in _questions(study).filter(judgments__reader=reader, judgments__round__in=VOTES)
        if any(
            vote.reader_id == reader.pk for vote in consensus.deciding(study, consensus.votes_on(study, item))
        )
    ]


def _adjudicated_by(study: Study, reader: User) -> list[Item]:
    items = _questions(study).filter(resolutions__by=reader).distinct()
    return [item for item in items if item.resolutions.latest("pk").by_id == reader.pk]


def _review(enrolment: Enrolment, items: list[Item], kind: str, by: User | None, reason: str) -> None:
    study = enrolment.study
    changed = [item for item in items if consensus.review_anew(study, item)]
    reopened = sum(not item.settled for item in changed)
    events.record(study, kind, by, reason, reader=enrolment.pseudonym, items=len(items), reopened=reopened)
    consensus.announce(study, [item.key for item in changed])
