"""Gunicorn, as started by `web_server.WebServer`. It ends with the command, however that ends."""

import gc
import logging
import multiprocessing
import os
import signal
import socket
import sys
import threading
from multiprocessing.connection import Connection, wait
from typing import Any

import django
from django.conf import settings
from django.core.handlers.wsgi import WSGIHandler
from django.db.backends.signals import connection_created
from django.urls import get_resolver
from gunicorn.app.base import BaseApplication
from gunicorn.workers import gthread

from evalsite.artifacts import scratch
from evalsite.cli import collect_less_often
from evalsite.operations import static_files

FORKING_IS_SAFE = sys.platform == "linux"  # macOS's own libraries may crash in a child once they are loaded
GRACE_SECONDS = 10
LONGEST_IDLE_TRANSACTION = 600  # seconds; an import may hash a large file between two statements
OPTIONS = {
    "graceful_timeout": GRACE_SECONDS,
    "timeout": 120,  # for a process that has frozen; a slow request does not count
    "keepalive": 120,  # longer than a proxy's, which would otherwise send to a connection as it closes
    "limit_request_line": 8190,
    "secure_scheme_headers": {},  # whether to believe a proxy is for Django's settings to say
    "control_socket_disable": True,
    "loglevel": "warning",
}


def main(listener: socket.socket, host: str, processes: int, threads: int, go: Connection) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_DFL)
    server = _Server(host, {"bind": f"fd://{listener.detach()}", "workers": processes, "threads": threads})
    if FORKING_IS_SAFE:
        server.wsgi()
        gc.freeze()  # the processes then share its memory
    if go in wait([go, _lifeline()]):
        server.run()


class _Server(BaseApplication):
    def __init__(self, host: str, options: dict[str, Any]) -> None:
        self.host, self.options = host, options
        super().__init__()

    def load_config(self) -> None:
        hooks = {
            "on_starting": _share_the_log,
            "pre_fork": _exit_if_orphaned,
            "post_fork": _watch_the_command,
        }
        for name, value in (OPTIONS | hooks | self.options | {"worker_class": _Worker}).items():
            self.cfg.set(name, value)

    def load(self) -> WSGIHandler:
        collect_less_often()
        django.setup()
        settings.ALLOWED_HOSTS.append(self.host)
        connection_created.connect(_limit_idle_transactions)
        scratch.take_temporary_files()
        static_files.publish()
        get_resolver().check()  # imports every view, so that no visitor waits for that
        return WSGIHandler()


class _Worker(gthread.ThreadWorker):
    def handle(self, connection: gthread.TConn) -> Any:
        """Browsers open spare connections, and Gunicorn would give each a thread for five seconds."""
        if not connection.initialized and not connection.wait_for_data(0):
            return gthread._DEFER
        return super().handle(connection)


def _limit_idle_transactions(**_: Any) -> None:
    from evalsite.workers import patience  # it needs Django to be set up

    patience.limit_idle_transactions(LONGEST_IDLE_TRANSACTION)


def _share_the_log(arbiter: Any) -> None:
    logger = logging.getLogger("gunicorn.error")
    logger.handlers.clear()
    logger.propagate = True


def _exit_if_orphaned(arbiter: Any, worker: Any) -> None:
    if wait([_lifeline()], timeout=0):
        os._exit(0)


def _watch_the_command(arbiter: Any, worker: Any) -> None:
    def watch() -> None:
        wait([_lifeline()])
        os._exit(0)

    threading.Thread(target=watch, daemon=True).start()


def _lifeline() -> int:
    """A pipe that closes when the command ends, `kill -9` included."""
    command = multiprocessing.parent_process()
    assert command, "the web server is always a child"
    return command.sentinel
