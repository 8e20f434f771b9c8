import re
from html import unescape

import pytest

from adjudication.agreement import agreement
from adjudication.models import Judgment, Round
from evalsite.audit.reporting import case_lists, gathering, rendering, showing
from evalsite.campaigns import members
from evalsite.campaigns.figures.study.reads import counts_of
from evalsite.campaigns.figures.versions import version_of
from evalsite.campaigns.history import log
from evalsite.campaigns.models import Role
from evalsite.campaigns.showing import gallery
from tests.evalsite.findings.conftest import launched
from tests.evalsite.pages.looking import unblinded, url, words
from tests.support import campaigns as bars
from tests.support.readers import enlist, read_all, read_one, script


@pytest.mark.parametrize("name", ["finished", "eventful"])
def test_every_count_leads_to_that_many_cases_in_the_site_and_offline(request, auditor, name):
    campaign = request.getfixturevalue(name)
    page = auditor.get(url("report", campaign)).text
    links = re.findall(rf'href="{url("cases", campaign)}\?([^"]*)">(\d+)<', page)
    lists = auditor.get(url("report_export", campaign, "json")).json()["case_lists"]
    assert len(links) > 20
    for query, count in links:
        found = sorted(gallery.matching(campaign, unescape(query)).values_list("index", flat=True))
        assert len(found) == int(count), query
        assert case_lists.indexes_in(lists[unescape(query)]) == found
    exported = auditor.get(url("report_export", campaign, "html"))
    assert exported.text == rendering.html_of(gathering.figures(campaign), campaign.protocol)
    assert exported["Content-Disposition"].startswith("attachment")


def test_only_inspectors_get_it(finished, reader, outsider, auditor):
    for address in (url("report", finished), url("report_export", finished, "csv")):
        assert [person.get(address).status_code for person in (reader, outsider, auditor)] == [404, 404, 200]
    assert auditor.get(url("report_export", finished, "pdf")).status_code == 404


def test_someone_who_may_yet_judge_sees_no_case_until_they_ask(rotated, evaluator):
    members.grant(rotated, evaluator.user, Role.READER, None)
    page = evaluator.get(url("report", rotated)).text
    assert 'id="withheld"' in page and "data:image" not in page
    assert [
        evaluator.get(url("report_export", rotated, kind)).status_code for kind in ("html", "json", "csv")
    ] == [302, 302, 200]
    assert unblinded(evaluator, rotated) == []
    assert "data:image" in evaluator.post(url("reveal", rotated), {"page": "report"}, follow=True).text
    assert unblinded(evaluator, rotated) == [0, 1]
    evaluator.get(url("report_export", rotated, "html"))
    assert unblinded(evaluator, rotated) == [0, 1, 2]


def test_new_judgments_show_at_once_and_make_a_sign_off_stale(rotated, auditor, monkeypatch):
    log.append(rotated.pk, "sign-off", auditor.user, version=version_of(rotated), statement="<i>Sound</i>")
    told = words(auditor.get(url("report", rotated)))
    assert (
        "is broken on none" in told
        and "the-auditor signed off this version" in told
        and "<i>Sound</i>" in told
    )
    read_all(rotated, enlist(rotated, 2))
    monkeypatch.setattr(showing, "WAIT_UP_TO", 1)
    told = words(auditor.get(url("report", rotated)))
    assert "is broken on 2" in told and "That sign-off is stale" in told and "Nobody has signed off" in told
    assert "still being worked out" in told and "What readers found" not in told
    for query in ("?whole", ""):
        assert "What readers found" in words(auditor.get(url("report", rotated) + query))


def test_alpha_kept_up_read_by_read_is_that_of_all_the_reads(evaluator):
    campaign = launched(evaluator.user, disagreement="majority")
    for person, choice in zip(enlist(campaign, 3), (bars.ACROSS, bars.DOWN, None), strict=True):
        while read_one(campaign, person, script(choice)):
            reads = Judgment.objects.filter(round=Round.FIRST).values_list("item", "reader", "answer")
            expected, found = agreement(list(reads)).alpha, counts_of(campaign.study)
            assert (found["alpha"], found["alpha_reason"]) == (pytest.approx(expected.value), expected.reason)
    assert found["reads"] == 12 and found["alpha"] is not None
