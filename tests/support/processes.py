"""Running the real command in its own home, as a user would."""

import csv
import os
import re
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import psutil
import psycopg

COMMAND = str(Path(sys.executable).with_name("counterproof"))
PATIENCE = 300
NOT_INHERITED = ("DJANGO_SETTINGS_MODULE", "DJANGO_ALLOW_ASYNC_UNSAFE", "DATABASE_URL", "CELERY_BROKER_URL")


class Installation:
    """On the laptop stack, unless it is given a `postgres` and a `redis`, in which it gets empty databases."""

    def __init__(self, home, postgres=None, redis=None):
        self.home, self.postgres, self.redis = home, postgres, redis
        inherited = {name: value for name, value in os.environ.items() if name not in NOT_INHERITED}
        self.environment = inherited | {"COUNTERPROOF_HOME": str(home)}
        if postgres:
            self.environment["DATABASE_URL"] = postgres.new_database()
        if redis:
            self.environment["CELERY_BROKER_URL"] = redis.new_database()

    def call(self, *arguments):
        command = [COMMAND, *map(str, arguments)]
        return subprocess.run(command, env=self.environment, capture_output=True, text=True, timeout=PATIENCE)

    @contextmanager
    def start(self, *arguments):
        """The command leads a process group of its own, which is killed on the way out."""
        command = [COMMAND, *map(str, arguments)]
        options = {"stdout": subprocess.PIPE, "text": True, "start_new_session": True}
        with subprocess.Popen(command, env=self.environment, **options) as process:
            try:
                yield process
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)

    @contextmanager
    def serve(self, *arguments):
        """Yield the server's process and the sign-in link that it printed."""
        with self.start("serve", "--port", 0, *arguments) as process:
            links = (re.fullmatch(r"\s+(http://\S+)\s*", line) for line in process.stdout)
            yield process, next(filter(None, links))[1]

    def connect(self):
        if url := self.environment.get("DATABASE_URL"):
            return psycopg.connect(url)
        return sqlite3.connect(f"file:{self.home / 'counterproof.sqlite3'}?mode=ro", uri=True)

    def query(self, statement):
        """No rows until the tables exist."""
        with (
            suppress(sqlite3.OperationalError, psycopg.errors.UndefinedTable),
            closing(self.connect()) as database,
        ):
            return database.execute(statement).fetchall()
        return []

    @contextmanager
    def write_locks(self):
        """Inside it, no other process is in the middle of a write to SQLite."""
        with ExitStack() as locks:
            for path in sorted(self.home.glob("*.sqlite3")):
                database = locks.enter_context(closing(sqlite3.connect(path, timeout=PATIENCE)))
                database.execute("BEGIN EXCLUSIVE")
            yield


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def family_of(command):
    leader = psutil.Process(command.pid)
    return [each for each in [leader, *leader.children(recursive=True)] if not has_ended(each)]


def kill(command):
    """With all that it has started, as when its machine loses power."""
    family = family_of(command)
    os.killpg(command.pid, signal.SIGKILL)
    wait_until(lambda: all(map(has_ended, family)))


def read_table(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))
