"""HDF5's library can crash or spin on a damaged file, so it runs in a process of its own.

Each message is a line of JSON. The values of an array of numbers follow its line.
"""

import faulthandler
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np

from solver.datasets.hdf5 import hdf5_arrays
from solver.datasets.sources import Source
from solver.datasets.stored import Stored
from solver.errors import InputError

STALLED_SECONDS = 60
"""For a list of the arrays, or one part of one."""
DAMAGED = "The file is damaged, and HDF5's library cannot read it. Save or copy it again."
SERVE = "import sys; sys.path[:] = sys.argv[2:]; from solver.datasets.hdf5_process import serve; serve(sys.argv[1])"


@dataclass(frozen=True)
class _Remote(Stored):
    name: str
    process: subprocess.Popen[bytes]

    def parts(self, axis: int, length: int) -> Iterator[np.ndarray]:
        assert self.process.stdin and self.process.stdout
        with suppress(OSError):  # the lack of an answer will tell
            _send(self.process.stdin, [self.name, axis, length])
        while part := _received(self.process.stdout):
            yield _array(part, self.process.stdout)

    def _whole(self) -> np.ndarray:
        (values,) = self.parts(0, 0)
        return values


def isolated_arrays(source: Source, stack: ExitStack) -> dict[str, Stored]:
    command = [sys.executable, "-P", "-c", SERVE, str(_on_disk(source, stack)), *sys.path]
    process = subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    )
    stack.callback(_end, process)
    assert process.stdout
    listed = _received(process.stdout)["arrays"]
    return {name: _Remote(tuple(shape), np.dtype(dtype), name, process) for name, shape, dtype in listed}


def serve(path: str) -> None:
    with ExitStack() as stack:
        _expect_progress()
        try:
            arrays = hdf5_arrays(Source(Path(path)), stack)
        except InputError as error:
            _reply({"error": error.message})
            return
        _reply({"arrays": [[name, each.shape, each.dtype.str] for name, each in arrays.items()]})
        for name, axis, length in map(json.loads, sys.stdin):
            try:
                _answer(arrays[name], axis, length)
            except InputError as error:
                _reply({"error": error.message})


def _answer(array: Stored, axis: int, length: int) -> None:
    """A length of 0 asks for the whole."""
    _expect_progress()
    for part in array.parts(axis, length) if length else [array.whole()]:
        if part.dtype.hasobject:
            _reply({"shape": part.shape, "texts": part.ravel().tolist()})
        else:
            _reply({"shape": part.shape, "dtype": part.dtype.str, "size": part.nbytes}, part.tobytes())
        _expect_progress()
    _reply({})


def _expect_progress() -> None:
    """Unlike a Python thread, this watchdog runs while a library holds the interpreter's lock."""
    faulthandler.dump_traceback_later(STALLED_SECONDS, exit=True)


def _reply(message: object, values: bytes = b"") -> None:
    """Waiting for the other side is no stall."""
    faulthandler.cancel_dump_traceback_later()
    _send(sys.stdout.buffer, message, values)


def _send(stream: IO[bytes], message: object, values: bytes = b"") -> None:
    stream.writelines([json.dumps(message).encode(), b"\n", values])
    stream.flush()


def _received(stream: IO[bytes]) -> dict[str, Any]:
    try:
        message: dict[str, Any] = json.loads(stream.readline())
    except ValueError:
        raise InputError(DAMAGED) from None
    if "error" in message:
        raise InputError(message["error"])
    return message


def _array(part: dict[str, Any], stream: IO[bytes]) -> np.ndarray:
    if "texts" in part:
        return np.array(part["texts"], object).reshape(part["shape"])
    if len(content := stream.read(part["size"])) < part["size"]:
        raise InputError(DAMAGED)
    return np.frombuffer(content, part["dtype"]).reshape(part["shape"])


def _on_disk(source: Source, stack: ExitStack) -> Path:
    if isinstance(source.given, Path):
        return source.given
    path = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "given"
    path.write_bytes(source.given)
    return path


def _end(process: subprocess.Popen[bytes]) -> None:
    process.kill()
    with suppress(OSError), process:
        process.wait()
