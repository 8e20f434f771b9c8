"""What the rest of the product may ask of a study."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Count, F, Q, QuerySet
from django.db.models.lookups import Exact

from adjudication import blinding, locks, lookups, seats, staffing, stimuli, writing
from adjudication.choices import Choice, check_choice, from_columns
from adjudication.compiling import Compiled
from adjudication.design import Design, Mode
from adjudication.models import VOTES, Enrolment, Item, Judgment, Medium, Purpose, Resolution, Stimulus, Study
from adjudication.settling import Basis

DEFAULT_INSTRUCTIONS = {
    Medium.IMAGE: (
        "Choose the class that the image shows. Go by what you see, and work alone. "
        "If it shows none of the classes, or more than one fits equally well, choose “Cannot tell”. "
        "If it is too damaged to show anything, choose “Unusable”."
    ),
    Medium.TEXT: (
        "Choose the class that the text belongs to. Go by what it says, read past any slips, and work alone. "
        "If none of the classes fits, or more than one fits equally well, choose “Cannot tell”. "
        "If it is too garbled to mean anything, choose “Unusable”."
    ),
}
KEYS_IN_A_QUERY = 900  # SQLite limits the number of parameters


@dataclass(frozen=True)
class Example:
    stimulus: np.ndarray | str
    source: str
    answer: int
    note: str = ""


@dataclass(frozen=True)
class StudyProgress:
    """Of the questions alone, and of the votes that count."""

    items: int
    settled: int
    judgments: int
    enrolled: int  # people who may vote
    readers: int  # people who have voted, whether still enrolled or not
    unblinded_readers: int  # those of them with a judgment that was not blind
    starved: int  # unsettled items that the enrolled readers cannot complete
    disputed: int = 0  # settled items that wait for an adjudicator
    adjudicators: int = 0
    excluded: int = 0
    locked: bool = False


@transaction.atomic
def create_study(
    classes: Sequence[str],
    design: Design = Design(),
    *,
    medium: Medium = Medium.IMAGE,
    instructions: str = "",
    expertise: str = "",
    examples: Sequence[Example] = (),
) -> Study:
    if len(classes) < 2:
        raise ValueError("A study needs at least two classes to choose between.")
    study = Study.objects.create(classes=list(classes), medium=medium, **asdict(design))
    study.editions.create(
        number=1,
        instructions=instructions or DEFAULT_INSTRUCTIONS[medium],
        expertise=expertise,
        examples=store_examples(study, examples),
    )
    return study


def store_examples(study: Study, examples: Sequence[Example]) -> list[dict[str, object]]:
    """In the form that an edition keeps them."""
    for example in examples:
        check_choice(example.answer, study.classes)
    return [
        {
            "stimulus": stimuli.store(example.stimulus, study.medium).pk,
            "source": example.source,
            "answer": example.answer,
            "note": example.note,
        }
        for example in examples
    ]


def add_item(
    study: Study,
    *,
    key: str,
    source: str,
    stimulus: np.ndarray | str,
    artifact_sha256: str,
    original: np.ndarray | str | None = None,
    purpose: Purpose = Purpose.QUESTION,
    expected: int | None = None,
) -> Item:
    """Offer a text, or uint8 pixels [C, H, W]. A key that the study already has returns its item unchanged.

    Paired mode needs the `original`. In blind mode, questions that share a source are read in the order added,
    each after the one before is settled. A locked study keeps the item, and serves it only if it is unlocked.
    This takes no lock.
    """
    paired = study.mode == Mode.PAIRED
    if paired and original is None:
        raise ValueError("A paired study shows each item beside its original.")
    _check_expected(study, purpose, expected)
    if known := items_by_key(study, [key]):
        return known[0]
    item = Item(study=study, key=key, source=source, artifact_sha256=artifact_sha256, expected=expected)
    item.purpose, item.seats = purpose, study.reads if purpose == Purpose.QUESTION else 0
    shown = stimuli.encoded(stimulus, study.medium)
    beside = stimuli.encoded(original, study.medium) if paired and original is not None else None
    return _insert(item, shown, beside)


def items_by_key(study: Study, keys: Iterable[str]) -> list[Item]:
    """The study is checked here, or the database might walk all of its items."""
    found = (item for batch in _batches(keys) for item in lookups.rows(Item, key=batch))
    return [item for item in found if item.study_id == study.pk]


@transaction.atomic(savepoint=False)
def _insert(item: Item, stimulus: Stimulus, reference: Stimulus | None) -> Item:
    # Whoever stores the same file waits for this transaction, so all go in one order.
    for file in sorted(filter(None, [stimulus, reference]), key=lambda each: each.pk):
        writing.insert_if_new(file)
    item.stimulus_id, item.reference_id = stimulus.pk, reference.pk if reference else None
    if not writing.insert_if_new(item):
        return lookups.the(Item, study_id=item.study_id, key=item.key)
    seats.provide([item])
    return item


def _check_expected(study: Study, purpose: Purpose, expected: int | None) -> None:
    check_choice(expected, study.classes)
    if purpose == Purpose.QUESTION and expected is not None:
        raise ValueError("A question has no expected answer.")
    if purpose == Purpose.TRAINING and expected is None:
        raise ValueError("A training item needs its expected answer.")


@transaction.atomic
def enrol(study: Study, user: User, *, adjudicator: bool = False) -> Enrolment:
    locks.lock_study(study)
    if adjudicator:
        seats.release(study, user)
    state = {"active": True, "adjudicator": adjudicator}
    numbered = state | {"number": study.enrolments.count() + 1}
    return study.enrolments.update_or_create(reader=user, defaults=state, create_defaults=numbered)[0]


@transaction.atomic
def withdraw(study: Study, user: User) -> None:
    """End the user's access and free the seats they were holding. Their judgments still count."""
    locks.lock_study(study)
    study.enrolments.filter(reader=user).update(active=False)
    seats.release(study, user)


def studies_of(user: User) -> QuerySet[Study]:
    return Study.objects.filter(enrolments__reader=user, enrolments__active=True).order_by("-pk")


def record_unblinding(user: User, sources: Iterable[str]) -> None:
    """Note that the user has seen the answers for these sources: their later reads of them are not blind."""
    blinding.unblind(user, sources)


def resolutions(study: Study, keys: Iterable[str]) -> dict[str, Choice]:
    """Each settled item's class, or UNUSABLE, or None if uncertain. Open and reopened items are left out."""
    latest: dict[str, Choice] = {}
    for batch in _batches(keys):
        for key, answer, unusable, basis in _resolutions(study.pk, batch):
            latest[key] = from_columns(answer, unusable)
            if basis == Basis.REOPENED:
                del latest[key]
    return latest


def having_keys(study_id: int, keys: list[str]) -> Q:
    """For rows that have an item. Adding nothing keeps the database from walking all of the study's items."""
    return Q(Exact(F("item__study_id") + 0, study_id), item__key__in=keys)


@Compiled
def _resolutions(study_id: int, keys: list[str]) -> QuerySet[Resolution, Any]:
    rows = Resolution.objects.filter(having_keys(study_id, keys))
    return rows.order_by("pk").values_list("item__key", "answer", "unusable", "basis")


def judgments(study: Study, keys: Iterable[str]) -> dict[str, list[Judgment]]:
    """Each key's judgments, votes or not, oldest first; an empty list if it has none."""
    found: dict[str, list[Judgment]] = {key: [] for key in keys}
    for batch in _batches(found):
        rows = Judgment.objects.filter(item__study=study, item__key__in=batch)
        for judgment in rows.select_related("item", "reader").order_by("pk"):
            found[judgment.item.key].append(judgment)
    return found


def progress(study: Study) -> StudyProgress:
    questions = study.items.filter(purpose=Purpose.QUESTION).aggregate(
        items=Count("pk"),
        done=Count("pk", filter=Q(settled=True)),
        waiting=Count("pk", filter=Q(disputed=True)),
    )
    return StudyProgress(
        items=questions["items"],
        settled=questions["done"],
        disputed=questions["waiting"],
        enrolled=blinding.team(study).count(),
        adjudicators=blinding.team(study, adjudicators=True).count(),
        excluded=study.enrolments.filter(excluded=True).count(),
        starved=staffing.count_starved(study),
        locked=study.locked,
        **_count_votes(study),
    )


def _count_votes(study: Study) -> dict[str, Any]:
    votes = Judgment.objects.filter(item__study=study, item__purpose=Purpose.QUESTION, round__in=VOTES)
    return votes.exclude(reader__in=study.enrolments.filter(excluded=True).values("reader")).aggregate(
        judgments=Count("pk"),
        readers=Count("reader", distinct=True),
        unblinded_readers=Count("reader", distinct=True, filter=Q(blind=False)),
    )


def _batches(keys: Iterable[str]) -> Iterator[list[str]]:
    listed = list(keys)
    for start in range(0, len(listed), KEYS_IN_A_QUERY):
        yield listed[start : start + KEYS_IN_A_QUERY]
