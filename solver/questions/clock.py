"""The time that a question has left."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from solver.verify.highs import Runner

_POLL_SECONDS = 0.1


class OutOfTime(Exception):
    """The deadline has passed, or the caller has cancelled."""


@dataclass
class Cancellation:
    """Asks the caller only now and then, since it may need a database, and remembers a yes."""

    ask: Callable[[], bool]
    happened: bool = False
    next_poll: float = field(default=0.0, repr=False)

    def __call__(self) -> bool:
        if not self.happened and time.monotonic() >= self.next_poll:
            self.happened, self.next_poll = bool(self.ask()), time.monotonic() + _POLL_SECONDS
        return self.happened


@dataclass(frozen=True)
class Clock:
    deadline: float  # on the monotonic clock
    cancelled: Cancellation

    @property
    def left(self) -> float:
        return max(self.deadline - time.monotonic(), 0.0)

    def check(self) -> None:
        if not self.left or self.cancelled():
            raise OutOfTime

    def share(self, fraction: float) -> "Clock":
        """A clock that runs out after this fraction of the time left."""
        return replace(self, deadline=self.deadline - (1 - fraction) * self.left)

    def capped(self, seconds: float) -> "Clock":
        return replace(self, deadline=min(self.deadline, time.monotonic() + seconds))

    def runner(self, options: Mapping[str, Any]) -> Runner:
        return Runner(self.deadline, options, self.cancelled)
