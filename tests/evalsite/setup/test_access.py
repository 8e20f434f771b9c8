import pytest

from evalsite.campaigns.models import Campaign
from tests.evalsite.setup.pages import url

PAGES = [
    "setup",
    "setup-system",
    "setup-choose",
    "setup-threat",
    "setup-understood",
    "setup-abilities",
    "setup-study",
    "setup-review",
    "delete",
]
ACTIONS = [
    "setup-system",
    "setup-threat",
    "setup-preview",
    "setup-study",
    "setup-needs",
    "launch",
    "clone",
    "delete",
]


@pytest.mark.parametrize("role", ["auditor", "reader", "outsider"])
def test_only_evaluators_reach_a_draft(client, draft, become, role):
    become(role, draft)
    assert {client.get(url(name, draft)).status_code for name in PAGES} == {404}
    assert {client.post(url(name, draft)).status_code for name in ACTIONS} == {404}
    assert Campaign.objects.get().draft == draft.draft


def test_strangers_are_asked_to_sign_in(client, draft):
    client.logout()
    for address in [url("new"), url("import"), url("export", draft), *(url(name, draft) for name in PAGES)]:
        assert "sign-in" in client.get(address).url


def test_an_empty_post_changes_nothing(client, draft):
    for name in ["setup-system", "setup-threat", "setup-preview", "launch"]:
        assert client.post(url(name, draft)).status_code in (200, 302)
    stored = Campaign.objects.get()
    assert stored.is_draft and stored.draft == draft.draft
