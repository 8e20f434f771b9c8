"""One line of `summary.csv`, and what is stored beside it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from solver.questions.options import is_infeasible


@dataclass(frozen=True)
class Row:
    """A finished solve. Samples and classes count from 0 here, and from 1 only in the file.

    None is a cell that is empty, or a column that the file lacks. NaN is a number that the solve did not give.
    """

    sample_number: int
    result_relative_path: str | None = None
    predicted_index: int | None = None
    target_indexes: tuple[int, ...] | None = None
    solve_time: float | None = 0.0
    solve_status: str = "OPTIMIZE_NOT_CALLED"
    """Text rather than an enum, because older files use older names."""
    objective_value: float | None = math.nan
    objective_bound: float | None = math.nan
    tightening_approach: str | None = "NA"
    total_time: float | None = 0.0
    adversarial_example_objective: str | None = None
    witness_available: bool | None = None
    witness_target_verified: bool | None = None
    witness_perturbation_verified: bool | None = None
    witness_verified: bool | None = None
    witness_margin: float | None = math.nan
    extra: Mapping[str, str] = field(default_factory=dict)
    """The cells of any other columns, by heading."""

    @property
    def is_infeasible(self) -> bool:
        """Derived from the status: older files set this column for statuses that prove nothing."""
        return is_infeasible(self.solve_status)


@dataclass(frozen=True)
class Arrays:
    """What a solve's MAT file holds besides the cells of its row. A solve with no candidate has none of it."""

    perturbed_input: np.ndarray | None = None
    """[C, H, W]"""
    perturbation: np.ndarray | None = None
    """[C, H, W]"""
    output: np.ndarray | None = None
    """[K] scores of the perturbed input."""
    blur_kernel: np.ndarray | None = None
    """[height, width], the same for every channel."""
    distance: float | None = None
    method: str | None = None
