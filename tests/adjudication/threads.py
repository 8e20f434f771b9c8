from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Barrier, Event

from django.db import connection

from adjudication import signals
from adjudication.answers import record_answer
from tests.support.processes import PATIENCE

WAITERS = """SELECT COUNT(*) FROM pg_locks JOIN pg_database ON database = pg_database.oid
    WHERE datname = current_database() AND locktype = 'advisory' AND NOT granted"""


def all_at_once(function, arguments):
    """Call the function on each argument, in threads that start together, each with its own connection."""
    start = Barrier(len(arguments))

    def call(argument):
        start.wait()
        try:
            return function(argument)
        finally:
            connection.close()

    with ThreadPoolExecutor(len(arguments)) as pool:
        return list(pool.map(call, arguments))


def waiters():
    with connection.cursor() as cursor:
        cursor.execute(WAITERS)
        return cursor.fetchone()[0]


@contextmanager
def settling(lease):
    """Yields a way to start a call beside the answer. On leaving, all of them have ended."""
    stopped, go_on = Event(), Event()

    def stop(keys, **_):
        if keys == [lease.item.key]:
            stopped.set()
            assert go_on.wait(PATIENCE)

    def call(function, *arguments):
        try:
            return function(*arguments)
        finally:
            connection.close()

    signals.items_resolved.connect(stop)
    with ThreadPoolExecutor(4) as threads:
        answer = threads.submit(call, record_answer, lease, 0)
        try:
            assert stopped.wait(PATIENCE)
            yield lambda *arguments: threads.submit(call, *arguments)
        finally:
            go_on.set()
            signals.items_resolved.disconnect(stop)
    assert answer.result()
