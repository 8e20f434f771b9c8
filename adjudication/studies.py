"""What the rest of the product may ask of a study."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Count, Q, QuerySet

from adjudication import leases, staffing, stimuli
from adjudication.choices import Choice, from_columns
from adjudication.models import Enrolment, Item, Judgment, Medium, Resolution, Study, Unblinding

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
class StudyProgress:
    items: int
    settled: int
    judgments: int
    enrolled: int
    readers: int  # people who have answered, whether still enrolled or not
    unblinded_readers: int  # those of them with a judgment that was not blind
    starved: int  # unsettled items that the enrolled readers cannot complete


def create_study(
    classes: Sequence[str], reads: int = 2, instructions: str | None = None, medium: Medium = Medium.IMAGE
) -> Study:
    """With reads=2, each item gets two reads and a third on disagreement. With reads=1, one settles it."""
    if reads not in (1, 2):
        raise ValueError(f"A study takes 1 or 2 first reads for each item, not {reads}.")
    if len(classes) < 2:
        raise ValueError("A study needs at least two classes to choose between.")
    told = DEFAULT_INSTRUCTIONS[medium] if instructions is None else instructions
    return Study.objects.create(classes=list(classes), reads=reads, instructions=told, medium=medium)


@transaction.atomic
def add_item(
    study: Study, *, key: str, source: str, stimulus: np.ndarray | str, artifact_sha256: str
) -> Item:
    """Offer a text, or uint8 pixels [C, H, W]. A key that the study already has returns its item unchanged.

    Items that share a source are read in the order added, each after the one before is settled.
    """
    fields = {
        "source": source,
        "artifact_sha256": artifact_sha256,
        "seats": study.reads,
        "stimulus": lambda: stimuli.store(stimulus, study.medium),
    }
    item, _ = study.items.get_or_create(key=key, defaults=fields)
    return item


def enrol(study: Study, user: User) -> None:
    Enrolment.objects.get_or_create(study=study, reader=user)


@transaction.atomic
def withdraw(study: Study, user: User) -> None:
    """End the user's access and free the seats they were holding. Their judgments still count."""
    leases.lock_reader(user)
    study.enrolments.filter(reader=user).delete()
    leases.release_seats(study, user)


def studies_of(user: User) -> QuerySet[Study]:
    return Study.objects.filter(enrolments__reader=user).order_by("-pk")


def record_unblinding(user: User, sources: Iterable[str]) -> None:
    """Note that the user has seen the answers for these sources: their later reads of them are not blind."""
    rows = [Unblinding(user=user, source=source) for source in sorted(set(sources))]
    Unblinding.objects.bulk_create(rows, ignore_conflicts=True)


def resolutions(study: Study, keys: Iterable[str]) -> dict[str, Choice]:
    """Each settled item's class, or UNUSABLE, or None if uncertain. Unsettled items are left out."""
    latest: dict[str, Choice] = {}
    for batch in _batches(keys):
        rows = Resolution.objects.filter(item__study=study, item__key__in=batch)
        for key, answer, unusable in rows.order_by("pk").values_list("item__key", "answer", "unusable"):
            latest[key] = from_columns(answer, unusable)
    return latest


def judgments(study: Study, keys: Iterable[str]) -> dict[str, list[Judgment]]:
    """Each key's judgments, oldest first; an empty list if it has none."""
    found: dict[str, list[Judgment]] = {key: [] for key in keys}
    for batch in _batches(found):
        rows = Judgment.objects.filter(item__study=study, item__key__in=batch)
        for judgment in rows.select_related("item", "reader").order_by("pk"):
            found[judgment.item.key].append(judgment)
    return found


def progress(study: Study) -> StudyProgress:
    reading = Judgment.objects.filter(item__study=study).aggregate(
        judgments=Count("pk"),
        readers=Count("reader", distinct=True),
        unblinded_readers=Count("reader", distinct=True, filter=Q(blind=False)),
    )
    return StudyProgress(
        items=study.items.count(),
        settled=study.items.filter(settled=True).count(),
        enrolled=study.enrolments.count(),
        starved=staffing.count_starved(study),
        **reading,
    )


def _batches(keys: Iterable[str]) -> Iterator[list[str]]:
    listed = list(keys)
    for start in range(0, len(listed), KEYS_IN_A_QUERY):
        yield listed[start : start + KEYS_IN_A_QUERY]
