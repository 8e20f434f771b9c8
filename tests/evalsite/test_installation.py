import re

from tests.support.processes import Installation

# Django's migrations widen the ids of its three tables of groups and permissions, which stay empty here.
COLUMNS = """
    SELECT table_name, column_name, data_type, character_maximum_length, is_nullable, is_identity
    FROM information_schema.columns WHERE table_schema = 'public'
    AND NOT (column_name = 'id' AND table_name ~ '^auth_.+_(groups|permissions)$')
"""
CONSTRAINTS = (
    "SELECT conrelid::regclass::text, pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid != 0"
)
INDEXES = "SELECT regexp_replace(indexdef, 'INDEX \\S+', 'INDEX') FROM pg_indexes WHERE schemaname = 'public'"


def schema_of(installation):
    """Each table's and index's clauses. Migrations leave the same ones in another order, and under other names."""
    if installation.postgres:
        return {row for statement in (COLUMNS, CONSTRAINTS, INDEXES) for row in installation.query(statement)}
    rows = installation.query("SELECT name, sql FROM sqlite_master WHERE sql IS NOT NULL")
    return {name: sorted(re.split(r", | \(|\)", sql)) for name, sql in rows}


def test_a_new_database_is_the_one_that_the_migrations_make(each_installation, tmp_path):
    installation = each_installation
    migrated = Installation(tmp_path / "migrated", installation.postgres, installation.redis)
    assert migrated.call("migrate").returncode == 0
    assert installation.call("signin").returncode == 0

    applied = "SELECT app, name FROM django_migrations"
    assert schema_of(installation) == schema_of(migrated)
    assert sorted(installation.query(applied)) == sorted(migrated.query(applied)) != []
