"""HDF5's library can crash or spin on a damaged file. A batch has many files, so one child process reads them all."""

import atexit
import json
import os
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

_lock = threading.Lock()
_children: dict[int, subprocess.Popen[bytes]] = {}
"""By the id of their parent, so that a forked worker starts its own."""


def ask(path: Path, name: str, most_values: int) -> tuple[dict[str, Any], bytes]:
    """The child's message and the values that follow it. Raises ValueError if the file ends the child."""
    with _lock:
        try:
            return _exchange(_child(), json.dumps([str(path.absolute()), name, most_values]))
        except BaseException:  # half an answer must not be taken for the next one
            _end()
            raise


def _child() -> subprocess.Popen[bytes]:
    if os.getpid() not in _children or _children[os.getpid()].poll() is not None:
        _end()
        command = [sys.executable, "-P", str(Path(__file__).with_name("hdf5_child.py"))]
        _children[os.getpid()] = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        )
    return _children[os.getpid()]


def _exchange(child: subprocess.Popen[bytes], request: str) -> tuple[dict[str, Any], bytes]:
    assert child.stdin and child.stdout
    with suppress(OSError, ValueError):
        child.stdin.write(f"{request}\n".encode())
        child.stdin.flush()
        message = json.loads(child.stdout.readline())
        if len(values := child.stdout.read(message["size"])) == message["size"]:
            return message, values
    raise ValueError("it is damaged, and HDF5's library cannot read it")


@atexit.register
def _end() -> None:
    if child := _children.pop(os.getpid(), None):
        child.kill()
        with suppress(OSError), child:
            child.wait()
