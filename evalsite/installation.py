"""Making an installation ready for use."""

from django.apps import apps
from django.conf import settings
from django.core.management import call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock
from kombu.exceptions import OperationalError as BrokerError

from evalsite.celery import wake_workers
from solver.errors import InputError


def prepare() -> None:
    """Create or upgrade the database and the broker's tables, one process at a time."""
    with FileLock(settings.HOME / "prepare.lock"):
        try:
            _migrate()
            wake_workers()
        except OperationalError as error:
            raise InputError(f"Cannot use the database ({str(error).strip()}). Check DATABASE_URL.") from None
        except BrokerError as error:
            raise InputError(f"Cannot reach the broker ({error}). Check CELERY_BROKER_URL.") from None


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
