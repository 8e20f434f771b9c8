"""Celery's wiring. Messages carry no job: each one only tells a worker to look in the database."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from celery import Celery
from django.conf import settings
from kombu import Connection
from kombu.transport.sqlalchemy import Channel, Transport

WAKE = "counterproof.wake"
QUEUE = "counterproof"
WAKE_UPS = 8
"""How many messages are kept waiting while there is work. The sweeper tops them up for larger teams."""

SQLITE_PREFIX = "sqla+sqlite:///"

# The SQLAlchemy transport passes its options on to the engine, so this one has to be set on the class.
Transport.polling_interval = 0.1

_REDIS = {"socket_connect_timeout": 2, "socket_timeout": 5, "socket_keepalive": True}
# A connection that was kept would go on using a broker file that has been deleted.
_TRANSPORT_OPTIONS = {"sqla+sqlite": {"pool_recycle": 1}, "redis": _REDIS, "rediss": _REDIS}

app = Celery("counterproof")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.conf.update(
    task_default_queue=QUEUE,
    task_ignore_result=True,
    worker_prefetch_multiplier=1,
    worker_enable_remote_control=False,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    worker_hijack_root_logger=False,
    task_publish_retry=False,
    broker_transport_options=_TRANSPORT_OPTIONS.get(settings.CELERY_BROKER_URL.partition(":")[0], {}),
)


def wake_workers() -> None:
    with _connected() as connection:
        for _ in range(WAKE_UPS - _waiting(connection)):
            app.send_task(WAKE, connection=connection)


def waiting_messages() -> int:
    with _connected() as connection:
        return _waiting(connection)


def _waiting(connection: Connection) -> int:
    return int(connection.default_channel.queue_declare(QUEUE, durable=True, auto_delete=False).message_count)


@contextmanager
def _connected() -> Iterator[Connection]:
    with app.connection_for_write() as connection:
        connection.ensure_connection(max_retries=0)
        channel = connection.default_channel
        try:
            yield connection
        finally:
            if isinstance(channel, Channel):  # it never returns its database connection to the pool
                channel.session.close()


def prune_delivered() -> None:
    """The SQLite broker only marks messages as delivered, and would otherwise grow and slow down for ever."""
    if settings.CELERY_BROKER_URL.startswith(SQLITE_PREFIX):
        path = settings.CELERY_BROKER_URL.removeprefix(SQLITE_PREFIX)
        with closing(sqlite3.connect(path, timeout=30)) as broker, broker:
            if broker.execute("SELECT 1 FROM sqlite_master WHERE name = 'kombu_message'").fetchone():
                broker.execute("DELETE FROM kombu_message WHERE NOT visible")
                return
        forget_broker_file()
        wake_workers()


def forget_broker_file() -> None:
    """The transport makes its tables only when it first opens the file."""
    Channel._engines.clear()
