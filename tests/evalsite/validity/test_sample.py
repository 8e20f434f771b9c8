import pytest
from django.contrib.auth.models import User
from django.db import connection
from django.test.utils import CaptureQueriesContext

from evalsite.audit.reporting import gathering
from evalsite.campaigns import members
from evalsite.campaigns.models import Assessment, Role
from tests.evalsite.pages.looking import url, words
from tests.support import campaigns as bars
from tests.support.bundles import candidate_rows
from tests.support.campaigns import ACROSS, DOWN

CASES = [(ACROSS, 1 - number / 50, ACROSS) for number in range(16)]
GRID = {"methods": ["grid"]}


def drawn(campaign):
    return Assessment.objects.filter(candidate__case__campaign=campaign, inclusion__isnull=False)


def keys(campaign):
    return {int(key) for key in campaign.study.items.values_list("key", flat=True) if key.isdecimal()}


@pytest.fixture
def campaign(run):
    return run(cases=CASES, validity={"sampled_cases": 12}, search=GRID)


def test_witnesses_come_first_and_the_rates_rest_on_the_sample_alone(campaign, read):
    assert keys(campaign) == set(campaign.cases.values_list("witness", flat=True))
    assert gathering.figures(campaign)["funnel"]["rates"]["keeping"] is None
    read(campaign, ACROSS)
    sample, funnel = drawn(campaign), gathering.figures(campaign)["funnel"]
    assert set(sample.values_list("pk", flat=True)) <= keys(campaign)
    assert [each.inclusion for each in sample] == pytest.approx([12 / 16 / 4] * 12)
    failing = sample.filter(candidate__failing=True).count()
    assert 0 < failing < 12 and funnel["rates"]["failure"]["least"] == pytest.approx(failing / 12)
    assert (funnel["judged"], funnel["cases"]["failing"]) == (len(keys(campaign)), 16)
    assert sum(row["reading_inclusion"] is not None for row in candidate_rows(campaign)) == 12


def test_a_case_that_needs_regenerating_keeps_its_readers_for_that(run, read):
    threat = {"family": "semantic", "transforms": [{"kind": "rotate", "degrees": [0, 90], "grid": 12}]}
    campaign = run(threat, CASES[:4], {"sampled_cases": 4}, search=GRID | {"keep": 1, "sample": 1})
    read(campaign, DOWN)
    passing = set(drawn(campaign).filter(candidate__failing=False).values_list("pk", flat=True))
    assert passing and not passing & keys(campaign)


def test_a_small_team_is_told_that_the_states_are_settled(campaign, admin_client):
    second = User.objects.create(username="second")
    members.grant(campaign, second, Role.READER, None)
    assert "state is waiting" not in words(admin_client.get(url("result", campaign)))
    bars.judge_all(campaign, second, ACROSS)
    page = words(admin_client.get(url("result", campaign)))
    assert "16 broken" in page and "state is waiting for readers." in page
    assert "counted both ways" in words(admin_client.get(url("validity", campaign)))


def test_more_cases_take_no_more_queries(run, campaign, admin_client):
    counts = []
    for each in (run(validity={"sampled_cases": 1}, search=GRID), campaign):
        with CaptureQueriesContext(connection) as queries:
            admin_client.get(url("validity", each))
        counts.append(len(queries))
    assert counts[0] == counts[1]
