import csv
import io
import re

import pytest

from adjudication import managing
from evalsite.audit.comparing import protocols, views
from evalsite.campaigns import members
from evalsite.campaigns.models import Campaign, Role
from tests.evalsite.pages.looking import unblinded, url, words
from tests.support import campaigns
from tests.support.campaigns import ACROSS, DOWN, LINF_THREAT

# A bar leads by its brightness, less the other class's head start, and the threat can take 0.2 of that.
DIM = [(DOWN, 0.35 + step / 100, DOWN) for step in range(7)]
BRIGHT, EXTRA = (ACROSS, 1.0, ACROSS), (ACROSS, 0.7, ACROSS)


def case_links(response):
    return [
        (int(pk), int(index))
        for pk, index in re.findall(r'href="/campaigns/(\d+)/cases/(\d+)/"', response.text)
    ]


def test_two_models_are_compared_on_the_cases_that_they_share(finish, evaluator, monkeypatch):
    plain = finish(LINF_THREAT, [*DIM, BRIGHT, (ACROSS, 0.5, ACROSS)])
    leaning = finish(
        LINF_THREAT, [BRIGHT, EXTRA, *DIM, (ACROSS, 0.5, DOWN)], head_start=0.3, name="<i>Leaning"
    )
    address = url("comparison", plain, leaning.pk)
    assert address in evaluator.get(url("compare", plain)).text

    response = evaluator.get(address)
    page = words(response)
    assert "They share 8 cases" in page and "1 only in A, and 2 only in B" in page
    assert (
        "A has more proofs, by more than chance explains. A is proved robust on 8 of 8 cases, and B on 1."
        in page
    )
    assert "A has fewer failures found" in page and "p = 0.015" in page  # 2 / 2 ** 7
    assert "System: model" in page and "<i>" not in response.text
    assert case_links(response) == [
        link for at in range(7) for link in [(plain.pk, at), (leaning.pk, at + 2)]
    ]
    assert "B has more proofs" in words(evaluator.get(url("comparison", leaning, plain.pk)))
    assert case_links(evaluator.get(address, {"show": "certified.certified"})) == [
        (plain.pk, 7),
        (leaning.pk, 0),
    ]
    assert evaluator.get(address, {"show": "nonsense"}).status_code == 404
    monkeypatch.setattr(views, "PAIRS_ON_A_PAGE", 5)
    assert case_links(evaluator.get(address, {"show": "failing-b", "page": 2}))[::2] == [
        (plain.pk, 5),
        (plain.pk, 6),
    ]

    rows = list(csv.DictReader(io.StringIO(evaluator.get(url("comparison-csv", plain, leaning.pk)).text)))
    assert unblinded(evaluator, leaning) == list(range(10))
    assert [(row["case_a"], row["case_b"], row["state_b"], row["tested"]) for row in rows[6:]] == [
        ("6", "8", "broken", "yes"),
        ("7", "0", "certified", "yes"),
        ("8", "", "", "no"),
        ("", "1", "certified", "no"),
        ("", "9", "clean_failure", "no"),
    ]


def test_what_measures_something_else_draws_no_conclusion(finish, evaluator):
    usual = finish(LINF_THREAT, [BRIGHT])
    for differing, other in {
        "threats": finish({"family": "linf", "epsilon": 0.1000001}, [BRIGHT]),
        "failure events": finish(LINF_THREAT, [BRIGHT], failure={"targets": [2]}),
        "class lists": finish(LINF_THREAT, [BRIGHT], classes=["a", "b", "c"]),
        "threats and validity rules": finish(campaigns.ROTATION_THREAT, [BRIGHT]),
    }.items():
        page = words(evaluator.get(url("comparison", usual, other.pk)))
        assert f"The {differing} differ" in page
        assert "no conclusion is drawn" in page and "McNemar" not in page and "They share 1 case" in page
    longer = finish(LINF_THREAT, [BRIGHT], search={"time_limit": 9})
    page = words(evaluator.get(url("comparison", usual, longer.pk)))
    assert (
        "Search: time limit 120 9" in page
        and "The searches differ" in page
        and "No difference is shown" in page
    )
    assert "no case in common" in words(
        evaluator.get(url("comparison", usual, finish(LINF_THREAT, [EXTRA]).pk))
    )


def test_only_settings_that_decide_validity_rule_out_a_conclusion(rotate):
    usual, trained = rotate(), rotate(qualification=0.5)
    assert [(each.place, each.obstacle) for each in protocols.differences(usual, trained)] == [
        ("validity.qualification", "")
    ]
    managing.revise(trained.study, None, "Look twice.")
    assert protocols.obstacles(protocols.differences(usual, trained)) == ["validity rules"]


def test_the_comparison_follows_new_evidence(rotate, evaluator, reader):
    first, second = rotate(reads=1), rotate(reads=1)
    address = url("comparison", first, second.pk)
    assert case_links(evaluator.get(address)) == []
    members.grant(first, reader.user, Role.READER, None)
    campaigns.judge_all(first, reader.user, ACROSS)
    assert len(case_links(evaluator.get(address, {"show": "broken.contested"}))) == 2


def test_both_campaigns_must_be_the_users_to_inspect(rotate, evaluator, auditor, reader, outsider):
    here, there = rotate(), rotate()
    members.grant(here, auditor.user, Role.AUDITOR, None)
    members.grant(there, auditor.user, Role.READER, None)
    members.grant(here, reader.user, Role.READER, None)

    def statuses(client, first, second):
        return [
            client.get(url("comparison", first, second.pk)).status_code,
            client.get(url("comparison-csv", first, second.pk)).status_code,
            client.post(url("comparison-reveal", first, second.pk)).status_code,
        ]

    for client in (auditor, reader, outsider):
        assert statuses(client, here, there) == statuses(client, there, here) == [404] * 3
    assert "no other campaign" in words(auditor.get(url("compare", here)))
    assert (
        reader.get(url("compare", here)).status_code == outsider.get(url("compare", here)).status_code == 404
    )
    draft = campaigns.make_draft(evaluator.user)
    assert statuses(evaluator, here, here) == statuses(evaluator, here, draft) == [404] * 3

    members.grant(there, auditor.user, Role.AUDITOR, None)
    assert "Replay" not in words(auditor.get(url("comparison", here, there.pk)))
    for client in (auditor, reader, outsider):
        assert client.get(url("replay", here)).status_code == 404
        assert client.post(url("replay-start", here, there.pk)).status_code == 404
        assert client.post(url("replay-another", here)).status_code == 404
    members.grant(here, auditor.user, Role.EVALUATOR, None)
    assert auditor.post(url("replay-start", here, there.pk)).status_code == 404, "they only audit the old one"
    assert Campaign.objects.count() == 3 and not here.amendments.exists()


@pytest.mark.parametrize("reads_for", ["here", "there"])
def test_a_reader_of_either_study_sees_no_case_until_they_ask(rotate, evaluator, reads_for):
    both = {"here": rotate(), "there": rotate()}
    here, there = both.values()
    members.grant(both[reads_for], evaluator.user, Role.READER, None)
    address, cell = url("comparison", here, there.pk), {"show": "contested.contested"}
    response = evaluator.get(address, cell)
    assert "The cases are hidden" in words(response) and not case_links(response)
    assert evaluator.get(url("comparison-csv", here, there.pk)).status_code == 302
    assert unblinded(evaluator, here) == []

    shown = evaluator.post(
        url("comparison-reveal", here, there.pk) + "?show=contested.contested", follow=True
    )
    assert case_links(shown) == [(here.pk, 0), (there.pk, 0)] and unblinded(evaluator, here) == [0]
    assert [each.log.filter(event="unblind").count() for each in (here, there)] == [1, 1]
