"""Whole campaigns on the bars, behind noise or a rejection rule, from launch to bundle."""

import csv
import io
import json
import re

import numpy as np
import pytest
from scipy import stats

from evalsite.audit.bundles.exporting.writing import write_bundle
from evalsite.audit.checking.auditing import audit
from evalsite.campaigns import lifecycle
from evalsite.campaigns.figures import claims
from evalsite.campaigns.figures.limits import limits_of
from evalsite.campaigns.figures.results import results_of
from evalsite.campaigns.inputs import depositing, drafts
from evalsite.workers import performing
from solver.attacks import suites
from solver.attacks.square import Square
from solver.claim_answer import Ruling
from tests.evalsite.pages.looking import url, words
from tests.support import campaigns
from tests.support.linear import LinearProblem

pytestmark = pytest.mark.django_db
QUIET = {"diagnostics": False}
BRIEF = QUIET | {"max_passes": 50}


def bundle_of(campaign, folder):
    write_bundle(campaign, folder)
    tables = [
        list(csv.DictReader((folder / name).read_text().splitlines()))
        for name in ("cases.csv", "attempts.csv")
    ]
    return *tables, json.loads((folder / "report.json").read_text())


def test_a_random_system_reports_limits_that_hold_on_the_saved_candidates(tmp_path):
    system, failure = {"stages": [{"kind": "noise", "sigma": 0.05}]}, {"draws": 300}
    campaign = campaigns.linf_campaign(None, system=system, failure=failure, search=QUIET)
    cases, attempts, report = bundle_of(campaign, tmp_path)
    assert [row["state"] for row in cases] == [
        s.replace("certified", "unbroken") for s in campaigns.LINF_STATES
    ]
    for row in cases:
        image = np.load(tmp_path / row["artifact"])[0]
        noisy = np.clip(image + np.random.default_rng(0).normal(0, 0.05, (4000, *image.shape)), 0, 1)
        across, down = noisy[:, campaigns.MIDDLE].sum(1), noisy[:, :, campaigns.MIDDLE].sum(1)
        chance = ((down > across) != int(row["label"])).mean()
        assert float(row["failure_low"]) <= chance <= float(row["failure_high"])
        limits = stats.binomtest(int(row["failures"]), 300).proportion_ci(1 - 0.05 / 12)
        assert (float(row["failure_low"]), float(row["failure_high"])) == pytest.approx(limits)
    right = 1 - sum(int(row["failures"]) for row in cases) / (6 * 300)
    assert report["expected_accuracy"]["attacked"]["share"] == pytest.approx(right)
    spent = sum(int(row["draws"]) + int(row["validation_draws"]) for row in attempts)
    assert report["cost"]["draws"] == report["cost"]["forward"] == spent + 6 * 300


@pytest.mark.parametrize(("rejection", "state"), [("safe", "unbroken"), ("failure", "clean_failure")])
def test_a_system_that_rejects_everything_scores_nothing(rejection, state):
    system = {"reject": {"kind": "confidence", "threshold": 0.999}}
    campaign = campaigns.linf_campaign(None, system=system, failure={"rejection": rejection}, search=BRIEF)
    assert set(campaign.cases.values_list("clean_outcome", "state")) == {("rejected", state)}
    assert results_of(campaign).accuracy.ceiling == 0


def test_a_failure_under_a_larger_threat_does_not_refute_a_smaller_claim():
    def ruling(epsilon):
        faint = [(campaigns.ACROSS, 0.1 + level / 255, campaigns.ACROSS) for level in range(12)]
        campaign = campaigns.linf_campaign(None, cases=faint, claim={"epsilon": epsilon, "accuracy": 0.9})
        return claims.answer_of(campaign, results_of(campaign)).ruling

    assert (ruling(0.1), ruling(0.01)) == (Ruling.REFUTED, Ruling.NOT_REFUTED)


@pytest.mark.parametrize("smaller", [{"epsilon": 0.001}, {"access": "labels"}])
def test_a_random_system_that_is_right_as_often_as_claimed_is_not_refuted_by_a_larger_threat(smaller):
    """Each original fails on about one draw in eight, which meets this failure event but leaves the claim true."""
    campaign = campaigns.linf_campaign(
        None,
        cases=[(campaigns.ACROSS, 0.12 + level / 255, campaigns.ACROSS) for level in range(4)],
        system={"stages": [{"kind": "noise", "sigma": 0.2}]},
        failure={"probability": 0.01},
        claim={"accuracy": 0.7, **smaller},
        search=BRIEF,
    )
    found = results_of(campaign)
    assert found.accuracy.ceiling == 0 and found.expected.attacked.share < 0.7 < found.expected.clean.share
    assert claims.answer_of(campaign, found).ruling is Ruling.NOT_REFUTED


def test_no_claim_is_proved_beside_a_conflict():
    campaign = campaigns.linf_campaign(None, claim={"accuracy": 0.3})
    assert claims.answer_of(campaign, results_of(campaign)).ruling is Ruling.PROVED
    campaign.cases.filter(index=0).update(state="conflict")
    assert claims.answer_of(campaign, results_of(campaign)).ruling is Ruling.NOT_REFUTED


@pytest.mark.parametrize(("passes", "is_told"), [(3, True), (None, False)])
def test_the_report_says_when_a_budget_cut_a_search_short(passes, is_told):
    search = QUIET | {"methods": ["attack"], "attacks": [{"kind": "pgd", "steps": 5}], "max_passes": passes}
    campaign = campaigns.linf_campaign(None, cases=campaigns.LINF_CASES[:1], search=search)
    told = " ".join(limits_of(campaign, results_of(campaign)))
    assert ("In 1 unbroken case the cap on passes" in told) is is_told


def test_the_report_lists_what_the_generic_suite_missed(tmp_path, admin_client):
    """The generic suite has no gradient behind the quantiser, and a random start leaves so bright a bar ahead."""
    system = {"stages": [{"kind": "noise", "sigma": 0.01}, {"kind": "quantize", "levels": 8}]}
    threat, search = {"family": "linf", "epsilon": 0.3}, QUIET | {"selection_draws": 20}
    campaign = campaigns.linf_campaign(
        None, threat=threat, cases=[(0, 0.4, 0)], system=system, search=search, failure={"draws": 50}
    )
    (case,), _, report = bundle_of(campaign, tmp_path)
    (missed,) = report["generic_suite"]["missed"]
    assert (missed["case"], missed["feasible"], missed["artifact"]) == (0, True, case["artifact"])
    assert missed["surrogates"] == [{"stage": "quantize", "surrogate": "identity"}]
    levels = np.rint(np.load(tmp_path / missed["artifact"])[0] * 7) / 7
    across, down = (np.delete(line[campaigns.MIDDLE], campaigns.MIDDLE).mean() for line in (levels, levels.T))
    assert missed["outputs"] == pytest.approx([across, down, -1], abs=0.02) and down > across
    assert list(audit(tmp_path).account.problems) == []
    page = words(admin_client.get(url("searches", campaign)))
    assert re.search(r"Case 0 pgd-margin .*identity.* Feasible, fails on 50 of 50 draws", page)


def test_workers_run_the_plan_that_was_frozen_though_the_default_has_changed(monkeypatch):
    campaign = campaigns.launch(None, cases=campaigns.LINF_CASES[2:3], search=QUIET | {"methods": ["attack"]})
    monkeypatch.setattr(suites, "adaptive", lambda traits: [Square(queries=3)])
    performing._cached_plan.cache_clear()
    (attempt,) = campaigns.finish(campaign).cases.get().attempts.all()
    frozen = json.loads(campaign.particulars_json)["plan"]["attacks"][0]
    assert attempt.details["attack"] == {key: value for key, value in frozen.items() if value is not None}


def test_a_generic_suite_that_the_cap_cut_short_has_missed_nothing(tmp_path):
    system, search = {"stages": [{"kind": "quantize", "levels": 256}]}, QUIET | {"max_passes": 30}
    campaign = campaigns.linf_campaign(None, cases=campaigns.LINF_CASES[2:3], system=system, search=search)
    cases, attempts, report = bundle_of(campaign, tmp_path)
    assert (cases[0]["state"], attempts[-1]["baseline"], attempts[-1]["outcome"]) == (
        "broken",
        "true",
        "inconclusive",
    )
    assert report["generic_suite"] == {"compared": 0, "missed": []}


def test_a_fruitless_query_attack_does_not_turn_nan_gradients_into_an_unbroken_case():
    """The root's gradient is infinite at 0, where these images have a pixel."""
    problem, images = LinearProblem.random(), io.BytesIO()
    levels = problem.levels[:1].copy()
    levels[..., 0, 0] = 0
    np.savez(images, images=levels, labels=problem.scores(np.sqrt(levels / 255)).argmax(axis=1))
    attacks = [{"kind": "pgd", "steps": 2, "random_start": False}, {"kind": "square", "queries": 5}]
    asked = {"threat": {"family": "linf", "epsilon": 1e-9}, "search": {"attacks": attacks, **QUIET}}
    model_file = depositing.add_model("roots.onnx", problem.onnx("Sqrt"), None)
    draft = drafts.create_draft(
        asked, model_file, depositing.add_data("one.npz", images.getvalue(), "", None, None), None
    )
    case = campaigns.finish(lifecycle.launch(draft, None)).cases.get()
    assert [attempt.outcome for attempt in case.attempts.all()] == ["error", "inconclusive"]
    assert case.state == "error"
