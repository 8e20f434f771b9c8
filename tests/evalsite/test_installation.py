import re

from tests.support.processes import Installation


def schema_of(installation):
    """Each table's and index's clauses. Migrations leave the same ones in another order."""
    rows = installation.query("SELECT name, sql FROM sqlite_master WHERE sql IS NOT NULL")
    return {name: sorted(re.split(r", | \(|\)", sql)) for name, sql in rows}


def test_a_new_database_is_the_one_that_the_migrations_make(installation, tmp_path):
    migrated = Installation(tmp_path / "migrated")
    assert migrated.call("migrate").returncode == 0
    assert installation.call("signin").returncode == 0

    applied = "SELECT app, name FROM django_migrations"
    assert schema_of(installation) == schema_of(migrated)
    assert sorted(installation.query(applied)) == sorted(migrated.query(applied)) != []
