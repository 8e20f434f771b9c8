"""Repairs what lost pools and lost messages leave behind. Any number of sweepers may run at once."""

import logging
import time
from collections.abc import Callable
from typing import Any

from django.db.models import Q, QuerySet
from django.db.models.functions import Now

from evalsite import celery
from evalsite.campaigns.jobs import leases, presence, scheduling, uploading
from evalsite.campaigns.jobs.allowances import LEASE_SECONDS
from evalsite.campaigns.models import Job, JobStatus, Upload
from evalsite.keeping import purging
from evalsite.workers import identity, losses

LONGEST_GAP = max(4.0, LEASE_SECONDS / 2)

logger = logging.getLogger(__name__)


class Contact:
    """A sweeper's touch with the database. While it had none, workers may have had none to renew their leases."""

    def __init__(self, clock: Callable[[], float] = time.time) -> None:
        """The wall clock runs on while a laptop sleeps."""
        self.clock = clock
        self.since: float | None = None
        self.last = 0.0
        self.is_recovering = False
        """From an outage until the leases that ran out in it have been requeued."""

    @property
    def was_made(self) -> bool:
        return self.last > 0

    @property
    def is_steady(self) -> bool:
        """Whether every live worker has had a whole lease in which to renew."""
        return self.since is not None and self.last - self.since >= LEASE_SECONDS

    def note(self) -> None:
        now = self.clock()
        if self.was_made and abs(now - self.last) > LONGEST_GAP:
            self.lose()
        self.since, self.last = self.since or now, now

    def lose(self) -> None:
        self.since, self.is_recovering = None, True


def reclaim(contact: Contact | None = None) -> None:
    """With no `contact`, the database is taken to have been there all along."""
    for kind in (Job, Upload):
        leased = kind.objects.filter(status=JobStatus.LEASED)
        dead = list(filter(identity.is_known_dead, leased.values_list("worker", flat=True)))
        _take_back(leased, Q(worker__in=dead), counts=True)
        if contact is None or contact.is_steady:
            _take_back(leased, Q(expires__lt=Now()), counts=not (contact and contact.is_recovering))
    if contact and contact.is_steady:
        contact.is_recovering = False


def wake() -> None:
    if scheduling.has_waiting(scheduling.Scope()):
        celery.wake_workers()


def tidy() -> None:
    presence.forget_silent()
    uploading.forget_old()
    purging.purge_in_background()
    celery.prune_delivered()


def _take_back(leased: QuerySet[Any], abandoned: Q, counts: bool) -> None:
    """The write asks again whether it is abandoned, since the lease may have been renewed after the read."""
    for work in leased.filter(abandoned):
        with losses.contained(work):
            if counts:
                losses.charge(work, losses.VANISHED, abandoned)
            elif leases.held(work).filter(abandoned).update(status=JobStatus.QUEUED):
                logger.info("Requeued after an outage", extra=leases.facts(work))
