from collections.abc import Mapping
from dataclasses import dataclass

from solver.states import State


@dataclass(frozen=True)
class RobustAccuracy:
    """A range, as counts of cases. Only cases that are right when clean count towards it."""

    cases: int
    floor: int
    """Proved to hold."""
    ceiling: int
    """Not shown to fail."""
    uncontested_ceiling: int
    """The ceiling if every contested case turns out to be broken."""

    def share(self, count: int) -> float:
        return count / self.cases if self.cases else 0.0


def robust_accuracy(cases: int, correct: Mapping[State, int], unscored: int = 0) -> RobustAccuracy:
    """`correct` counts, by state, the cases whose clean outcome is correct.

    `unscored` cases have had no clean run, as yet or through an error. They might hold, so they stay under the
    ceiling: the range only ever narrows as a campaign goes on.
    """
    ceiling = sum(correct.values()) - correct.get(State.BROKEN, 0) + unscored
    contested = correct.get(State.CONTESTED, 0)
    return RobustAccuracy(cases, correct.get(State.CERTIFIED, 0), ceiling, ceiling - contested)
