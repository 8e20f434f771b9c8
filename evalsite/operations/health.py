"""Whether the database, the broker and the storage can be used from this process."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass
from threading import Lock

from django.conf import settings

from evalsite import celery, installation
from evalsite.artifacts import reachability

KEPT_SECONDS = 2
BROKER_PATIENCE = {"socket_connect_timeout": 3, "socket_timeout": 3}

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Part:
    name: str
    trouble: str
    """Empty if it works. It may name hosts and folders, so it is for operators alone."""


def check() -> list[Part]:
    probes = {"database": installation.require_known_schema, "broker": _broker, "storage": reachability.probe}
    return [Part(name, _trouble_of(probe)) for name, probe in probes.items()]


class Recent:
    """Anyone may ask, so answers are shared, and a slow check holds up one thread rather than all."""

    def __init__(self) -> None:
        self.lock, self.expires = Lock(), 0.0
        self.parts: list[Part] = []

    def __call__(self) -> list[Part]:
        if self.lock.acquire(blocking=not self.parts):
            try:
                if time.monotonic() >= self.expires:
                    self._renew()
            finally:
                self.lock.release()
        return self.parts

    def _renew(self) -> None:
        parts = check()
        for part in parts:
            if part.trouble and part not in self.parts:
                logger.warning("The %s cannot be used: %s", part.name, part.trouble)
        self.parts, self.expires = parts, time.monotonic() + KEPT_SECONDS


recent = Recent()


def _trouble_of(probe: Callable[[], None]) -> str:
    try:
        probe()
    except Exception as error:  # each client library has its own, and any of them means "down"
        return " ".join(str(error).split()) or type(error).__name__
    return ""


def _broker() -> None:
    is_file = settings.CELERY_BROKER_URL.startswith(celery.SQLITE_PREFIX)
    with celery.app.connection_for_write(transport_options={} if is_file else BROKER_PATIENCE) as broker:
        broker.ensure_connection(max_retries=0)
