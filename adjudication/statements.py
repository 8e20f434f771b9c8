"""Running the statements that recur for every answer. PostgreSQL plans each once for a connection.

They pass through Django's own cursor wrappers, so errors, transactions and query logs behave as for any other.
"""

import selectors
import time
from collections.abc import Mapping, Sequence
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.utils import CursorWrapper

MOST_PARAMETERS = 50
"""A statement with more is about some batch, and is unlikely to come again."""
MOST_PREPARED = 200
PLAN_SECONDS = 20
"""A plan that was made for a small table may scan it, and PostgreSQL keeps it until the table is next analysed."""
PLANNING = "DISCARD PLANS; SET plan_cache_mode = force_generic_plan; SET jit = off"
"""A plan for particular values would take a study that is newer than the statistics to be empty."""
TRUSTED_SECONDS = 1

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
    return _run(sql, [parameters])


def execute(sql: str, rows: Sequence[Sequence[Any]]) -> None:
    """Once for each row of parameters."""
    if rows:
        _run(sql, rows, has_result=False)


def _run(sql: str, rows: Sequence[Parameters], has_result: bool = True) -> list[tuple[Any, ...]]:
    wrapper: Any = database()
    with wrapper.wrap_database_errors:
        if wrapper.vendor != "postgresql" or len(rows[0]) > MOST_PARAMETERS:
            with wrapper.cursor() as cursor:
                return _send(cursor, sql, rows, has_result)
        kept = _kept_for(wrapper)
        cursor = wrapper._prepare_cursor(kept.cursor(sql))
        kept.driver.prepare_threshold = 0
        try:
            return _send(cursor, sql, rows, has_result)
        finally:
            # Otherwise the driver would keep the text of the ORM's statements, to count them.
            kept.driver.prepare_threshold = None


def _send(cursor: CursorWrapper, sql: str, rows: Sequence[Any], has_result: bool) -> list[tuple[Any, ...]]:
    if len(rows) == 1:
        cursor.execute(sql, rows[0])
    else:
        cursor.executemany(sql, rows)
    return list(cursor.cursor.fetchall()) if has_result else []


class _Kept:
    """One connection's cursors that bind on the server, as the ORM's do not. Each knows its statement's types."""

    def __init__(self, driver: Any, library: Any) -> None:
        self.driver, self.library = driver, library
        self.planned = self.used = float("-inf")
        self.cursors: dict[str, Any] = {}
        driver.prepared_max = MOST_PREPARED

    def cursor(self, sql: str) -> Any:
        self.used = time.monotonic()
        if self.used - self.planned > PLAN_SECONDS:
            self.driver.execute(PLANNING)
            self.cursors, self.planned = {}, self.used
        if sql not in self.cursors:
            self.cursors[sql] = self._new_cursor()
        return self.cursors[sql]

    def is_plainly_alive(self) -> bool:
        """It was in use a moment ago, and the server has not spoken since, as it does when it ends a connection."""
        if self.driver.closed or time.monotonic() - self.used > TRUSTED_SECONDS:
            return False
        with selectors.DefaultSelector() as watch:
            watch.register(self.driver, selectors.EVENT_READ)
            return not watch.select(0)

    def _new_cursor(self) -> Any:
        """Django's reader of times is written in Python. The driver's own gives the same, since all are in UTC."""
        cursor, defaults = self.library.Cursor(self.driver), self.library.adapters
        kind = defaults.types["timestamptz"].oid
        cursor.adapters.register_loader(kind, defaults.get_loader(kind, self.library.pq.Format.TEXT))
        return cursor


def _kept_for(wrapper: Any) -> _Kept:
    kept: _Kept | None = getattr(wrapper, "kept", None)
    if not wrapper.health_check_done:
        wrapper.health_check_done = bool(kept and kept.is_plainly_alive())
        wrapper.close_if_health_check_failed()
    if kept is None or kept.driver is not wrapper.connection:
        wrapper.ensure_connection()
        kept = wrapper.kept = _Kept(wrapper.connection, wrapper.Database)
    return kept
