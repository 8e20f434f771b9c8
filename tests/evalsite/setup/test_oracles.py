import html
import re

import pytest

from evalsite.campaigns.inputs import drafts
from evalsite.campaigns.models import Campaign
from tests.evalsite.setup.pages import Page, resubmit, submit, url


def saved():
    return drafts.protocol_of(Campaign.objects.get())


def change(client, page, changes):
    return resubmit(client, page, changes, htmx=True)


@pytest.fixture
def page(client, draft):
    return client.get(url("setup-threat", draft))


@pytest.mark.parametrize(
    ("family", "oracles"), [("l2", ["assumed", "rule", "human"]), ("semantic", ["rule", "human"])]
)
def test_only_the_allowed_oracles_are_offered(client, page, family, oracles):
    text = change(client, page, {"threat": family}).text
    assert re.findall(r'name="validity.oracle" value="(\w+)"', text) == oracles


def test_an_oracle_follows_the_threat_unless_it_was_chosen(client, page):
    there_and_back = change(client, change(client, page, {"threat": "semantic"}), {"threat": "linf"})
    assert Page(there_and_back).values["validity.oracle"] == ["assumed"]
    chosen = change(client, change(client, page, {"validity.oracle": "rule"}), {"threat": "semantic"})
    assert Page(chosen).values["validity.oracle"] == ["rule"]


def test_a_rule_a_proxy_a_ball_and_the_methods_are_set_and_reviewed(client, page):
    page = change(client, change(client, page, {"threat": "semantic"}), {"validity.oracle": "rule"})
    page = change(client, page, {"validity.proxy": "similarity"})
    changes = {
        "validity.rule.valid_from": "0.8",
        "threat.within": "on",
        "threat.within.epsilon": "0.5",
        "search.methods": ["random", "refine"],
        "search.worst_of": "7",
    }
    review = html.unescape(client.get(resubmit(client, page, changes).url).text)
    assert (saved().rule.valid_from, saved().threat.within.epsilon) == (0.8, 0.5)
    for said in ("80% of the foreground", "gives no verdict", "distance of 0.5", "7 settings", "mildest"):
        assert said in review
    assert "Blinded readers" not in review


def test_a_rule_is_dropped_with_its_oracle(client, draft):
    page = submit(client, url("setup-threat", draft), {"validity.oracle": "rule"}, htmx=True)
    resubmit(client, page, {"validity.oracle": "human"})
    assert (saved().oracle, saved().validity.rule) == ("human", None)
