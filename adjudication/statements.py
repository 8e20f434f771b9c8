"""Running the statements that recur for every answer. PostgreSQL plans each once for a connection.

They pass through Django's own cursor wrappers, so errors, transactions and query logs behave as for any other.
"""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.utils import CursorWrapper

MOST_PARAMETERS = 50
"""A statement with more is about some batch, and is unlikely to come again."""
MOST_PREPARED = 200
PLAN_SECONDS = 10
"""A plan that was made for a small table may scan it, and PostgreSQL keeps it until the table is next analysed."""

Parameters = Sequence[Any] | Mapping[str, Any]


class Columns:
    """Turns the driver's values into Python's, as the ORM would for these expressions."""

    def __init__(self, expressions: Sequence[Any]) -> None:
        wrapper = database()
        self.converters = [
            (place, expression, convert)
            for place, expression in enumerate(expressions)
            for convert in wrapper.ops.get_db_converters(expression) + expression.get_db_converters(wrapper)
        ]

    def convert(self, rows: list[tuple[Any, ...]]) -> list[list[Any]]:
        converted = list(map(list, rows))
        wrapper = database() if rows and self.converters else None
        for values in converted:
            for place, expression, convert in self.converters:
                values[place] = convert(values[place], expression, wrapper)
        return converted


def database() -> BaseDatabaseWrapper:
    """This thread's. `django.db.connection` would look it up again for every attribute."""
    return connections[DEFAULT_DB_ALIAS]


def fetch(sql: str, parameters: Parameters) -> list[tuple[Any, ...]]:
    """Values come as the driver gives them."""
    with _cursor(sql, len(parameters)) as cursor:
        cursor.execute(sql, parameters)
        return list(cursor.cursor.fetchall())


def execute(sql: str, rows: Sequence[Sequence[Any]]) -> None:
    """Once for each row of parameters."""
    if not rows:
        return
    with _cursor(sql, len(rows[0])) as cursor:
        if len(rows) == 1:
            cursor.execute(sql, rows[0])
        else:
            cursor.executemany(sql, rows)


@contextmanager
def _cursor(sql: str, parameters: int) -> Iterator[CursorWrapper]:
    wrapper: Any = database()
    if wrapper.vendor != "postgresql" or parameters > MOST_PARAMETERS:
        with wrapper.cursor() as cursor, wrapper.wrap_database_errors:
            yield cursor
        return
    wrapper.close_if_health_check_failed()
    wrapper.ensure_connection()
    driver = wrapper.connection
    driver.prepare_threshold = 0
    try:
        with wrapper.wrap_database_errors:
            yield wrapper._prepare_cursor(_kept_for(wrapper).cursor(sql))
    finally:
        driver.prepare_threshold = (
            None  # or the driver would keep the text of the ORM's statements, to count them
        )


class _Kept:
    """One connection's cursors that bind on the server, as the ORM's do not. Each knows its statement's types."""

    def __init__(self, driver: Any, kind: type) -> None:
        self.driver, self.kind, self.planned = driver, kind, time.monotonic()
        self.cursors: dict[str, Any] = {}
        driver.prepared_max = MOST_PREPARED

    def cursor(self, sql: str) -> Any:
        if time.monotonic() - self.planned > PLAN_SECONDS:
            self.driver.execute("DISCARD PLANS")
            self.cursors, self.planned = {}, time.monotonic()
        if sql not in self.cursors:
            self.cursors[sql] = self.kind(self.driver)
        return self.cursors[sql]


def _kept_for(wrapper: Any) -> _Kept:
    kept: _Kept | None = getattr(wrapper, "kept", None)
    if kept is None or kept.driver is not wrapper.connection:
        kept = wrapper.kept = _Kept(wrapper.connection, wrapper.Database.Cursor)
    return kept
