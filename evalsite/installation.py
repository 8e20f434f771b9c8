"""Making an installation ready for use."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache

from django.apps import apps
from django.conf import settings
from django.core.management import call_command
from django.db import Error, OperationalError, connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from filelock import FileLock
from kombu.exceptions import OperationalError as BrokerError

from evalsite.artifacts import outages, reachability
from evalsite.celery import wake_workers
from solver.errors import InputError

MIGRATION_LOCK = int.from_bytes(b"cntrprf", "big")


def prepare() -> None:
    """Create or upgrade the database and the broker's tables, one process at a time."""
    reachability.require_reachable()
    with FileLock(settings.HOME / "prepare.lock"):
        try:
            with _alone_in_the_database():
                require_known_schema()
                _migrate()
            wake_workers()
        except OperationalError as error:
            raise outages.behind(error) or InputError(
                f"Cannot use the database ({str(error).strip()}). Check DATABASE_URL."
            ) from None
        except BrokerError as error:
            raise outages.behind(error) or InputError(
                f"Cannot reach the broker ({error}). Check CELERY_BROKER_URL."
            ) from None


def require_known_schema() -> None:
    """A release must not touch tables that a later one has changed."""
    if unknown := sorted(set(MigrationRecorder(connection).applied_migrations()) - _known_migrations()):
        raise InputError(
            f"A newer release of Counterproof has upgraded the database (migration {'.'.join(unknown[-1])}). "
            "Install that release here too, or restore a backup from before it."
        )


def stop_if_outdated() -> None:
    """For commands that run for days. An outage is for their own work to meet."""
    try:
        require_known_schema()
    except InputError as error:
        raise SystemExit(f"counterproof: {error}") from None
    except Error:
        connection.close()


@cache
def _known_migrations() -> set[tuple[str, str]]:
    shipped = MigrationLoader(None).disk_migrations
    return {*shipped, *(replaced for each in shipped.values() for replaced in each.replaces)}


@contextmanager
def _alone_in_the_database() -> Iterator[None]:
    """Other machines share a PostgreSQL database, and not the lock in this one's home."""
    if connection.vendor != "postgresql":
        yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK])
    try:
        yield
    finally:
        with suppress(Error), connection.cursor() as cursor:  # a lost connection has let go already
            cursor.execute("SELECT pg_advisory_unlock(%s)", [MIGRATION_LOCK])


def _migrate() -> None:
    executor = MigrationExecutor(connection)
    if not connection.introspection.table_names():
        _create_tables(executor)
    elif executor.migration_plan(executor.loader.graph.leaf_nodes()):
        call_command("migrate", verbosity=0, skip_checks=True)


def _create_tables(executor: MigrationExecutor) -> None:
    """An empty database has nothing to upgrade, and replaying the migrations would take ten times as long."""
    with connection.schema_editor() as editor:
        editor.create_model(executor.recorder.Migration)
        for model in apps.get_models():
            editor.create_model(model)
        for app, name in executor.loader.graph.nodes:
            executor.recorder.record_applied(app, name)
