import time
from collections.abc import Callable
from dataclasses import dataclass, field


def never() -> bool:
    return False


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
