"""What each case's searches have spent, and may still spend."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum

from solver.budget import never
from solver.cost import Cost


class Stop(StrEnum):
    """Why a search ended short of its budget, without having succeeded."""

    CAP = "cap"
    TIME = "time"
    CANCELLED = "cancelled"


@dataclass(frozen=True)
class Limits:
    """For each case, over all its attacks."""

    passes: int | None = None
    seconds: float = math.inf
    cancelled: Callable[[], bool] = never


@dataclass
class Ledger:
    cost: Cost = Cost()
    seconds: float = 0.0
    """The case's share of the time of the batches that it was in."""

    def charge(self, cost: Cost, seconds: float) -> None:
        self.cost += cost
        self.seconds += seconds

    def affords(self, passes: int, limits: Limits) -> bool:
        return limits.passes is None or self.cost.forward + passes <= limits.passes

    def obstacle(self, passes: int, limits: Limits) -> Stop | None:
        if self.seconds >= limits.seconds:
            return Stop.TIME
        return None if self.affords(passes, limits) else Stop.CAP
