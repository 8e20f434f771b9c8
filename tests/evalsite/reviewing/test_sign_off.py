from django.utils.html import escape

from evalsite.campaigns import members
from evalsite.campaigns.figures.versions import version_of
from evalsite.campaigns.models import Role
from evalsite.campaigns.reviewing.sign_offs import sign_offs_of
from tests.evalsite.pages.looking import url, words
from tests.support import campaigns, readers

STATEMENT = "I read <b>all</b> of it"


def sign(client, campaign, version=None):
    form = {"version": version or version_of(campaign), "statement": STATEMENT}
    return client.post(url("sign-off", campaign), form, follow=True)


def test_only_later_evidence_makes_a_sign_off_stale(rotated, auditor, reader):
    read = version_of(rotated)
    assert escape(STATEMENT) in sign(auditor, rotated).text
    auditor.post(url("comment", rotated, 0), {"text": "An afterthought"})
    auditor.post(url("recheck", rotated, 0))
    campaigns.finish(rotated)
    page = words(auditor.get(url("review", rotated)))
    assert "is signed off by the-auditor" in page and "also evaluated" not in page

    readers.read_all(rotated, [reader.user])
    page = words(auditor.get(url("review", rotated)))
    assert "the sign-off is stale" in page and "What arrived: 4 verdicts, 4 judgments." in page

    assert "Read the present version" in words(auditor.get(url("review", rotated), {"version": read}))
    refused = sign(auditor, rotated, read)
    assert "Nothing was signed" in words(refused) and f"{escape(STATEMENT)}</textarea>" in refused.text
    assert [each.version for each in sign_offs_of(rotated, version_of(rotated))] == [read]


def test_it_takes_an_auditor_and_says_what_weakens_it(finished, evaluator, administrator, auditor):
    assert [sign(client, finished).status_code for client in (evaluator, administrator)] == [403, 403]
    auditor.post(url("flag", finished, 2), {"text": "Odd"})
    members.grant(finished, auditor.user, Role.EVALUATOR, None)
    members.revoke(finished, auditor.user, Role.EVALUATOR, None)
    page = words(sign(auditor, finished))
    assert "The signer also evaluated this campaign" in page and "signed with 1 case still flagged" in page
    assert "required" in words(auditor.post(url("sign-off", finished), {"version": version_of(finished)}))
    assert finished.log.filter(event="sign-off").count() == 1
