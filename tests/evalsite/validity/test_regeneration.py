import pytest
from django.urls import reverse

from adjudication.choices import UNUSABLE
from evalsite.audit.reporting import gathering, rendering
from evalsite.campaigns.amending import regeneration
from evalsite.campaigns.figures.funnels import funnel_of
from evalsite.campaigns.figures.ledger import ledger_of
from evalsite.campaigns.models import Attempt
from evalsite.workers import rows
from solver.generation.collector import OUT_OF_TIME
from tests.evalsite.pages.looking import url, words
from tests.evalsite.reporting.conftest import text_of
from tests.support import campaigns as bars
from tests.support.campaigns import ACROSS, DOWN

# Of 0, 18, 36, 54, 72 and 90 degrees, the last three fail.
THREAT = {"family": "semantic", "transforms": [{"kind": "rotate", "degrees": [0, 90], "grid": 6}]}


@pytest.fixture
def campaign(run):
    return run(THREAT, search={"methods": ["grid"], "keep": 1, "sample": 0})


def regenerate(campaign):
    amendment = regeneration.start(campaign, None)
    bars.finish(campaign)
    return amendment


def angles(campaign):
    return [round(each.parameters[0]["degrees"]) for each in campaign.cases.get().candidates.all()]


def test_a_case_stays_contested_until_its_last_failure_is_dismissed(campaign, read):
    assert regenerate(campaign) is None
    for left, answer in [(2, DOWN), (1, UNUSABLE)]:
        case = read(campaign, answer)
        assert (case.state, case.frozen_state, case.failing_unjudged) == ("contested", "contested", left)
        assert regenerate(campaign)
    case = read(campaign, DOWN)
    assert (case.state, case.frozen_state, case.failing_unjudged) == ("unbroken", "unbroken", 0)
    assert angles(campaign) == [54, 72, 90] and regenerate(campaign) is None


def test_it_costs_passes_and_counts_no_candidate_twice(campaign, read):
    read(campaign, DOWN)
    regenerate(campaign)
    case, counts = read(campaign, ACROSS), funnel_of(campaign).candidates
    assert (case.state, case.frozen_state, case.basis) == ("broken", "broken", "grid")
    assert (counts.generated, counts.feasible_failing, counts.judged, counts.failing) == (6, 3, 2, 1)
    assert ledger_of(campaign).search.forward == 12


def test_an_uncertain_witness_is_never_outweighed(campaign, read):
    read(campaign, None)
    for _ in range(2):
        regenerate(campaign)
        case = read(campaign, DOWN)
    assert (case.state, case.failing_unjudged, campaign.study.items.count()) == ("contested", 0, 4)


def test_a_search_that_ran_out_of_time_is_replayed_no_further(campaign, read):
    """Had it stopped after five candidates, the failure at 90 degrees would never have been counted."""
    Attempt._base_manager.update(reason=OUT_OF_TIME, forward=5)
    assert rows.passes_before_time_ran_out(campaign.pk, [0]) == {0: 5}
    for _ in range(2):
        read(campaign, DOWN)
        regenerate(campaign)
    assert angles(campaign) == [54, 72]


def test_a_random_system_has_one_more_measured_each_time(run, read):
    campaign = run(
        {"family": "semantic", "transforms": [{"kind": "rotate", "degrees": [0, 90], "grid": 4}]},
        system={"stages": [{"kind": "noise", "sigma": 0.001}]},
        search={"methods": ["grid"], "sample": 0, "selection_draws": 10, "diagnostics": False},
        failure={"draws": 40},
    )
    case = read(campaign, DOWN)
    assert (case.state, case.failing_unjudged, case.candidates.count()) == ("contested", 1, 4)
    assert gathering.figures(campaign)["draws_reused"] == 0
    regenerate(campaign)
    case = read(campaign, DOWN)
    assert (case.state, case.frozen_state, case.candidates.count()) == ("unbroken", "unbroken", 5)
    report = gathering.figures(campaign)
    told = text_of(rendering.html_of(report, campaign.protocol))
    assert report["draws_reused"] == 1 and "In 1 case a later candidate met the same draws again" in told
    assert "candidates meet the same selection draws" in told


@pytest.mark.parametrize(
    ("page", "action"), [(["result"], ["regenerate"]), (["case", 0], ["regenerate-case", 0])]
)
def test_the_pages_offer_it_only_when_it_is_needed(campaign, read, admin_client, page, action):
    page, action = (reverse(f"campaigns:{name}", args=[campaign.pk, *rest]) for name, *rest in (page, action))
    assert action not in admin_client.get(page).text
    assert "No case needs more" in words(admin_client.post(action, follow=True))
    read(campaign, DOWN)
    assert action in admin_client.get(page).text
    assert "Save more failures for readers: 1 case." in words(admin_client.post(action, follow=True))
    assert "2 of 3 items settled" in words(admin_client.get(url("result", bars.finish(campaign))))
