"""Writing rows without building a query each time, as `lookups` reads them. No `save` is called."""

from collections.abc import Sequence
from functools import cache
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, models

from adjudication import statements
from adjudication.append_only import AppendOnly, AppendOnlyError

Row = TypeVar("Row", bound=models.Model)
Fields = Sequence[models.Field]


def insert(row: Row) -> Row:
    """The row gets its id."""
    _insert(row, "")
    return row


def insert_if_new(row: models.Model) -> bool:
    """False if a constraint says that it is there already."""
    return _insert(row, "ON CONFLICT DO NOTHING")


def put(rows: Sequence[models.Model]) -> None:
    """Insert rows of one model that bring their own keys, or replace those that have these keys."""
    if rows:
        sql, fields = _putting(_changeable(rows[0]))
        statements.execute(sql, [_values(row, fields) for row in rows])


def update(rows: Sequence[models.Model], *names: str) -> None:
    """Store these fields of rows of one model."""
    if rows:
        sql, fields = _updating(_changeable(rows[0]), names)
        statements.execute(sql, [_values(row, fields) for row in rows])


def assign(rows: Sequence[models.Model], name: str, value: Any) -> None:
    """Give a few rows of one model the same value, in one statement."""
    if rows:
        for row in rows:
            setattr(row, name, value)
        sql, fields = _updating(_changeable(rows[0]), (name,), len(rows))
        statements.execute(sql, [_values(rows[0], fields) + [row.pk for row in rows[1:]]])


def _changeable(row: models.Model) -> type[models.Model]:
    if isinstance(row, AppendOnly):
        raise AppendOnlyError(type(row))
    return type(row)


def _insert(row: models.Model, on_conflict: str) -> bool:
    sql, fields = _inserting(
        type(row), f'{on_conflict} RETURNING "{row._meta.pk.column}"', row.pk is not None
    )
    stored = statements.fetch(sql, _values(row, fields, adding=True))
    if stored:
        row.pk, row._state.adding, row._state.db = stored[0][0], False, DEFAULT_DB_ALIAS
    return bool(stored)


def _values(row: models.Model, fields: Fields, adding: bool = False) -> list[Any]:
    database = statements.database()
    return [field.get_db_prep_save(field.pre_save(row, adding), database) for field in fields]


@cache
def _inserting(model: type[models.Model], rest: str, with_key: bool) -> tuple[str, Fields]:
    fields = [field for field in model._meta.concrete_fields if with_key or not field.primary_key]
    columns, places = ", ".join(f'"{field.column}"' for field in fields), ", ".join(["%s"] * len(fields))
    return f"INSERT INTO {model._meta.db_table} ({columns}) VALUES ({places}) {rest}", fields


@cache
def _putting(model: type[models.Model]) -> tuple[str, Fields]:
    others = [field.column for field in model._meta.concrete_fields if not field.primary_key]
    changes = ", ".join(f'"{column}" = EXCLUDED."{column}"' for column in others)
    action = f"UPDATE SET {changes}" if others else "NOTHING"
    return _inserting(model, f'ON CONFLICT ("{model._meta.pk.column}") DO {action}', True)


@cache
def _updating(model: type[models.Model], names: tuple[str, ...], count: int = 1) -> tuple[str, Fields]:
    by_name, key = {field.name: field for field in model._meta.concrete_fields}, model._meta.pk
    fields = [by_name[name] for name in names]
    changes = ", ".join(f'"{field.column}" = %s' for field in fields)
    keys = ", ".join(["%s"] * count)
    return f'UPDATE {model._meta.db_table} SET {changes} WHERE "{key.column}" IN ({keys})', [*fields, key]
