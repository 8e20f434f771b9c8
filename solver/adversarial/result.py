"""What `find_adversarial_example` returns."""

import re
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from solver.questions.options import Objective, SolveStatus, Tightening, is_infeasible

_DERIVED = ("is_infeasible", "witness_verified")
_OTHER_NAMES = {
    "perturbed_input_value": "perturbed_input",
    "witness_output": "output",
    "witness_blur_kernel": "blur_kernel",
}


@dataclass(frozen=True, eq=False)
class AdversarialResult:
    """A field for each column of summary.csv, and the point itself. Classes count from 0.

    The arrays are those of the witness, or of the last point that failed the checks; without either they are
    None. MIPVerify's names work as keys: `result["ObjectiveValue"]`.
    """

    predicted_index: int
    target_indexes: tuple[int, ...]
    solve_time: float  # without tightening
    solve_status: SolveStatus
    objective_value: float  # NaN without a verified witness
    objective_bound: float  # NaN if there is none
    tightening_approach: Tightening
    total_time: float
    adversarial_example_objective: Objective
    witness_available: bool
    witness_target_verified: bool
    witness_perturbation_verified: bool
    witness_margin: float  # the target's lead, by onnxruntime
    perturbed_input: np.ndarray | None  # float64 on 0..1, in the shape of the input
    perturbation: np.ndarray | None
    output: np.ndarray | None
    blur_kernel: np.ndarray | None
    method: str
    solved: bool  # False if the original was returned without a solve
    solver_attested: bool = False
    tightening_time: float = 0.0

    @property
    def witness_verified(self) -> bool:
        return self.witness_available and self.witness_target_verified and self.witness_perturbation_verified

    @property
    def is_infeasible(self) -> bool:
        return is_infeasible(self.solve_status)

    def __contains__(self, key: str) -> bool:
        return _attribute(key) in (*_DERIVED, *(field.name for field in fields(self)))

    def __getitem__(self, key: str) -> Any:
        if key not in self:
            raise KeyError(key)
        return getattr(self, _attribute(key))


def _attribute(key: str) -> str:
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", str(key)).lower()
    return _OTHER_NAMES.get(name, name)
