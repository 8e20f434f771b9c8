"""The result page names the figure to quote, in words that claim no more than the evidence."""

import re
from pathlib import Path

import pytest

import evalsite
from evalsite.campaigns import lifecycle
from evalsite.campaigns.models import Campaign, Status
from evalsite.campaigns.words.glossary import TERMS
from tests.evalsite.pages.looking import url, words
from tests.evalsite.pages.test_diagnostics import BLIND, QUANTISED
from tests.support import campaigns


@pytest.fixture
def card(evaluator):
    def read(campaign):
        page = words(evaluator.get(url("result", campaign)))
        return page.partition("What to hand over")[2].partition("Before you rely on it")[0]

    return read


def test_a_decided_campaign_has_one_figure_and_a_report_to_send(finished, evaluator, card):
    assert "Quote a robust accuracy of exactly 50%" in card(finished)
    assert "Not final" not in card(finished)
    # Tables give 11.81% to 88.19% for 3 of 6.
    assert "in the range 11.8% to 88.2%, with 95% confidence" in card(finished)
    response = evaluator.get(url("result", finished))
    assert "Right when clean83.33%" in words(response)
    link = re.search(r'href="([^"]*)">Download the report<', response.text)[1]
    assert "exactly 50% of 6 cases" in words(evaluator.get(link))


def test_without_proofs_it_is_only_an_upper_limit(evaluator, card):
    told = card(campaigns.linf_campaign(evaluator.user, search={"methods": ["attack"]}))
    assert "Quote a robust accuracy of at most 50%" in told and "Nothing is proved" in told


def test_a_partly_proved_campaign_needs_both_ends(finished, card):
    finished.cases.filter(index=0).update(state="unbroken")
    assert "at least 33.33% and at most 50%" in card(finished) and "Give both ends" in card(finished)


def test_unfinished_work_is_not_final(running, evaluator, card):
    assert card(running) == ""
    assert "Right when clean" not in words(evaluator.get(url("result", running)))
    lifecycle.cancel(running, evaluator.user)
    assert "Not final. The work never finished on 6 cases." in card(running)


def test_a_campaign_cancelled_after_its_last_case_is_not_final(finished, card):
    Campaign.objects.update(status=Status.CANCELLED)
    assert "Not final. The campaign was cancelled" in card(finished)


def test_a_narrower_failure_event_is_pointed_out(evaluator, card):
    campaign = campaigns.linf_campaign(evaluator.user, failure={"targets": [1]})
    assert "counts only if the system is pushed to class 1" in card(campaign)


def test_a_random_systems_figure_says_what_holding_means(evaluator, card):
    noisy = {"stages": [{"kind": "noise"}]}
    search = {"methods": ["attack"], "attacks": [{"kind": "pgd", "steps": 2}], "diagnostics": False}
    cases = campaigns.LINF_CASES[:1]
    told = card(
        campaigns.linf_campaign(
            evaluator.user, cases=cases, system=noisy, search=search, failure={"draws": 50}
        )
    )
    assert "shown to fail at least 50% of the time" in told and "fair sample" not in told


def test_a_failing_attack_is_not_final_and_is_told_once(evaluator, card):
    campaign = campaigns.linf_campaign(
        evaluator.user, cases=campaigns.LINF_CASES[1:3], system=QUANTISED, search=BLIND
    )
    assert "Not final. The diagnostics leave doubt" in card(campaign)
    assert "only that no failure is known to be valid" in card(campaign)
    page = words(evaluator.get(url("result", campaign)))
    assert page.count("The attack may be failing") == 1 < page.count("at fault: stage 1")
    assert words(evaluator.get(url("diagnostics", campaign))).count("Run the remedy") == 1


def test_it_is_final_once_readers_have_judged(rotated, reader, card):
    assert "at most 66.67% of 3 cases, or at most 0% if every contested" in card(rotated)
    assert "Finish the study" in card(rotated)
    campaigns.judge_all(rotated, reader.user, campaigns.ACROSS)
    assert "at most 33.34%" in card(rotated) and "Not final" not in card(rotated)


def test_a_conflict_leaves_nothing_to_quote(finished, evaluator, card):
    finished.cases.filter(index=0).update(state="conflict")
    assert "contradicts itself" in card(finished) and "Quote" not in card(finished)
    assert "contradict each other on 1 case" in words(evaluator.get(url("result", finished)))


def test_the_glossary_holds_just_the_terms_that_pages_ask_for():
    templates = "".join(file.read_text() for file in Path(evalsite.__file__).parent.rglob("*.html"))
    asked = " ".join(re.findall(r"{% words (.*?) %}", templates))
    assert set(re.findall(r"\w+", " ".join(re.findall(r'"(.*?)"', asked)))) == set(TERMS)
