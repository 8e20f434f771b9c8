"""Each kind of value in a form that belongs to no database, and back. Nothing is rounded or respelt."""

import base64
import math
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections, models
from django.db.models.functions import Cast

from solver.errors import InputError

Convert = Callable[[Any], Any]
MICROSECOND = timedelta(microseconds=1)
TEXTS = models.CharField, models.TextField
PLAIN = (*TEXTS, models.IntegerField, models.FloatField, models.BooleanField, models.JSONField)


def selected(field: models.Field) -> str | Cast:
    """JSON travels as the text that was stored."""
    return Cast(field.attname, models.TextField()) if isinstance(field, models.JSONField) else field.attname


def packer(field: models.Field) -> Convert | None:
    """From a value other than null to what JSON can hold. None if it can as it is."""
    field = _underlying(field)
    if isinstance(field, models.BinaryField):
        return lambda content: base64.b64encode(content).decode()
    if isinstance(field, models.DurationField):
        return lambda span: span // MICROSECOND
    return None if isinstance(field, PLAIN) else str


def unpacker(field: models.Field) -> Convert | None:
    """The way back, to what this database's driver takes."""
    database, field = connections[DEFAULT_DB_ALIAS], _underlying(field)
    if isinstance(field, models.BinaryField):
        return partial(base64.b64decode, validate=True)
    if isinstance(field, models.DurationField):
        return lambda count: field.get_db_prep_save(count * MICROSECOND, database)
    if isinstance(field, models.FloatField) and database.vendor == "sqlite":
        return partial(_number, field)
    if isinstance(field, TEXTS) and database.vendor == "postgresql":
        return partial(_text, field)
    return (
        None
        if isinstance(field, PLAIN)
        else lambda text: field.get_db_prep_save(field.to_python(text), database)
    )


def _underlying(field: models.Field) -> models.Field:
    return _underlying(field.target_field) if isinstance(field, models.ForeignKey) else field


def _number(field: models.Field, value: float) -> float:
    if math.isnan(value):
        raise InputError(f"{field} holds a NaN, which SQLite would lose. Restore into PostgreSQL.")
    return value


def _text(field: models.Field, value: str) -> str:
    if "\x00" in value:
        raise InputError(
            f"{field} holds a NUL character, which PostgreSQL cannot store, in {value[:60]!r}. "
            "Restore into SQLite, delete what holds it, and back up again."
        )
    return value
