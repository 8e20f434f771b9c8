"""Exchanging an empty installation's tables for others, in one transaction."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import cast

from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import Max

from evalsite.keeping.schema import Schema, Table
from solver.errors import InputError

DJANGOS_OWN = {"auth.permission", "contenttypes.contenttype"}
USERS = "auth.user"
RECORD = cast(Table, MigrationRecorder.Migration)
ELSEWHERE = "Point COUNTERPROOF_HOME, and DATABASE_URL if you use it, at a new one."


@contextmanager
def all_or_nothing() -> Iterator[None]:
    """SQLite changes tables only while its foreign keys are off. Each schema editor checks them as it ends."""
    with connection.constraint_checks_disabled(), transaction.atomic():
        if connection.vendor == "postgresql":
            _execute(["SET LOCAL idle_in_transaction_session_timeout = 0", "SET LOCAL statement_timeout = 0"])
        yield


def require_empty() -> str | None:
    """A server that has merely started has made one administrator, who owns nothing. Returns that one's name."""
    tables = {label: table for label, table in _present_schema().lasting.items() if _exists(table)}
    users = tables.pop(USERS, None)
    people = list(users._base_manager.values_list("username", "is_superuser")[:2]) if users else []
    held = [
        table for label, table in tables.items() if label not in DJANGOS_OWN and table._base_manager.exists()
    ]
    if users and (len(people) > 1 or (people and not people[0][1])):
        held.insert(0, users)
    if held:
        names = sorted(
            {str(table._meta.verbose_name_plural) for table in held}, key=lambda name: name != "campaigns"
        )
        raise InputError(
            f"This installation is in use (it has {names[0]}), and a restore goes only into an empty one. {ELSEWHERE}"
        )
    return people[0][0] if people else None


def drop_tables() -> str | None:
    """Like `require_empty`, but nobody can add a row between the look and the drop."""
    tables = list(filter(_exists, [*_present_schema().tables, RECORD]))
    if tables and connection.vendor == "postgresql":
        _execute(
            [f"LOCK TABLE {', '.join(connection.ops.quote_name(each._meta.db_table) for each in tables)}"]
        )
    replaced = require_empty()
    with connection.schema_editor() as editor:
        for table in tables:
            editor.delete_model(table)
    return replaced


@contextmanager
def new_tables(schema: Schema) -> Iterator[None]:
    """Fill them inside. Indexes and foreign keys come afterwards, which is quicker and checks every row."""
    recorder = MigrationRecorder(connection)
    with connection.schema_editor() as editor:
        for table in [RECORD, *schema.tables]:
            editor.create_model(table)
        recorder.migration_qs.bulk_create(
            recorder.Migration(app=app, name=name) for app, name in sorted(schema.migrations)
        )
        yield
    _execute(connection.ops.sequence_reset_sql(no_style(), list(schema.lasting.values())))


def upgrade() -> None:
    """A migration at a time, since PostgreSQL alters no table whose deferred checks are still to run."""
    executor = MigrationExecutor(connection, lambda *_: connection.check_constraints([]))
    if executor.migration_plan(latest := executor.loader.graph.leaf_nodes()):
        executor.migrate(latest)
    if connection.vendor == "postgresql":
        _execute(["ANALYZE"])


def number_after(table: Table, last: int) -> None:
    """New rows get keys above this one, and above those that the table has."""
    name = table._meta.db_table
    last = max(last, table._base_manager.aggregate(last=Max("pk"))["last"] or 0)
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute("SELECT setval(pg_get_serial_sequence(%s, 'id'), %s)", [name, last])
        else:
            cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [name])
            cursor.execute("INSERT INTO sqlite_sequence VALUES (%s, %s)", [name, last])


def _present_schema() -> Schema:
    schema = Schema.of_database()
    if schema.unknown:
        raise InputError(f"Another release has made this database ({schema.unknown[0]}). {ELSEWHERE}")
    return schema


def _exists(table: Table) -> bool:
    return table._meta.db_table in connection.introspection.table_names()


def _execute(statements: list[str]) -> None:
    with connection.cursor() as cursor:
        for statement in statements:
            cursor.execute(statement)
