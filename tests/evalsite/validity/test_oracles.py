from dataclasses import astuple

import pytest

from evalsite.audit.reporting import gathering, rendering
from evalsite.campaigns.deriving import reading_order
from evalsite.campaigns.figures.funnels import funnel_of
from evalsite.campaigns.states import dossiers
from solver.evidence import Verdict
from solver.states import Validity
from solver.validity.rules.foreground import Foreground
from tests.evalsite.pages.looking import url, words
from tests.evalsite.reporting.conftest import text_of
from tests.support import campaigns as bars
from tests.support.bundles import candidate_rows
from tests.support.campaigns import ACROSS, DOWN

VALID, UNCERTAIN = Verdict(Validity.VALID, score=1.0), Verdict(Validity.UNCERTAIN)
TURNED, UNUSABLE = Verdict(Validity.INVALID, DOWN), Verdict(Validity.INVALID)


@pytest.fixture
def ruled(run, monkeypatch):
    """Runs under a rule that gives these verdicts at 60 and 90 degrees, where the system fails. Only one is saved."""

    def finish(at_60, at_90, original=VALID, **sections):
        def judge(rule, case, threat, parameters, inputs):
            by_angle = {60: at_60, 90: at_90}
            return [
                by_angle.get(round(each[0]["degrees"]), VALID) if each else original for each in parameters
            ]

        monkeypatch.setattr(Foreground, "judge", judge)
        search = {"methods": ["grid"], "keep": 1, "sample": 0, "selection_draws": 10, "diagnostics": False}
        return run(validity={"oracle": "rule"}, search=search, **sections)

    return finish


RULINGS = [
    (VALID, VALID, "broken"),
    (UNUSABLE, VALID, "broken"),
    (UNUSABLE, UNCERTAIN, "contested"),
    (UNCERTAIN, TURNED, "contested"),
    (UNUSABLE, TURNED, "unbroken"),
]


@pytest.mark.parametrize(("at_60", "at_90", "state"), RULINGS)
def test_a_rule_settles_saved_and_unsaved_failures_alike(ruled, at_60, at_90, state):
    campaign, valid = ruled(at_60, at_90), [at_60, at_90].count(VALID)
    case = campaign.cases.get()
    assert (case.state, case.failing_unjudged, campaign.study) == (state, 0, None)
    assert astuple(funnel_of(campaign).candidates) == (4, 4, 4, 0, 2 + valid, valid, 2)


@pytest.mark.parametrize(("at_60", "at_90", "state"), RULINGS)
def test_a_rule_settles_a_random_system_the_same_way(ruled, at_60, at_90, state):
    noisy = {"system": {"stages": [{"kind": "noise", "sigma": 0.001}]}, "failure": {"draws": 40}}
    campaign = ruled(at_60, at_90, **noisy)
    assert campaign.cases.values_list("state", "failing_unjudged").get() == (state, 0)
    assert gathering.figures(campaign)["funnel"]["rates"]["failure"] is None


def test_a_rules_rates_are_exact_and_its_word_is_in_the_bundle(ruled, admin_client):
    campaign = ruled(TURNED, VALID)
    figures, (row,) = gathering.figures(campaign), candidate_rows(campaign)
    rates = figures["funnel"]["rates"]
    assert (rates["keeping"]["low"], rates["failure"]["high"]) == (3 / 4, 1 / 3)
    assert (row["verdict"], row["verdict_source"], row["outcome"]) == ("valid", "rule", "kept_failed")
    assert "foreground stays in view" in figures["validity"]["rule"]
    assert "Validity rests on the rule" in words(admin_client.get(url("result", campaign)))
    assert "s score1" in words(admin_client.get(url("case", campaign, 0)))


def test_beside_the_rates_is_the_share_of_cases_with_a_valid_candidate(run, monkeypatch, admin_client):
    def judge(rule, case, threat, parameters, inputs):
        return [VALID if case.index == 0 or not each else UNUSABLE for each in parameters]

    monkeypatch.setattr(Foreground, "judge", judge)
    campaign = run(cases=[(ACROSS, level, ACROSS) for level in (1.0, 0.9, 0.8)], validity={"oracle": "rule"})
    report = text_of(rendering.html_of(gathering.figures(campaign), campaign.protocol))
    for page in (report, words(admin_client.get(url("validity", campaign)))):
        assert "was found for 1 of 3 cases searched (33.33%), and one that fails for 1." in page


def test_the_original_is_scored_by_the_same_rule(ruled):
    figures = gathering.figures(ruled(UNUSABLE, UNUSABLE, original=UNUSABLE))
    assert figures["states"]["contested"] == figures["outcomes"]["originals"]["unusable_answered"] == 1
    assert any("does not accept 1 untouched original" in limit for limit in figures["limits"])


@pytest.mark.parametrize(
    ("verdict", "state"), [(VALID, "broken"), (UNCERTAIN, "contested"), (TURNED, "unbroken")]
)
def test_a_norm_ball_can_have_a_rule(run, monkeypatch, verdict, state):
    def judge(rule, case, threat, parameters, inputs):
        return [VALID if (image == case.original).all() else verdict for image in inputs]

    monkeypatch.setattr(Foreground, "judge", judge)
    campaign = run(bars.LINF_THREAT, bars.LINF_CASES[1:3], {"oracle": "rule"})
    assert [case.state for case in campaign.cases.all()] == ["certified", state]
    assert gathering.figures(campaign)["funnel"]["rates"]["keeping"] is None


@pytest.mark.parametrize(("answer", "state"), [(ACROSS, "broken"), (None, "contested"), (DOWN, "unbroken")])
def test_a_norm_ball_can_have_readers(run, read, answer, state):
    campaign = run(bars.LINF_THREAT, bars.LINF_CASES[2:3], {"oracle": "human", "sampled_cases": 5})
    assert campaign.cases.values_list("state", "failing_unjudged").get() == ("contested", 1)
    assert read(campaign, answer).state == state


def test_an_assumption_is_never_counted_as_a_judgment(run, admin_client):
    campaign = run(bars.LINF_THREAT, bars.LINF_CASES)
    cases = funnel_of(campaign).cases
    assert (cases.judged, cases.assumed, cases.failing) == (0, 2, 2)
    assert "Did the changes keep" not in words(admin_client.get(url("result", campaign)))
    assert "nobody looked" in words(admin_client.get(url("validity", campaign)))
    assert "The proof covers only changes of up to 0.1" in words(admin_client.get(url("case", campaign, 0)))


def test_a_proxy_orders_the_witnesses_and_gives_no_verdict(run):
    campaign = run()
    (dossier,) = dossiers.gather(campaign, list(campaign.cases.all()))
    mildest, other = dossier.judged(Validity.UNJUDGED)
    assert reading_order.next_witness(dossier) is mildest
    mildest.proxy, other.proxy = -2.0, -1.0
    assert reading_order.next_witness(dossier) is other and dossier.tally.undecided == 2
