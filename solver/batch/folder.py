"""A batch folder: `summary.csv`, a MAT file for each solve in `run_results`, and `identity.json`."""

import math
import os
import secrets
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import numpy as np
from filelock import FileLock

from solver.batch import matfiles
from solver.batch.columns import Column
from solver.batch.identity import Identity, folder_name, read_identity
from solver.batch.rows import Arrays, Row
from solver.batch.summary import Summary
from solver.batch.summary_file import SummaryFile, replace_file
from solver.errors import InputError

__all__ = ["Arrays", "BatchFolder", "Identity", "folder_name"]

SUMMARY, RESULTS, IDENTITY, LOCK = "summary.csv", "run_results", "identity.json", ".lock"


class BatchFolder:
    """Only `append` and `locked` write anything, so a batch that adds nothing leaves an archive as it was."""

    folder_name = staticmethod(folder_name)

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        self._file = SummaryFile(self.path / SUMMARY, self._agrees_with_result)
        self._lock = FileLock(self.path / LOCK)
        self._unrecorded: Identity | None = None
        self._latest = LatestRows(Summary())

    @property
    def rows(self) -> list[Row]:
        """Oldest first, migrated in memory; none if there is no summary. Raises InputError if it is damaged."""
        return list(self._file.read().rows)

    def last(self, sample_number: int, target: int | None = None) -> Row | None:
        """The sample's most recent row, or its most recent one with `target` as the only target."""
        summary = self._file.read()
        if summary is not self._latest.summary:
            self._latest = LatestRows(summary)
        return self._latest.find(sample_number, target)

    @property
    def identity(self) -> Identity | None:
        return read_identity(self._inside(IDENTITY)) if (self.path / IDENTITY).exists() else None

    def require(self, identity: Identity) -> None:
        """Refuse a folder about another network or threat. The first `append` records `identity`."""
        if not self._records(identity) and self.rows:
            warnings.warn(
                f"{self.path.name} does not record its network or threat, so its rows are adopted as results "
                f"for {identity.network_name} under {identity.family}.",
                stacklevel=2,
            )
        self._unrecorded = identity

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other processes from appending. It makes the folder, and may be nested."""
        if not self._lock.is_locked:
            (self.path / RESULTS).mkdir(parents=True, exist_ok=True)
        with self._lock:
            yield

    def append(self, row: Row, arrays: Arrays | None = None) -> Row:
        """Add a row, with a MAT file unless `arrays` is None, and return it with that file's path.

        The row is written last, so every row's file is whole.
        """
        with self.locked():
            self._file.read()
            self._record_identity()
            if arrays is not None:
                row = replace(row, result_relative_path=self._write_result(row, arrays))
            return self._file.append(row)

    def witness(self, row: Row) -> np.ndarray | None:
        """The row's candidate [C, H, W] in float64, unchecked. None if it has no MAT file or no candidate."""
        path = row.result_relative_path
        return matfiles.read_witness(self._inside(path)) if path else None

    def blur_kernel(self, row: Row) -> np.ndarray | None:
        """The kernel [height, width] that made the row's candidate, if it is a blur."""
        path = row.result_relative_path
        return matfiles.read_blur_kernel(self._inside(path)) if path else None

    def _records(self, identity: Identity) -> bool:
        recorded = self.identity
        if recorded is not None and (differences := recorded.differences(identity)):
            raise InputError(
                f"{self.path.name} holds results for a different network or threat: it records "
                f"{'; '.join(differences)}. Use another folder."
            )
        return recorded is not None

    def _record_identity(self) -> None:
        # Checked again, because another process may have claimed the folder since `require`.
        if self._unrecorded is not None and not self._records(self._unrecorded):
            replace_file(self.path / IDENTITY, self._unrecorded.content())
        self._unrecorded = None

    def _write_result(self, row: Row, arrays: Arrays) -> str:
        time = datetime.now().isoformat(timespec="milliseconds").replace(":", ".")
        relative = f"{RESULTS}/{time}-{secrets.token_hex(4)}.mat"
        content = matfiles.mat_content(row, arrays)
        with (self.path / relative).open("xb") as file:
            file.write(content)
        return relative

    def _inside(self, relative: str) -> Path:
        """Follows links, and the backslashes that MIPVerify writes on Windows."""
        if "\0" not in relative:
            path = Path(os.path.realpath(self.path / relative.replace("\\", "/")))
            if path.is_relative_to(os.path.realpath(self.path)):
                return path
        raise InputError(f"{relative!r} lies outside the batch folder. Results belong in its {RESULTS}.")

    def _agrees_with_result(self, row: Row, column: Column) -> bool:
        """Whether a number in the row is what its MAT file has, so far as there is one to ask."""
        try:
            path = row.result_relative_path
            stored = matfiles.read_variable(self._inside(path), column.heading) if path else None
        except InputError:
            return True
        if stored is None or stored.size != 1 or math.isnan(stored.item()):
            return True
        return stored.item() == getattr(row, column.field)


class LatestRows:
    """An index of a summary that may still be growing."""

    def __init__(self, summary: Summary) -> None:
        self.summary = summary
        self._indexed = 0
        self._positions: dict[tuple[int, int | None], int] = {}

    def find(self, sample_number: int, target: int | None) -> Row | None:
        rows = self.summary.rows
        for position in range(self._indexed, len(rows)):
            row = rows[position]
            self._positions[row.sample_number, None] = position
            if row.target_indexes is not None and len(row.target_indexes) == 1:
                self._positions[row.sample_number, row.target_indexes[0]] = position
        self._indexed = len(rows)
        found = self._positions.get((sample_number, target))
        return None if found is None else rows[found]
