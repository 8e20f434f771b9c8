import pytest

from adjudication.models import Judgment
from evalsite.campaigns import members
from evalsite.campaigns.jobs import leases
from evalsite.campaigns.models import Role
from evalsite.workers import identity, runner
from tests.evalsite.pages.looking import tiles, unblinded, url, words
from tests.support import campaigns


@pytest.fixture
def judge(rotated, evaluator, reader):
    """An evaluator who is also the only reader."""
    members.revoke(rotated, reader.user, Role.READER, None)
    members.grant(rotated, evaluator.user, Role.READER, None)
    return evaluator


def test_exactly_the_cases_shown_are_unblinded(rotated, auditor):
    auditor.get(url("result", rotated), {"label": campaigns.DOWN})
    assert unblinded(auditor, rotated) == [1]


def test_a_reader_is_shown_no_case_and_stays_blind(rotated, judge):
    for name in ("result", "gallery"):
        response = judge.get(url(name, rotated))
        assert "Judge now" in words(response)
        assert tiles(response) == []
    assert unblinded(judge, rotated) == []


def test_the_newest_witnesses_are_hidden_too(evaluator, auditor, staff):
    campaign = staff(campaigns.launch(evaluator.user, campaigns.ROTATION_THREAT, campaigns.ROTATION_CASES))
    members.grant(campaign, evaluator.user, Role.READER, None)
    runner.run(leases.claim(identity.worker_name()))
    assert tiles(auditor.get(url("summary", campaign)), "newest") == [0]
    assert tiles(evaluator.get(url("summary", campaign)), "newest") == []
    assert unblinded(evaluator, campaign) == []


def test_choosing_to_look_makes_later_reads_not_blind(rotated, judge):
    response = judge.post(url("reveal", rotated) + "?state=contested", follow=True)
    assert tiles(response) == [0, 1]
    campaigns.judge_all(rotated, judge.user, None)
    assert list(Judgment.objects.values_list("blind", flat=True)) == [False] * 4


def test_the_cases_appear_once_the_study_is_settled(rotated, judge):
    campaigns.judge_all(rotated, judge.user, None)
    response = judge.get(url("result", rotated))
    assert tiles(response) == [0, 1, 2]
    assert Judgment.objects.filter(blind=True).count() == 2


@pytest.mark.parametrize("name", ["case", "original", "picture", "difference", "artifact"])
def test_a_direct_fetch_unblinds_that_case_alone(rotated, judge, name):
    case = rotated.cases.get(index=1)
    key = case.index if name in ("case", "original") else case.witness_id
    assert judge.get(url(name, rotated, key)).status_code == 200
    assert tiles(judge.get(url("result", rotated))) == []
    assert unblinded(judge, rotated) == [1]
