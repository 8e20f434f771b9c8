"""The named choices in a question, and the ways in which a solve can end."""

from enum import StrEnum


class Objective(StrEnum):
    FEASIBILITY = "feasibility"  # any point that reaches the target
    CLOSEST = "closest"  # the nearest one
    WORST = "worst"  # the one where the target leads by most


class Tightening(StrEnum):
    """How the range of each ReLU's input is found before the search."""

    LINEAR = "linear"
    INTERVAL_ARITHMETIC = "interval_arithmetic"
    LP = "lp"
    MIP = "mip"


class SolveStatus(StrEnum):
    """The names are MathOptInterface's, as in MIPVerify's summaries."""

    OPTIMAL = "OPTIMAL"  # an accepted witness, and for closest and worst a closed gap
    INFEASIBLE = "INFEASIBLE"  # proved: no point reaches the target
    TIME_LIMIT = "TIME_LIMIT"
    INTERRUPTED = "INTERRUPTED"  # the caller cancelled
    ALMOST_OPTIMAL = "ALMOST_OPTIMAL"  # the optimum is known, but only a point some way from it was accepted
    NUMERICAL_ERROR = "NUMERICAL_ERROR"  # more time would not help
    MEMORY_LIMIT = "MEMORY_LIMIT"
    OPTIMIZE_NOT_CALLED = "OPTIMIZE_NOT_CALLED"


def is_infeasible(status: str) -> bool:
    """Only the plain status is a proof. A combined or older one, such as INFEASIBLE_OR_UNBOUNDED, is not."""
    return status == SolveStatus.INFEASIBLE
