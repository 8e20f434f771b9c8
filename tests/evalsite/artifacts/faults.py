"""Damage, and disks that are full, by means that need no privileges."""

import hashlib
import resource
from contextlib import contextmanager

from django.core.files.base import ContentFile
from django.db import connection

from evalsite.artifacts import store


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def overwrite(name, content):
    """Behind the store's back."""
    store.storage.save(f"{name[:2]}/{name}", ContentFile(content))


@contextmanager
def files_limited_to(size):
    """The system refuses any write past this point of any file. Python ignores the signal that comes with that."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def cramped(function, size):
    """The same function, during which no file can grow past this size."""
    return files_limited_to(size)(function)


@contextmanager
def full_at(table):
    """Adding a row to this table fails as on a full disk: SQLite runs out of pages, and PostgreSQL gives its code."""
    if connection.vendor == "sqlite":
        start = [
            "CREATE TABLE ballast (content)",
            f"CREATE TRIGGER filling BEFORE INSERT ON {table} BEGIN INSERT INTO ballast VALUES (zeroblob(1e8)); END",
            "PRAGMA max_page_count = 2000",
        ]
        end = ["PRAGMA max_page_count = 1073741823", "DROP TRIGGER filling", "DROP TABLE ballast"]
    else:
        start = [
            "CREATE FUNCTION fill() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE disk_full; END $$",
            f"CREATE TRIGGER filling BEFORE INSERT ON {table} EXECUTE FUNCTION fill()",
        ]
        end = ["DROP FUNCTION fill CASCADE"]
    _execute(start)
    try:
        yield
    finally:
        _execute(end)


def _execute(statements):
    with connection.cursor() as cursor:
        for statement in statements:
            cursor.execute(statement)
