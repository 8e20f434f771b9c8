"""Starts the web server as a child of the command, and stops it."""

import multiprocessing
import socket
import struct
import sys
import time
from typing import Self

from evalsite.operations import web_process
from solver.errors import InputError

LOOPBACK = {"0.0.0.0": "127.0.0.1", "::": "::1"}
STALLED_SECONDS = 60


class WebServer:
    """It starts loading when it is entered, and answers once `begin` is called.

    Enter it before opening any database or broker connection, which a forked child would share.
    """

    def __init__(self, host: str, port: int, processes: int, threads: int) -> None:
        self.listener = _listen(host, port)
        bound, port = self.listener.getsockname()[:2]
        near = LOOPBACK.get(bound, bound)
        near = f"[{near}]" if ":" in near else near
        self.address = f"http://{near}:{port}"  # where a browser on this machine finds it
        context = multiprocessing.get_context("fork" if web_process.FORKING_IS_SAFE else "spawn")
        wait, self.go = context.Pipe(duplex=False)
        arguments = (self.listener, near, processes, threads, wait)
        self.process = context.Process(target=web_process.main, args=arguments)  # type: ignore[attr-defined]

    def __enter__(self) -> Self:
        sys.stdout.flush()
        self.process.start()
        self.listener.close()
        return self

    def __exit__(self, *_: object) -> None:
        self.process.terminate()
        deadline = time.monotonic() + web_process.GRACE_SECONDS + 2
        # Its workers inherit what `join` would wait on.
        while self.process.is_alive() and time.monotonic() < deadline:
            time.sleep(0.02)
        self.process.kill()

    def begin(self) -> None:
        self.go.send(True)

    def tend(self) -> None:
        """It replaces its own processes, so it ends only if they cannot start, or if it is killed."""
        if not self.process.is_alive():
            raise SystemExit(f"counterproof: the web server ended with status {self.process.exitcode}.")


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except (OSError, OverflowError) as error:
        raise InputError(
            f"Cannot listen on {host}:{port} ({error}). Choose another --port or --host."
        ) from None
    # Connections inherit these, so a client that vanishes in the middle of a request gives its thread back.
    for option in (socket.SO_RCVTIMEO, socket.SO_SNDTIMEO):
        listener.setsockopt(socket.SOL_SOCKET, option, struct.pack("ll", STALLED_SECONDS, 0))
    return listener
