"""Which samples to solve again. These rules schedule work; they give no verdicts."""

import math
from enum import StrEnum

from solver.batch.rows import Row


class SolveRerunOption(StrEnum):
    NEVER = "never"
    ALWAYS = "always"
    RESOLVE_AMBIGUOUS_CASES = "resolve_ambiguous_cases"
    REFINE_INSECURE_CASES = "refine_insecure_cases"
    RETARGET_INFEASIBLE_CASES = "retarget_infeasible_cases"
    """For targeted batches only."""


def should_run(last: Row | None, option: SolveRerunOption | str) -> bool:
    """Whether to solve a question whose most recent result is `last`. One with no result is always solved."""
    option = SolveRerunOption(option)
    if last is None:
        return True
    match option:
        case SolveRerunOption.NEVER:
            return False
        case SolveRerunOption.ALWAYS:
            return True
        case SolveRerunOption.RESOLVE_AMBIGUOUS_CASES:
            return should_resolve_ambiguous(last)
        case SolveRerunOption.REFINE_INSECURE_CASES:
            return should_refine_insecure(last)
        case SolveRerunOption.RETARGET_INFEASIBLE_CASES:
            return last.is_infeasible


def should_resolve_ambiguous(row: Row) -> bool:
    """A rejected candidate casts doubt on whatever status came with it, so it outweighs even INFEASIBLE."""
    settled = row.is_infeasible or has_verified_witness(row) or has_legacy_objective_value(row)
    return has_available_unverified_witness(row) or not settled


def should_refine_insecure(row: Row) -> bool:
    """Under the feasibility objective, OPTIMAL says only that some witness exists."""
    attacked = has_verified_witness(row) or has_legacy_objective_value(row)
    exact = row.solve_status == "OPTIMAL" and not uses_feasibility_objective(row)
    return attacked and not exact


def has_verified_witness(row: Row) -> bool:
    """A flag that is missing counts as false."""
    checks = (row.witness_target_verified, row.witness_perturbation_verified, row.witness_verified)
    return bool(row.witness_available) and all(checks)


def has_available_unverified_witness(row: Row) -> bool:
    return bool(row.witness_available) and not has_verified_witness(row)


def has_legacy_objective_value(row: Row) -> bool:
    """Whether a row from before witnesses were checked reports an attack. That is not a verified witness."""
    has_number = row.objective_value is not None and not math.isnan(row.objective_value)
    return has_number and row.witness_perturbation_verified is None


def uses_feasibility_objective(row: Row) -> bool:
    """A row that names no objective dates from when every objective was exact."""
    return row.adversarial_example_objective == "feasibility"


def validate_refinement_objective(option: SolveRerunOption | str, objective: str) -> None:
    if option == SolveRerunOption.REFINE_INSECURE_CASES and objective == "feasibility":
        raise ValueError(
            "refine_insecure_cases computes an exact objective, which feasibility is not. "
            "Use the objective closest or worst."
        )
