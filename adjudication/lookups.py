"""Finding rows by their columns, on the path from a reader's answer to their next item.

The ORM takes several times longer to build such a query than to run it, and that path makes dozens.
"""

from collections.abc import Iterator
from operator import attrgetter
from typing import Any, TypeVar

from django.db import connection, models

Row = TypeVar("Row", bound=models.Model)


def rows(model: type[Row], **wanted: bool | int | str | list[int] | list[str]) -> list[Row]:
    """Oldest first. Each name is a column's, and a list stands for any of its values."""
    return [] if [] in wanted.values() else sorted(_select(model, wanted), key=attrgetter("pk"))


def row(model: type[Row], **wanted: bool | int | str) -> Row | None:
    return next(iter(rows(model, **wanted)), None)


def the(model: type[Row], **wanted: bool | int | str) -> Row:
    """For a row that must be there."""
    (found,) = rows(model, **wanted)
    return found


def locked(model: type[Row], **wanted: int) -> Row | None:
    """Holds the row until the transaction ends. On SQLite, a transaction excludes all other writers anyway."""
    clause = " FOR NO KEY UPDATE" if connection.features.has_select_for_no_key_update else ""
    return next(iter(_select(model, wanted, clause)), None)


def _select(model: type[Row], wanted: dict[str, Any], clause: str = "") -> list[Row]:
    where = " AND ".join(_condition(column, value) for column, value in wanted.items())
    query = f"SELECT * FROM {model._meta.db_table} WHERE {where}{clause}"
    return list(model._default_manager.raw(query, list(_parameters(wanted))))


def _condition(column: str, value: object) -> str:
    """Truth values are spelt out as a partial index has them, or SQLite would not use it."""
    name = connection.ops.quote_name(column)
    if isinstance(value, bool):
        return name if value else f"NOT {name}"
    return f"{name} IN ({', '.join(['%s'] * len(value))})" if isinstance(value, list) else f"{name} = %s"


def _parameters(wanted: dict[str, Any]) -> Iterator[object]:
    for value in wanted.values():
        if not isinstance(value, bool):
            yield from value if isinstance(value, list) else [value]
