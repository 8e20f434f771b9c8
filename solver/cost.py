"""Work, counted where examples enter the model."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Cost:
    forward: int = 0
    """Passes of one example through the model."""
    backward: int = 0
    draws: int = 0
    """Samples of the random stages."""

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(self.forward + other.forward, self.backward + other.backward, self.draws + other.draws)


@dataclass
class Meter:
    """The system adds to this as it runs."""

    cost: Cost = Cost()

    def add(self, *, forward: int = 0, backward: int = 0, draws: int = 0) -> None:
        self.cost += Cost(forward, backward, draws)
