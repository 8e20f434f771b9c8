"""Uploads that a worker reads. They are leased and fenced as jobs are, and go ahead of all of them."""

import logging
from collections.abc import Callable
from contextlib import suppress

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.db.models.functions import Now
from django.utils import timezone

from evalsite import celery
from evalsite.artifacts import outages, scratch, transit
from evalsite.campaigns.inputs import deliveries, intake
from evalsite.campaigns.inputs.deliveries import Delivery, Receipt
from evalsite.campaigns.jobs import leases
from evalsite.campaigns.models import UNFINISHED, Campaign, JobStatus, Upload

STOPPED = "You stopped the reading of this file. Choose it again, or another."
NO_ROOM = (
    "The server ran out of disk space while it read these files. "
    "Ask whoever runs this installation to free some, and then continue."
)

logger = logging.getLogger(__name__)


def queue(delivery: Delivery, form: list[tuple[str, str]], draft: Campaign | None, user: User) -> Upload:
    _clear_scratch()  # this machine may run no sweeper
    upload = Upload.objects.create(
        user=user,
        draft=draft,
        form=form,
        delivery=deliveries.send(delivery).model_dump(mode="json"),
        place=deliveries.MODEL if delivery.files(deliveries.MODEL) else deliveries.INPUTS,
    )
    transaction.on_commit(celery.wake_workers, robust=True)
    return upload


def delivery_of(upload: Upload) -> Delivery:
    return Delivery.model_validate(upload.delivery)


def waiting() -> QuerySet[Upload]:
    return Upload.objects.filter(status=JobStatus.QUEUED).order_by("pk")


def claim(worker: str) -> Upload | None:
    while upload := waiting().first():
        if leases.take(upload, worker):
            return upload
    return None


def run(upload: Upload) -> None:
    held = leases.held(upload)
    with leases.heartbeat(upload):
        receipt = _read(upload, lambda place: held.update(place=place))
    _conclude(held, upload, JobStatus.DONE, receipt)


def _read(upload: Upload, announce: Callable[[str], object]) -> Receipt:
    """A job waits for room. An upload may be what fills the disk, so trying again could hold up every job."""
    try:
        with outages.recognised():
            return intake.take_in_sent(delivery_of(upload), upload.user, announce)
    except outages.StorageUnavailable as outage:
        if not outage.is_full:
            raise
        logger.error("%s", outage)
        return deliveries.put_off(delivery_of(upload), NO_ROOM)


def fail(upload: Upload, reason: str) -> None:
    advice = "Check that the file opens on your own machine, or upload a smaller part of it."
    receipt = deliveries.given_up(delivery_of(upload), upload.place, f"{reason} {advice}")
    _conclude(leases.held(upload), upload, JobStatus.FAILED, receipt)


def stop(upload: Upload) -> None:
    unfinished = Upload.objects.filter(pk=upload.pk, status__in=UNFINISHED)
    _conclude(
        unfinished,
        upload,
        JobStatus.CANCELLED,
        deliveries.given_up(delivery_of(upload), upload.place, STOPPED),
    )


def forget_old() -> None:
    old = Upload.objects.filter(created__lt=Now() - scratch.KEPT).exclude(status__in=UNFINISHED)
    if old.exists():
        old.delete()
        with suppress(outages.StorageUnavailable):
            transit.discard_stale(timezone.now() - scratch.KEPT, _folders_in_use())
    _clear_scratch()


def _clear_scratch() -> None:
    scratch.remove_stale(_folders_in_use())


def _folders_in_use() -> set[str]:
    return {delivery_of(upload).folder for upload in Upload.objects.filter(status__in=UNFINISHED)}


def _conclude(row: QuerySet[Upload], upload: Upload, status: JobStatus, receipt: Receipt) -> None:
    if row.update(status=status, receipt=receipt.model_dump(mode="json")):
        deliveries.clear_up(delivery_of(upload), receipt)
        deliveries.unsend(delivery_of(upload))
