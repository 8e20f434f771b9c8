"""Reading the database as it was at one moment, while others go on writing."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from django.db import connection, transaction


@contextmanager
def snapshot() -> Iterator[None]:
    """Inside a transaction it is that transaction. Nothing may be written in it."""
    with ExitStack() as stack:
        if not connection.in_atomic_block:
            (_begin_on_sqlite if connection.vendor == "sqlite" else _begin_on_postgresql)(stack)
        yield


def _begin_on_sqlite(stack: ExitStack) -> None:
    """Our transactions take the write lock as they begin. A deferred one that only reads never does."""
    connection.ensure_connection()
    sqlite: Any = connection
    usual, sqlite.transaction_mode = sqlite.transaction_mode, "DEFERRED"
    try:
        stack.enter_context(transaction.atomic())
    finally:
        sqlite.transaction_mode = usual
    stack.callback(_execute, "PRAGMA query_only = OFF")
    _execute("PRAGMA query_only = ON")


def _begin_on_postgresql(stack: ExitStack) -> None:
    stack.enter_context(transaction.atomic())
    _execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")


def _execute(statement: str) -> None:
    connection.connection.execute(statement)
