"""`summary.csv` on disk, which other processes may be appending to."""

import logging
import os
import shutil
import warnings
from contextlib import suppress
from pathlib import Path

from solver.batch.rows import Row
from solver.batch.summary import Confirm, Summary, read_summary
from solver.files import read_file

logger = logging.getLogger(__name__)


class SummaryFile:
    """Follows the file, parsing only what is new, so that a batch costs time in proportion to its rows."""

    def __init__(self, path: Path, confirm: Confirm) -> None:
        self.path = path
        self._confirm = confirm
        self._summary = Summary()
        self._content = bytearray()
        self._stamp: tuple[int, int, int] | None = None
        self._is_current = False
        """Whether the file is exactly what `_summary` would write, so that a line can be appended to it."""

    def read(self) -> Summary:
        """The same object is returned, with more rows, for as long as the file only grows."""
        stamp = self._stamp_now()
        if stamp != self._stamp:
            content = read_file(self.path) if stamp else b""
            if not self._read_new_lines(content):
                self._read_all(content)
            self._content, self._stamp = bytearray(content), stamp
        return self._summary

    def append(self, row: Row) -> Row:
        """Migrate the file if it needs it, add the row, and return it as it will be read. Hold the lock."""
        summary = self.read()
        if new_names := [name for name in row.extra if name not in summary.layout.extra_names]:
            summary.add_columns(new_names)
            self._is_current = False
        line = summary.format(row)
        encoded = summary.encode(line)
        try:
            summary.extend(line + "\n")
            self._write(encoded)
        except BaseException:
            # Memory may now be ahead of the disk.
            self._summary, self._stamp, self._is_current = Summary(), None, False
            raise
        self._stamp = self._stamp_now()
        return summary.rows[-1]

    def _write(self, line: bytes) -> None:
        if self._is_current:
            with self.path.open("ab") as file:
                file.write(line)
            self._content += line
            return
        if self._content:
            logger.info("Rewriting %s in the current form before adding to it.", self.path)
        self._content = bytearray(self._summary.content())
        replace_file(self.path, bytes(self._content))
        self._is_current = True

    def _read_new_lines(self, content: bytes) -> bool:
        if self._is_current and content.startswith(self._content):
            added = content[len(self._content) :]
            with suppress(ValueError):
                self._summary.extend(added.decode("ascii"))
                return added.endswith(b"\n")
        return False

    def _read_all(self, content: bytes) -> None:
        self._summary = read_summary(content, f"{self.path.parent.name}/{self.path.name}", self._confirm)
        self._is_current = self._summary.content() == content
        if line := self._summary.half_written:
            notice = f"Line {line} of {self.path} is half-written, so it is left out and counts as unsolved."
            warnings.warn(notice, stacklevel=2)

    def _stamp_now(self) -> tuple[int, int, int] | None:
        try:
            status = self.path.stat()
        except (FileNotFoundError, NotADirectoryError):
            return None
        return status.st_ino, status.st_size, status.st_mtime_ns


def replace_file(path: Path, content: bytes) -> None:
    """An interruption leaves the old content or the new, never a mixture."""
    partial = path.with_name(f".{path.name}.partial")
    partial.unlink(missing_ok=True)
    with partial.open("xb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    if path.exists() and os.access(path, os.W_OK):
        shutil.copymode(path, partial)
    partial.replace(path)
