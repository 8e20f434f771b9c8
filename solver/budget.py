"""Time limits and cancellation, cheap enough to consult in inner loops."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

_POLL_SECONDS = 0.1


class OutOfTime(Exception):
    """The budget is spent, or the caller has cancelled."""


def never() -> bool:
    return False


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
class Budget:
    """The time that a search may take, counted from when the budget is made."""

    seconds: float
    cancelled: Callable[[], bool] = never
    started: float = field(default_factory=time.monotonic)

    @property
    def used(self) -> float:
        return time.monotonic() - self.started

    @property
    def left(self) -> float:
        return max(0.0, self.seconds - self.used)

    @property
    def spent(self) -> bool:
        return self.left == 0 or self.cancelled()

    def check(self) -> None:
        if self.spent:
            raise OutOfTime

    def share(self, fraction: float) -> "Budget":
        """A budget of this fraction of the time left."""
        return Budget(fraction * self.left, self.cancelled)

    def capped(self, seconds: float) -> "Budget":
        return Budget(min(seconds, self.left), self.cancelled)
