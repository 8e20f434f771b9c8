"""A scratch installation on PostgreSQL and Redis, for the benchmarks that need real servers."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import django
import psutil
from django.db import connection

from evalsite import cli
from tests.support import servers

COMMAND = str(Path(sys.executable).with_name("counterproof"))


@contextmanager
def installation() -> Iterator[None]:
    """Sets Django up. It starts whichever server DATABASE_URL or CELERY_BROKER_URL does not name."""
    with ExitStack() as stack:
        if not os.environ.get("DATABASE_URL"):
            os.environ["DATABASE_URL"] = stack.enter_context(servers.Postgres(durable=True)).new_database()
        if not os.environ.get("CELERY_BROKER_URL"):
            os.environ["CELERY_BROKER_URL"] = stack.enter_context(servers.Redis()).new_database()
        home = stack.enter_context(tempfile.TemporaryDirectory())
        os.environ |= {"COUNTERPROOF_HOME": home, "DJANGO_SETTINGS_MODULE": "evalsite.settings"}
        os.environ |= cli.ONE_THREAD | {"COUNTERPROOF_STORAGE_URL": "", "COUNTERPROOF_URL": ""}
        cli.collect_less_often()
        django.setup()
        stack.callback(connection.close)
        _prepare()
        yield


def _prepare() -> None:
    from evalsite import installation  # it imports models, which exist only now

    if connection.vendor != "postgresql" or connection.introspection.table_names():
        raise SystemExit(
            "DATABASE_URL must name an empty PostgreSQL database: this fills it with scripted work."
        )
    installation.prepare()
    settings = [
        f"{name} {_one(f'SHOW {name}')}" for name in ("server_version", "fsync", "synchronous_commit")
    ]
    print(f"PostgreSQL: {', '.join(settings)}. Cores: {os.cpu_count()}.", flush=True)


@contextmanager
def running(*arguments: object) -> Iterator[psutil.Popen]:
    with psutil.Popen([COMMAND, *map(str, arguments)], stdout=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.terminate()


def wait_for(condition: Callable[[], object], command: psutil.Popen, pause: float = 0.25) -> None:
    while not condition():
        if command.poll() is not None:
            raise SystemExit(f"counterproof exited with {command.returncode}")
        time.sleep(pause)


def database_backend() -> psutil.Process | None:
    """The process that serves this connection. None if PostgreSQL runs on another machine."""
    with suppress(psutil.NoSuchProcess):
        backend = psutil.Process(int(_one("SELECT pg_backend_pid()")))
        return backend if backend.name().startswith("postgres") else None
    return None


def database_server() -> psutil.Process | None:
    backend = database_backend()
    return backend.parent() if backend else None


def processor_seconds(process: psutil.Process | None) -> float:
    """With all of its descendants, living or ended. NaN for no process."""
    if process is None:
        return float("nan")
    total = 0.0
    for each in [process, *process.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            total += sum(each.cpu_times()[:4])
    return total


def _one(query: str) -> str:
    with connection.cursor() as cursor:
        cursor.execute(query)
        return str(cursor.fetchone()[0])
