"""Naming a worker process, so that others on its machine can tell at once when its whole pool has gone."""

import hashlib
import os
import socket
from contextlib import suppress
from functools import cache
from pathlib import Path

import psutil


def worker_name(pid: int | None = None, pool_pid: int | None = None) -> str:
    """A process with no pool stands for its own."""
    pid = pid or os.getpid()
    pool_pid = pool_pid or pid
    return f"{socket.gethostname()}:{pid}:{_process_space()}-{pool_pid}-{_start_of(pool_pid)}"


def is_known_dead(worker: str) -> bool:
    """Only a live pool knows why its worker ended, and only a lease can tell of a pool that cannot be seen."""
    space, *pool = worker.rpartition(":")[2].split("-")
    if space != _process_space():
        return False
    pid, started = int(pool[0]), int(pool[1])
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE or _start_of(pid) != started
    except psutil.NoSuchProcess:
        return True
    except psutil.AccessDenied:
        return False


@cache
def _process_space() -> str:
    """The same for processes that see each other. Containers can share a host name and still not do so."""
    marks = [socket.gethostname(), str(os.getuid())]
    with suppress(OSError):
        marks.append(str(Path("/proc/self/ns/pid").readlink()))
        marks.append(Path("/proc/sys/kernel/random/boot_id").read_text())
    return hashlib.sha256("\n".join(marks).encode()).hexdigest()[:8]


def _start_of(pid: int) -> int:
    """It tells a process from a later one with the same id. On Linux, `create_time` moves when the clock is set."""
    with suppress(OSError):
        return int(Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()[19])
    return int(psutil.Process(pid).create_time())
