"""A JSON column that gives back what was written, on every database.

PostgreSQL's jsonb reorders keys, turns 1e+20 into a whole number and refuses the NUL character.
"""

import json
from typing import Any

from django.db import models
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models.fields.json import KeyTransform, KeyTransformFactory
from django.db.models.lookups import PostgresOperatorLookup


class Searchable(models.Func):
    """Such a column, in a form whose keys the database can look into."""

    template = "%(expressions)s"
    output_field = models.JSONField()

    def as_postgresql(self, compiler: Any, connection: BaseDatabaseWrapper, **_: Any) -> Any:
        template = r"replace(%(expressions)s, E'\\u0000', E'\\ufffd')::jsonb"
        return self.as_sql(compiler, connection, template=template)


class ExactJSONField(models.JSONField):
    def db_type(self, connection: BaseDatabaseWrapper) -> str:
        return "text"

    def get_db_prep_value(self, value: Any, connection: BaseDatabaseWrapper, prepared: bool = False) -> str:
        return json.dumps(value if prepared else self.get_prep_value(value), allow_nan=False)

    def get_transform(self, name: str) -> Any:
        found = super().get_transform(name)
        is_key = isinstance(found, KeyTransformFactory)
        return (lambda column: KeyTransform(name, Searchable(column))) if is_key else found

    def get_lookup(self, name: str) -> Any:
        found = super().get_lookup(name)
        return _searching(found) if found and issubclass(found, PostgresOperatorLookup) else found


def _searching(lookup: type) -> type:
    """The same lookup, made on the searchable form of its column."""

    class Searching(lookup):
        def __init__(self, column: Any, wanted: Any) -> None:
            super().__init__(Searchable(column), wanted)

    return Searching
