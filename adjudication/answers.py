"""Turning a reader's answer into a judgment."""

from django.db import transaction
from django.utils import timezone

from adjudication import blinding, consensus, leases
from adjudication.choices import Choice, to_columns
from adjudication.models import Item, Judgment, Lease


@transaction.atomic
def record_answer(lease: Lease, answer: Choice) -> Judgment | None:
    """Store a class index, UNUSABLE, or None for "cannot tell", and settle the item if this was its last read.

    A lease is answered once: a repeat returns the first judgment. A late answer counts while the item has
    room; if other readers have filled it, nothing is stored and the result is None.
    """
    leases.lock_reader(lease.reader)
    item = leases.lock_item(lease.item_id)
    if isinstance(answer, int) and not 0 <= answer < len(item.study.classes):
        raise ValueError(f"There is no class {answer} in this study.")
    if earlier := item.judgments.filter(reader=lease.reader).first():
        return earlier
    seat = leases.claim_seat(item, lease.reader)
    if seat is None:
        return None
    item.leases.filter(pk=lease.pk).update(seat=seat, answered=True)
    judgment = _create_judgment(item, lease, answer)
    consensus.review(item)
    return judgment


def _create_judgment(item: Item, lease: Lease, answer: Choice) -> Judgment:
    return item.judgments.create(
        reader=lease.reader,
        **to_columns(answer),
        blind=blinding.is_blind(lease.reader, item),
        artifact_sha256=item.artifact_sha256,
        stimulus_sha256=item.stimulus_id,
        classes_sha256=item.study.classes_sha256,
        mode=item.study.mode,
        edition=item.study.edition,
        instructions_sha256=item.study.edition.sha256,
        time_taken=timezone.now() - lease.served,
    )
