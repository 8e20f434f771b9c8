"""Finding rows by their columns, on the path from a reader's answer to their next item.

The ORM takes several times longer to build such a query than to run it, and that path makes dozens.
"""

from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from operator import attrgetter
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, models
from django.db.models.base import ModelState

from adjudication import statements

Row = TypeVar("Row", bound=models.Model)
Shape = tuple[tuple[str, str | int | None], ...]
"""For each column: "" or "NOT " for a truth value, the length of a list, or None for one value."""

LOCKING = " FOR NO KEY UPDATE"


def rows(model: type[Row], **wanted: bool | int | str | list[int] | list[str]) -> list[Row]:
    """Oldest first. Each name is a column's, and a list stands for any of its values."""
    return [] if [] in wanted.values() else sorted(_select(model, wanted), key=attrgetter("pk"))


def row(model: type[Row], **wanted: bool | int | str) -> Row | None:
    return next(iter(rows(model, **wanted)), None)


def the(model: type[Row], **wanted: bool | int | str) -> Row:
    """For a row that must be there."""
    (found,) = rows(model, **wanted)
    return found


def lock(model: type[models.Model], column: str, value: int) -> None:
    """Holds the row until the transaction ends. On SQLite, a transaction excludes all other writers anyway."""
    if statements.database().features.has_select_for_no_key_update:
        statements.fetch(f'SELECT 1 FROM {model._meta.db_table} WHERE "{column}" = %s{LOCKING}', [value])


def select(model: type[Row], rest: str, parameters: statements.Parameters) -> list[Row]:
    """`rest` is the SQL that follows the table's name. It joins no other table."""
    names, columns = _columns(model)
    found = columns.convert(statements.fetch(_selecting(model, rest), parameters))
    return [_instance(model, zip(names, values, strict=True)) for values in found]


def joined(model: type[Row], relation: str, where: str, parameters: statements.Parameters) -> list[Row]:
    """Oldest first, each with the row that its `relation` points at. `where` calls the two `own` and `other`."""
    sql, other, columns = _joining(model, relation)
    own_names, other_names, made = _columns(model)[0], _columns(other)[0], []
    for values in columns.convert(statements.fetch(f"{sql} WHERE {where}", parameters)):
        made.append(_instance(model, zip(own_names, values, strict=False)))
        related = _instance(other, zip(other_names, values[len(own_names) :], strict=True))
        made[-1]._state.fields_cache[relation] = related
    return sorted(made, key=attrgetter("pk"))


@cache
def _joining(model: type[models.Model], relation: str) -> tuple[str, type[models.Model], statements.Columns]:
    key: Any = model._meta.get_field(relation)
    own, other = model._meta, key.related_model._meta
    names = [f'own."{each.column}"' for each in own.concrete_fields]
    names += [f'other."{each.column}"' for each in other.concrete_fields]
    tables = (
        f'{own.db_table} own JOIN {other.db_table} other ON other."{other.pk.column}" = own."{key.column}"'
    )
    columns = statements.Columns([each.cached_col for each in (*own.concrete_fields, *other.concrete_fields)])
    return f"SELECT {', '.join(names)} FROM {tables}", key.related_model, columns


def _select(model: type[Row], wanted: dict[str, Any]) -> list[Row]:
    shape = tuple((column, _shape_of(value)) for column, value in wanted.items())
    return select(model, _where(shape), list(_flat(wanted.values())))


def _shape_of(value: object) -> str | int | None:
    if isinstance(value, bool):
        return "" if value else "NOT "
    return len(value) if isinstance(value, list) else None


@lru_cache(maxsize=statements.MOST_PREPARED)
def _where(shape: Shape) -> str:
    return f"WHERE {' AND '.join(_condition(*each) for each in shape)}"


def _condition(column: str, shape: str | int | None) -> str:
    """Truth values are spelt out as a partial index has them, or SQLite would not use it."""
    if isinstance(shape, str):
        return f'{shape}"{column}"'
    return f'"{column}" = %s' if shape is None else f'"{column}" IN ({", ".join(["%s"] * shape)})'


def _flat(values: Iterable[Any]) -> Iterator[Any]:
    for value in values:
        if not isinstance(value, bool):
            yield from value if isinstance(value, list) else [value]


@lru_cache(maxsize=statements.MOST_PREPARED)
def _selecting(model: type[models.Model], rest: str) -> str:
    columns = ", ".join(f'"{field.column}"' for field in model._meta.concrete_fields)
    return f"SELECT {columns} FROM {model._meta.db_table} {rest}"


@cache
def _columns(model: type[models.Model]) -> tuple[list[str], statements.Columns]:
    fields = model._meta.concrete_fields
    return [field.attname for field in fields], statements.Columns([field.cached_col for field in fields])


def _instance(model: type[Row], values: Iterable[tuple[str, Any]]) -> Row:
    """As unpickling makes one. `Model.__init__` would take longer than the query did."""
    made, state = model.__new__(model), ModelState()
    state.adding, state.db = False, DEFAULT_DB_ALIAS
    vars(made).update(values, _state=state)
    return made
