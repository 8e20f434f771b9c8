"""Access, the ledger and its limits."""

import itertools
from dataclasses import replace

import pytest

from solver.attacks import gateway
from solver.attacks.apgd import Apgd
from solver.attacks.gateway import Overreach
from solver.attacks.square import Square
from solver.cost import Cost
from solver.errors import InputError
from solver.evidence import Outcome
from solver.threats.linf import LInf
from tests.solver.attacks.support import attack, breakable, broken, cases_of, evaluate, evaluation, linear

NOISE = {"kind": "noise", "sigma": 0.02}
SQUEEZE = {"kind": "squeeze", "stage": {"kind": "quantize", "levels": 16}, "threshold": 0.2}


def threat(access):
    return {"family": "linf", "epsilon": 0.04, "access": access}


def counted():
    """A model, and the sizes of the batches that reach it."""
    sizes = []
    return linear(then=lambda scores: sizes.append(len(scores)) or scores), sizes


@pytest.mark.parametrize("kind", ["apgd", "pgd"])
def test_twenty_steps_with_eight_draws_are_160_pairs(kind):
    search = {"attacks": [{"kind": kind, "steps": 20, "draws": 8}]}
    for found in evaluate(search=search, system={"stages": [NOISE]}, cases=cases_of()[:3]):
        assert [attempt.cost for attempt in found.attempts] == [Cost(160, 160, 160)]


@pytest.mark.parametrize("cap", [1, 37, 400])
@pytest.mark.parametrize(
    "system",
    [{}, {"reject": SQUEEZE}, {"stages": [NOISE], "reject": SQUEEZE, "aggregate": {"draws": 3}}],
    ids=["plain", "guarded", "voting"],
)
def test_the_ledger_is_what_the_model_saw_and_never_passes_the_cap(system, cap):
    model, sizes = counted()
    search = {"max_passes": cap, "methods": ["attack", "baseline"], "selection_draws": 5}
    findings = evaluate(model, search=search, system=system, failure={"draws": 20}, cases=cases_of()[:6])
    spent = [sum(attempt.cost.forward for attempt in found.attempts) for found in findings]
    judging = sum(attempt.validation.forward for found in findings for attempt in found.attempts)
    assert max(spent) <= cap
    assert sum(spent) + judging + sum(found.clean.cost.forward for found in findings) == sum(sizes)
    assert any(attempt.details["stop"] == "cap" for found in findings for attempt in found.attempts)


@pytest.mark.parametrize(("access", "kind"), [("scores", "apgd"), ("labels", "pgd"), ("labels", "square")])
def test_a_protocol_may_not_name_an_attack_beyond_its_access(access, kind):
    with pytest.raises(InputError, match=f"only {access}") as raised:
        evaluation(threat=threat(access), search={"attacks": [{"kind": "random"}, {"kind": kind}]})
    assert raised.value.place == "search.attacks.1"


def test_an_attack_that_understates_its_needs_is_stopped(monkeypatch):
    monkeypatch.setattr(Apgd, "access", Square.access)
    with pytest.raises(Overreach):
        attack(Apgd(), threat=LInf(epsilon=0.04, access="scores"))


@pytest.mark.parametrize("access", ["scores", "labels"])
def test_weaker_attackers_never_touch_the_twin(access):
    model = replace(linear(), copy=lambda _: pytest.fail("the twin ran"))
    findings = evaluate(model, threat(access), {"max_passes": 300, "methods": ["attack", "baseline"]})
    assert set() < broken(findings) <= breakable()
    leads = [attempt.details["lead"] for found in findings for attempt in found.attempts]
    assert any(leads) == (access == "scores")


def test_each_case_gets_its_own_share_of_time(monkeypatch):
    """The clock moves a second for each batch, and the limit is a second for each case."""
    monkeypatch.setattr(gateway, "time", type("Clock", (), {"monotonic": itertools.count().__next__}))
    standing = [case for case in cases_of() if case.index not in breakable()][:4]
    for found in evaluate(search={"time_limit": 1, "attacks": [{"kind": "pgd"}] * 2}, cases=standing):
        assert [(each.outcome, each.cost.backward) for each in found.attempts] == [(Outcome.TIMEOUT, 4)]


def test_a_cancelled_run_spends_nothing_more():
    for found in evaluation().screen(cases_of(), lambda: True):
        assert [(each.outcome, each.cost) for each in found.attempts] == [(Outcome.TIMEOUT, Cost())]
