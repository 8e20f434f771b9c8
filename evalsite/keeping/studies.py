"""Erasing a deleted campaign's study, all but the record of who has seen which original.

Other studies need that to keep their readers blind, and it is the leases that hold it. So these stay, and so do
the items and the study that they hang from, emptied of all that was shown and said.
"""

import hashlib

from django.db import connection
from django.db.models import Exists, OuterRef, QuerySet

from adjudication.append_only import erase
from adjudication.design import MAX_SEATS
from adjudication.models import Edition, Item, Lease, Seat, Stimulus, Study
from evalsite.batching import batched
from evalsite.keeping import belongings

NOTHING = hashlib.sha256(b"").hexdigest()


def erase_study(study: Study) -> None:
    shown = _shown_in(study)
    for batch in batched(study.items.values_list("pk", flat=True), 50):
        _free_seats(batch)
    for table, rows in reversed(belongings.rows_of_study(study).items()):
        if table not in (Study, Item, Lease):
            erase(rows)
    erase(study.items.filter(~Exists(Lease.objects.filter(item=OuterRef("pk")))))
    _empty(study)
    _erase_unless_shown_elsewhere(shown - {NOTHING})


def _free_seats(items: list[int]) -> None:
    Lease.objects.filter(item__in=items).update(
        seat=None, answered=True, skipped=False, adjudicating=False, comment=""
    )
    erase(
        Seat.objects.filter(pk__in=[item * MAX_SEATS + seat for item in items for seat in range(MAX_SEATS)])
    )


def _empty(study: Study) -> None:
    Stimulus.objects.bulk_create([Stimulus(NOTHING, b"")], ignore_conflicts=True)
    study.items.update(
        stimulus=NOTHING,
        reference=None,
        artifact_sha256="",
        expected=None,
        seats=0,
        settled=True,
        disputed=False,
    )
    Study.objects.filter(pk=study.pk).update(classes=[], locked=True)


def _shown_in(study: Study) -> set[str]:
    pairs = study.items.values_list("stimulus", "reference")
    return {sha256 for pair in pairs for sha256 in pair if sha256} | _examples_in(study.editions.all())


def _examples_in(editions: QuerySet[Edition]) -> set[str]:
    return {each["stimulus"] for examples in editions.values_list("examples", flat=True) for each in examples}


def _erase_unless_shown_elsewhere(hashes: set[str]) -> None:
    """The lock waits for whoever is adding an item with one of them, and holds off anyone else."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(f"LOCK TABLE {Stimulus._meta.db_table} IN SHARE ROW EXCLUSIVE MODE")
    as_item = Exists(Item.objects.filter(stimulus=OuterRef("pk")))
    as_original = Exists(Item.objects.filter(reference=OuterRef("pk")))
    for batch in batched(hashes - _examples_in(Edition.objects.all())):
        erase(Stimulus.objects.filter(~as_item, ~as_original, pk__in=batch))
