import math
from dataclasses import replace

import pytest

from solver.batch import SolveRerunOption, scheduling
from solver.batch.rows import Row
from solver.questions.options import is_infeasible

FLAGS = ("witness_available", "witness_target_verified", "witness_perturbation_verified", "witness_verified")
CLOSEST = Row(0, solve_status="OPTIMAL", objective_value=0.1, adversarial_example_objective="closest")
VERIFIED = replace(CLOSEST, **dict.fromkeys(FLAGS, True))
REJECTED = replace(VERIFIED, witness_target_verified=False, witness_verified=False)
NO_CANDIDATE = replace(CLOSEST, objective_value=math.nan, **dict.fromkeys(FLAGS, False))
LEGACY = Row(0, solve_status="OPTIMAL", objective_value=0.1)

RESOLVE, REFINE, RETARGET = "resolve_ambiguous_cases", "refine_insecure_cases", "retarget_infeasible_cases"

RERUN_BY = {
    "proof": (replace(NO_CANDIDATE, solve_status="INFEASIBLE"), {RETARGET}),
    "combined status": (replace(NO_CANDIDATE, solve_status="INFEASIBLE_OR_UNBOUNDED"), {RESOLVE}),
    "time-out": (replace(NO_CANDIDATE, solve_status="TIME_LIMIT"), {RESOLVE}),
    "time-out with a witness": (replace(VERIFIED, solve_status="TIME_LIMIT"), {REFINE}),
    "closest witness": (VERIFIED, set()),
    "worst witness": (replace(VERIFIED, adversarial_example_objective="worst"), set()),
    "any witness": (replace(VERIFIED, adversarial_example_objective="feasibility"), {REFINE}),
    "rejected candidate": (REJECTED, {RESOLVE}),
    "rejected at a time-out": (replace(REJECTED, solve_status="TIME_LIMIT"), {RESOLVE}),
    "rejected beside a proof": (replace(REJECTED, solve_status="INFEASIBLE"), {RESOLVE, RETARGET}),
    "a value but no witness": (replace(NO_CANDIDATE, objective_value=0.1), {RESOLVE}),
    "legacy optimum": (LEGACY, set()),
    "legacy optimum of zero": (replace(LEGACY, objective_value=0.0), set()),
    "legacy optimum by its old name": (replace(LEGACY, solve_status="Optimal"), {REFINE}),
    "legacy attack": (replace(LEGACY, solve_status="UserLimit"), {REFINE}),
    "legacy time-out": (Row(0, solve_status="UserLimit"), {RESOLVE}),
    "legacy empty value": (Row(0, solve_status="TIME_LIMIT", objective_value=None), {RESOLVE}),
    "legacy proof": (Row(0, solve_status="INFEASIBLE"), {RETARGET}),
    "legacy combined status": (Row(0, solve_status="InfeasibleOrUnbounded"), {RESOLVE}),
    "half-checked candidate": (
        replace(VERIFIED, solve_status="TIME_LIMIT", witness_perturbation_verified=None),
        {RESOLVE, REFINE},
    ),
}


@pytest.mark.parametrize("kind", RERUN_BY)
def test_which_options_rerun_a_row(kind):
    row, expected = RERUN_BY[kind]
    assert {option for option in SolveRerunOption if scheduling.should_run(row, option)} == expected | {
        "always"
    }


@pytest.mark.parametrize("option", SolveRerunOption)
def test_a_sample_with_no_row_is_always_solved(option):
    assert scheduling.should_run(None, option.value)


@pytest.mark.parametrize("value", [False, None])
@pytest.mark.parametrize("flag", FLAGS)
def test_a_verified_witness_needs_all_four_flags(flag, value):
    row = replace(VERIFIED, **{flag: value})
    assert not scheduling.has_verified_witness(row)
    assert scheduling.has_available_unverified_witness(row) == (flag != "witness_available")


def test_legacy_evidence_is_not_a_witness():
    assert scheduling.has_legacy_objective_value(LEGACY)
    assert not scheduling.has_verified_witness(LEGACY)
    assert not scheduling.has_legacy_objective_value(VERIFIED)


def test_a_row_that_names_no_objective_is_exact():
    assert not scheduling.uses_feasibility_objective(LEGACY)


@pytest.mark.parametrize("status", ["INFEASIBLE_OR_UNBOUNDED", "Infeasible", "LOCALLY_INFEASIBLE", ""])
def test_only_the_plain_status_is_a_proof(status):
    assert not is_infeasible(status)
