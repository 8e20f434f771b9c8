"""A deadline and a way to cancel, cheap enough to consult in inner loops."""

import time
from collections.abc import Callable

_POLL_SECONDS = 0.1


class OutOfTime(Exception):
    """The deadline has passed, or the caller has cancelled."""


class Clock:
    def __init__(self, seconds: float, cancelled: Callable[[], bool]) -> None:
        self.started = self.next_poll = time.monotonic()
        self.deadline, self.cancelled = self.started + seconds, cancelled

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self.started

    @property
    def left(self) -> float:
        return self.deadline - time.monotonic()

    def checkpoint(self) -> None:
        """Raises `OutOfTime`. Asking about cancellation may be slow, so it is not done every time."""
        now = time.monotonic()
        if now >= self.deadline:
            raise OutOfTime
        if now >= self.next_poll:
            self.next_poll = now + _POLL_SECONDS
            if self.cancelled():
                raise OutOfTime

    def check_now(self) -> None:
        self.next_poll = 0.0
        self.checkpoint()
