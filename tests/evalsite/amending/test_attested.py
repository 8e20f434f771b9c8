"""Every certified case has a certificate that the checker confirms, or else is solver-attested."""

from dataclasses import replace

import pytest
from django.urls import reverse

from evalsite.artifacts import store
from evalsite.campaigns import members
from evalsite.campaigns.amending import attested, reruns
from evalsite.campaigns.inputs import drafts
from evalsite.campaigns.models import Role
from evalsite.workers import runner
from solver.certificates.checker import Checker
from solver.evaluation import Evaluation
from solver.evaluation.proving import Prover
from solver.evidence import Attempt, Findings, Outcome

BALL = 'family = "linf"\nepsilon = 0.04'
LIGHTING = 'family = "semantic"\ntransforms = [{ kind = "brightness", amount = [-0.1, 0.1], grid = 2 }]'
BLUR = 'family = "blur"\nsize = [1, 2]'
ONLY_PROOFS = '[search]\nmethods = ["verify"]\n'
ONE_TARGET = "[failure]\ntargets = [1]"


def require_backed(campaign):
    """Returns the methods of the proofs that have certificates."""
    plan, proofs = drafts.plan(campaign), campaign.cases.filter(state="certified")
    checker = Checker(plan.protocol, plan.evaluation.referee.system, plan.dataset.shape)
    assert proofs
    for case in proofs:
        proof = case.attempts.filter(outcome="proved", method=case.basis).last()
        assert case.solver_attested == proof.solver_attested == (proof.certificate_id is None)
        if proof.certificate_id:
            (original,) = plan.dataset.cases([case.index])
            assert checker.check(original, store.read(proof.certificate_id)).confirmed
    return {case.basis for case in proofs if not case.solver_attested}


def solve_again(campaign, **options):
    amendment = reruns.start(campaign, reruns.SOLVE_ATTESTED, 20, None, **options)
    runner.drain("far:1")
    return attested.outcome_of(amendment)


@pytest.fixture
def vouched(finish, monkeypatch):
    """Every case that is right when clean was called safe with no certificate, though some can be broken."""
    with monkeypatch.context() as patch:
        said = [Attempt("mip", Outcome.PROVED, objective="feasibility", status="INFEASIBLE")]
        patch.setattr(
            Evaluation, "_search", lambda _, cases, __: [Findings(each.index, said) for each in cases]
        )
        return finish(more="[search]\ntime_limit = 3")


@pytest.mark.parametrize(
    ("threat", "more"),
    [
        ('family = "linf"\nepsilon = 0', ONLY_PROOFS),
        ('family = "linf"\nepsilon = "8/255"\nencoding = "uint8"', ONLY_PROOFS + "[failure]\nmargin = 0.5"),
        ('family = "l2"\nepsilon = 0.2', ONLY_PROOFS + 'objective = "worst"'),
        (BALL, ONLY_PROOFS + ONE_TARGET),
        (BLUR, ONLY_PROOFS + 'objective = "closest"\n' + ONE_TARGET),
        (LIGHTING, ONE_TARGET),
    ],
)
def test_each_kind_of_proof_is_stored_with_a_certificate(finish, threat, more):
    campaign = finish(threat=threat, more=more)
    assert ("its label is the only target" in require_backed(campaign)) == (ONE_TARGET in more)
    assert reruns.cases_for(campaign, reruns.SOLVE_ATTESTED) == []


def test_a_retry_stores_certificates(timed_out):
    reruns.start(timed_out, reruns.RETRY_OPEN, 30, None)
    runner.drain("far:1")
    assert require_backed(timed_out)


def test_a_verdict_of_highs_is_attested_until_it_is_solved_again(finish):
    campaign = finish(threat=BLUR, more=ONLY_PROOFS + 'tightening = "interval_arithmetic"')
    assert require_backed(campaign) == set()
    assert solve_again(campaign) == "1 case proved with a certificate."
    assert require_backed(campaign)
    assert reruns.start(campaign, reruns.SOLVE_ATTESTED, 20, None) is None


def test_a_false_verdict_becomes_a_conflict(vouched, problem):
    assert require_backed(vouched) == set()
    truth, told = problem.states(0.04), solve_again(vouched)
    states = list(vouched.cases.values_list("state", flat=True))
    assert states == [state.replace("broken", "conflict") for state in truth]
    assert f"{truth.count('broken')} cases now in conflict" in told
    assert vouched.cases.filter(frozen_state="certified").count() == 14


@pytest.mark.parametrize(
    ("last", "told"), [(Outcome.TIMEOUT, "out of time"), (Outcome.PROVED, "proved again, but still")]
)
def test_without_a_certificate_highs_is_asked_and_the_verdict_stays_attested(
    vouched, monkeypatch, last, told
):
    asked = []

    def solve(self, case, search, known, cancelled, trusts_highs=True):
        asked.append(trusts_highs)
        late = Attempt("mip", Outcome.TIMEOUT)
        return replace(late, outcome=last, solver_attested=last is Outcome.PROVED) if trusts_highs else late

    monkeypatch.setattr(Prover, "solve", solve)
    assert solve_again(vouched, only=5).startswith(f"1 case {told}")
    case = vouched.cases.get(index=5)
    assert (asked, case.state, case.solver_attested) == ([False, True], "certified", True)
    assert "stays solver-attested" in case.attempts.last().reason


def test_the_buttons_solve_one_case_or_all(vouched, admin_client, problem):
    def page():
        return admin_client.get(vouched.get_absolute_url()).text

    assert "Solve solver-attested cases again (14 cases)" in page()
    index = problem.states(0.04).index("certified")
    one = reverse("campaigns:solve_again", args=[vouched.pk, index])
    assert f"case {index}, up to 12 s." in admin_client.post(one, follow=True).text
    runner.drain("far:1")
    assert "This case is not solver-attested." in admin_client.post(one, follow=True).text
    assert "1 case proved with a certificate." in page()
    assert reruns.usual_time_limit(vouched, reruns.SOLVE_ATTESTED) == 12
    admin_client.post(reverse("campaigns:rerun", args=[vouched.pk, "solve-attested"]), {"time_limit": 5})
    runner.drain("far:1")
    assert "Solve solver-attested cases again (" not in page()
    assert admin_client.post(reverse("campaigns:solve_again", args=[vouched.pk, 99])).status_code == 404


@pytest.mark.parametrize("role", [Role.AUDITOR, None])
def test_only_evaluators_solve_again(vouched, client, django_user_model, role):
    user = django_user_model.objects.create(username="member")
    if role:
        members.grant(vouched, user, role, None)
    client.force_login(user)
    response = client.post(reverse("campaigns:solve_again", args=[vouched.pk, 5]))
    assert (response.status_code, vouched.amendments.count()) == (404, 0)
