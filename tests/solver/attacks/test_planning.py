"""The default plan, on systems that each defeat a generic attack in their own way."""

import json

import numpy as np
import pytest
import torch
from scipy import stats

from solver.attacks.aims import Evasion
from solver.attacks.pgd import Pgd
from solver.attacks.planning import AttackPlan
from solver.errors import InputError
from solver.evidence import Outcome
from solver.protocol import SearchSpec
from tests.solver.attacks.support import (
    EPSILON,
    PROBLEM,
    Function,
    breakable,
    broken,
    cases_of,
    evaluate,
    evaluation,
    flat_case,
    linear,
    witnesses,
)
from tests.support.linear import LinearProblem

QUANTIZE = {"kind": "quantize", "levels": 16}
SHORT = {"max_passes": 250}


def breakable_behind_quantisation():
    """Each pixel's extreme levels are those of its extreme values."""
    found = set()
    for case in cases_of():
        slopes = PROBLEM.weights - PROBLEM.weights[case.label]
        worst = np.rint(np.clip(case.original.ravel() + EPSILON * np.sign(slopes), 0, 1) * 15) / 15
        if ((slopes * worst).sum(axis=1) + PROBLEM.bias - PROBLEM.bias[case.label]).max() > 0:
            found.add(case.index)
    return found


def test_quantisation_is_seen_through_and_the_baseline_runs_on_what_broke():
    findings = evaluate(system={"stages": [QUANTIZE]}, search=SHORT)
    clean_failures = {found.index for found in findings if found.clean.fails}
    assert broken(findings) | clean_failures == breakable_behind_quantisation()
    for found in findings:
        generic = [attempt for attempt in found.attempts if attempt.baseline]
        assert bool(generic) == (found.index in broken(findings))
        assert all(attempt.details["surrogates"] == [] for attempt in generic)
        assert len({attempt.method for attempt in found.attempts}) == len(found.attempts)
        json.dumps([attempt.details for attempt in found.attempts], allow_nan=False)
        if generic:
            assert found.attempts[0].details["surrogates"] == [{"stage": "quantize", "surrogate": "identity"}]
            assert generic[0].details["gradients"]["zero"] == generic[0].details["gradients"]["taken"]


def test_behind_an_obstacle_each_surrogate_restarts_at_random_and_the_last_run_starts_on_the_bare_model():
    plain, (*others, last) = (
        evaluation(system={"stages": stages}).particulars.plan.attacks for stages in ([], [QUANTIZE])
    )
    restarted = [each for each in others if isinstance(each, Pgd) and each.restarts > 1 and each.random_start]
    assert [each.surrogate for each in restarted] == ["preferred", "smooth"]
    assert last.bare_steps and not any(getattr(each, "bare_steps", 0) for each in (*plain, *others))


@pytest.mark.parametrize("kind", ["pgd", "apgd"])
def test_a_start_on_the_bare_model_needs_no_gradient_from_the_stage(kind):
    record = {"kind": kind, "steps": 2, "rivals": 3, "random_start": False, "surrogate": "none"}
    system = {"stages": [QUANTIZE]}
    cold, warm = (
        evaluate(system=system, search={"attacks": [record | {"bare_steps": steps}]}) for steps in (0, 3)
    )
    clean_failures = {found.index for found in warm if found.clean.fails}
    assert broken(cold) - clean_failures == set()
    assert broken(warm) | clean_failures == breakable_behind_quantisation()
    costs = [found.attempts[0].cost for found in warm if found.attempts and found.index not in broken(warm)]
    assert {cost.backward for cost in costs} == {3 * (3 + 2)}


def test_fooling_the_bare_model_is_no_success():
    """Two levels round every change away."""
    system, case = {"stages": [{"kind": "quantize", "levels": 2}]}, flat_case(0.3)
    model = Function(lambda x: torch.stack([0.7 + 0 * x[:, 0], x[:, 0] + x[:, 1]], dim=1), 2)
    search = {"attacks": [{"kind": "pgd", "steps": 2, "bare_steps": 5, "random_start": False}]}
    assert broken(evaluate(model, WIDE, search, [case])) == {0}
    ((attempt,),) = (found.attempts for found in evaluate(model, WIDE, search, [case], system=system))
    assert (attempt.candidates, attempt.details["first_success"]) == ([], None)
    assert attempt.details["lead"] == pytest.approx(0.7)


def test_a_denoising_loop_is_attacked_through_its_unrolled_steps():
    """The loop keeps an image's mean, so on a grey image the model's answer turns exactly where the bare one's does."""
    model = Function(lambda x: torch.stack([0.55 + 0 * x[:, 0], x.mean(dim=1)], dim=1), 2)
    system = {"stages": [{"kind": "total_variation", "iterations": 5}]}
    cases, search = [flat_case(0.46), flat_case(0.44, index=1)], {"max_passes": 30}
    findings = evaluate(model, WIDE, search, cases, system=system)
    assert broken(findings) == {0}
    first = findings[0].attempts[0]
    assert first.outcome is Outcome.WITNESS
    assert first.details["surrogates"] == [{"stage": "total_variation", "surrogate": "unrolled"}]


def test_the_baseline_is_the_same_whether_or_not_the_attacks_ran_first():
    def generic(methods):
        findings = evaluate(
            search={"methods": methods}, cases=[c for c in cases_of() if c.index in breakable()][:3]
        )
        return [
            (made.method, made.cost, made.details)
            for found in findings
            for made in found.attempts
            if made.baseline
        ]

    assert generic(["attack", "baseline"]) == generic(["baseline"])


def test_a_plan_survives_freezing_and_names_the_stages_that_shaped_it():
    plan = evaluation(system={"stages": [{"kind": "noise"}, QUANTIZE]}).particulars.plan
    assert AttackPlan.model_validate_json(plan.model_dump_json()) == plan
    assert "noise" in plan.reasons[0] and "quantize" in plan.reasons[1]
    assert {each.surrogate for each in plan.attacks if isinstance(each, Pgd)} == {"preferred", "smooth"}
    assert plan.compares and not evaluation().particulars.plan.compares


def test_long_attacks_go_only_to_cases_near_failing():
    search = {
        "attacks": [{"kind": "pgd", "steps": 3, "rivals": 3}, {"kind": "apgd", "steps": 3, "near": 0.3}]
    }
    for found in evaluate(search=search):
        leads, originals = PROBLEM.least_leads(found.index, EPSILON), PROBLEM.least_leads(found.index, 0)
        assert len(found.attempts) == (2 if leads.min() > 0 and (leads < 0.3 * originals).any() else 1)


@pytest.mark.parametrize("slope", [0, -1], ids=["zero", "backwards"])
def test_gradients_that_the_model_itself_hides_open_the_gates(slope):
    model = linear(then=lambda scores: scores.detach() + slope * (scores - scores.detach()))
    cases = [case for case in cases_of() if case.index in breakable()][:3]
    assert broken(evaluate(model, cases=cases)) == {case.index for case in cases}


def test_a_model_with_no_twin_gets_the_other_searches_and_a_notice():
    class Opaque(Function):
        def twin(self):
            raise InputError("It has a strange operator.")

    opaque, cases = Opaque(linear().function, 4), [case for case in cases_of() if case.index in breakable()]
    run = evaluation(opaque)
    assert run.notices == ["Gradient attacks cannot run. It has a strange operator."]
    assert broken(run.screen(cases)) == breakable()
    with pytest.raises(InputError, match="strange operator"):
        evaluation(opaque, search={"attacks": [{"kind": "apgd"}]})


def test_an_amendment_runs_its_own_methods_in_the_order_of_its_cases():
    run, cases = evaluation(), cases_of()[5::-1]
    plan = AttackPlan(attacks=(Pgd(steps=2),), baseline=(Pgd(steps=3),))
    findings = run.attack_again(cases, SearchSpec(methods=("baseline",)), plan, {})
    assert [found.index for found in findings] == [case.index for case in cases]
    assert {(made.method, made.baseline) for found in findings for made in found.attempts} == {
        ("baseline pgd-margin", True)
    }


# The classifier needs the first two pixels to rise by 0.1 in all. The detector objects if the first rises by 0.02.
SUM = Function(lambda x: torch.stack([1.1 + 0 * x[:, 0], x[:, 0] + x[:, 1]], dim=1), 2)
FIRST = Function(lambda x: x[:, :1], 1)
WATCH = {"kind": "model", "model": "first.onnx", "outputs": "scores", "threshold": 0.52}
WIDE = {"family": "linf", "epsilon": 0.1}


@pytest.mark.parametrize("objective", Evasion)
def test_objectives_that_follow_the_detector_get_past_it(objective):
    record = {"kind": "pgd", "steps": 40, "detector": objective, "random_start": False, "step_size": 0.7}
    (found,) = evaluate(
        SUM, WIDE, {"attacks": [record]}, [flat_case()], second_model=FIRST, system={"reject": WATCH}
    )
    ((candidate,),) = (attempt.candidates for attempt in found.attempts)
    assert candidate.prediction == 1
    assert candidate.is_witness == (not candidate.rejected) == (objective is not Evasion.IGNORE)


def test_the_default_plan_has_every_objective_that_follows_a_detector():
    plan = evaluation(SUM, WIDE, second_model=FIRST, system={"reject": WATCH}).particulars.plan
    assert {each.detector for each in plan.attacks if isinstance(each, Pgd)} == set(Evasion)


def test_a_detector_with_no_gradient_is_passed_by_its_scores(monkeypatch):
    run = evaluation(SUM, WIDE, second_model=FIRST, system={"reject": WATCH})
    monkeypatch.setattr(type(run.protocol.system.reject), "has_gradient", False)
    assert broken(
        evaluate(SUM, WIDE, {"max_passes": 1000}, [flat_case()], second_model=FIRST, system={"reject": WATCH})
    ) == {0}


@pytest.mark.parametrize("access", ["gradients", "scores", "labels"])
def test_where_a_rejection_is_a_failure_the_search_causes_one(access):
    threat, rule = {"family": "linf", "epsilon": 0.03, "access": access}, {"reject": WATCH}
    findings = evaluate(
        SUM, threat, None, [flat_case()], second_model=FIRST, system=rule, failure={"rejection": "failure"}
    )
    assert witnesses(findings)[0].rejected and witnesses(findings)[0].prediction == 0


@pytest.mark.parametrize("rejection", ["safe", "failure"])
def test_a_case_whose_label_is_the_only_target_can_only_be_rejected(rejection):
    system = {"stages": [{"kind": "noise", "sigma": 0.01}], "reject": WATCH}
    failure = {"targets": 0, "rejection": rejection, "draws": 50}
    (found,) = evaluate(SUM, WIDE, SHORT, [flat_case()], second_model=FIRST, system=system, failure=failure)
    (measured,) = (
        each.measurement for made in found.attempts for each in made.candidates if each.measurement
    )
    assert measured.failures == (50 if rejection == "failure" else 0)


def test_on_a_noisy_system_the_chance_of_failing_reaches_its_closed_form():
    problem, sigma = LinearProblem.random(count=10, classes=2), 0.05
    problem = LinearProblem(problem.weights, problem.bias, problem.levels // 2 + 64, problem.labels)
    spread = sigma * np.linalg.norm(problem.weights[0] - problem.weights[1])
    threat, system = {"family": "linf", "epsilon": 0.02}, {"stages": [{"kind": "noise", "sigma": sigma}]}
    for found in evaluate(linear(problem), threat, {"max_passes": 1500}, cases_of(problem), system=system):
        (measured,) = (
            each.measurement for made in found.attempts for each in made.candidates if each.measurement
        )
        assert (
            measured.low
            <= stats.norm.cdf(-problem.least_leads(found.index, 0.02).min() / spread)
            <= measured.high
        )
        assert all(attempt.outcome is not Outcome.ERROR for attempt in found.attempts)
