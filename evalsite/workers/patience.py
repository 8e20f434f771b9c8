"""Waiting out a database or a store that is away. That is never the fault of the job that met it."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from django import db
from django.db import connection

from evalsite.artifacts import outages
from evalsite.campaigns.jobs.allowances import LEASE_SECONDS

FIRST_PAUSE, LONGEST_PAUSE = 0.25, 10.0
LONGEST_IDLE_TRANSACTION = max(10, 4 * LEASE_SECONDS)
LONGEST_LOCK_WAIT = 5

SESSION_UNUSABLE = ("25P03", "25006")
"""PostgreSQL ended a transaction that stood idle, or is a read-only standby. Neither is an OperationalError."""
STATEMENT_TOO_LARGE = "54"
"""A class of PostgreSQL's errors which is one, though no wait would mend it."""

logger = logging.getLogger(__name__)


def is_outage(error: BaseException) -> bool:
    return outages.behind(error) is not None or any(map(_is_database_outage, _causes(error)))


def persist(action: Callable[[], object], may_go_on: Callable[[], bool] = lambda: True) -> None:
    """Try again after each outage, less and less often. Any other error is raised."""
    pause = FIRST_PAUSE
    while True:
        started = time.monotonic()
        try:
            action()
            return
        except Exception as error:
            if not is_outage(error):
                raise
            drop_connection()
            if not may_go_on():
                raise
            logger.warning("Waiting out an outage: %s", outages.behind(error) or error)
        pause = FIRST_PAUSE if time.monotonic() - started > 6 * LONGEST_PAUSE else pause
        time.sleep(pause)
        pause = min(2 * pause, LONGEST_PAUSE)


def drop_connection() -> None:
    """The next query opens another."""
    if not connection.in_atomic_block:
        with suppress(db.Error):
            connection.close()


def limit_idle_transactions(seconds: float = LONGEST_IDLE_TRANSACTION, **_: Any) -> None:
    """Or a machine that vanished inside one would keep its campaign locked for hours."""
    _execute(f"SET idle_in_transaction_session_timeout = {1000 * seconds:.0f}")


@contextmanager
def without_long_locks() -> Iterator[None]:
    """Neither holding one nor waiting for one."""
    limit_idle_transactions()
    _execute(f"SET lock_timeout = {1000 * LONGEST_LOCK_WAIT}")
    yield
    _execute("RESET idle_in_transaction_session_timeout; RESET lock_timeout")


def _execute(statement: str) -> None:
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(statement)


def _is_database_outage(error: BaseException) -> bool:
    code = getattr(error.__cause__, "sqlstate", None) or ""
    if code.startswith(STATEMENT_TOO_LARGE) or "too many SQL variables" in str(error):
        return False
    return code in SESSION_UNUSABLE or isinstance(error, db.OperationalError | db.InterfaceError)


def _causes(error: BaseException | None) -> list[BaseException]:
    chain: list[BaseException] = []
    while error is not None and error not in chain:
        chain.append(error)
        error = error.__cause__ or error.__context__
    return chain
