"""What a worker tells its pool, a line at a time. It needs no database, so the pool can act when that is locked."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import astuple, dataclass, field
from typing import Self

from evalsite.campaigns.jobs.allowances import Deadline
from evalsite.campaigns.models import Job, Upload

PROGRESS_SECONDS = 0.25


@dataclass(frozen=True)
class Report:
    """By default, that the worker is idle. An empty line is a sign of progress."""

    is_upload: bool = False
    pk: int = 0
    token: int = 0
    deadline: Deadline = field(default_factory=Deadline)

    @classmethod
    def parse(cls, line: bytes) -> Self:
        is_upload, pk, token, deadline = json.loads(line)
        return cls(is_upload, pk, token, Deadline(*deadline))


class Reporter:
    """Until it is given a pipe, it tells nobody."""

    def __init__(self) -> None:
        self.pipe: int | None = None
        self.last = 0.0

    def connect(self, pipe: int) -> None:
        os.set_inheritable(pipe, False)
        self.pipe = pipe
        self._tell(Report())

    @contextmanager
    def holding(self, work: Job | Upload) -> Iterator[None]:
        self.allow(work, Deadline())
        try:
            yield
        finally:
            self._tell(Report())

    def allow(self, work: Job | Upload, deadline: Deadline) -> None:
        self._tell(Report(isinstance(work, Upload), work.pk, work.token, deadline))

    def progress(self) -> None:
        if time.monotonic() - self.last > PROGRESS_SECONDS:
            self._write("")

    def _tell(self, report: Report) -> None:
        self._write(json.dumps(astuple(report)))

    def _write(self, line: str) -> None:
        self.last = time.monotonic()
        if self.pipe is not None:
            os.write(self.pipe, f"{line}\n".encode())


reporter = Reporter()
"""A process has one pool."""
