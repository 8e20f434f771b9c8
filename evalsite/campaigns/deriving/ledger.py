"""What a campaign spent, as counted where examples enter the model."""

from dataclasses import dataclass

from solver.cost import Cost


@dataclass(frozen=True)
class Line:
    """One method's work on all the cases that it ran on."""

    method: str
    baseline: bool
    cases: int
    failing_cases: int
    search: Cost
    validation: Cost
    seconds: float


@dataclass(frozen=True)
class Ledger:
    lines: list[Line]
    clean: Cost
    diagnostics: Cost
    sweeps: Cost = Cost()

    @property
    def search(self) -> Cost:
        return sum((line.search for line in self.lines), Cost())

    @property
    def validation(self) -> Cost:
        """The referee's work, on the originals too."""
        return sum((line.validation for line in self.lines), self.clean)

    @property
    def total(self) -> Cost:
        return self.search + self.validation + self.diagnostics + self.sweeps

    @property
    def seconds(self) -> float:
        return sum(line.seconds for line in self.lines)
