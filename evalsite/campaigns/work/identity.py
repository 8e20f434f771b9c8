"""Naming a worker process, so that others on its machine can tell at once when it has died."""

import socket

import psutil


def worker_name(pid: int | None = None) -> str:
    """The start time tells a worker from a later process that was given the same id."""
    process = psutil.Process(pid)
    return f"{socket.gethostname()}:{process.pid}:{process.create_time():.0f}"


def is_known_dead(worker: str) -> bool:
    """False for workers on other machines, which are given up only when their leases expire."""
    host, _, rest = worker.partition(":")
    if host != socket.gethostname():
        return False
    pid, _, started = rest.partition(":")
    try:
        process = psutil.Process(int(pid))
        return process.status() == psutil.STATUS_ZOMBIE or abs(process.create_time() - float(started)) > 2
    except psutil.NoSuchProcess:
        return True
    except psutil.AccessDenied:
        return False
