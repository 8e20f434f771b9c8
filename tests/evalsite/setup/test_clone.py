import pytest

from evalsite.campaigns import lifecycle
from evalsite.campaigns.inputs import drafts
from evalsite.campaigns.models import Campaign
from tests.evalsite.setup.pages import url
from tests.support import campaigns


@pytest.mark.parametrize("launched", [False, True])
def test_a_clone_has_the_set_up_and_nothing_else(client, draft, evaluator, become, launched):
    original = lifecycle.launch(draft, evaluator) if launched else draft
    become("reader", original)
    client.force_login(evaluator)
    response = client.post(url("clone", original))
    copy = Campaign.objects.latest("pk")
    assert response.url == url("setup-system", copy)
    assert drafts.protocol_of(copy).document() == drafts.protocol_of(original).document() | {
        "name": "Copy of Bars"
    }
    assert copy.is_draft and not copy.cases.exists()
    assert [membership.user for membership in copy.memberships.all()] == [evaluator]


def test_the_longest_name_can_be_cloned(client, evaluator):
    client.post(url("clone", campaigns.make_draft(evaluator, name="n" * 200)))
    assert drafts.protocol_of(Campaign.objects.latest("pk")).name == "Copy of " + "n" * 192
