from django.contrib.auth.models import User

from evalsite.campaigns import members
from evalsite.campaigns.models import Campaign, ModelFile, Role
from tests.evalsite.setup.pages import url


def test_deleting_asks_first_and_keeps_the_files(client, draft):
    assert "Delete this draft?" in client.get(url("delete", draft)).text
    assert Campaign.objects.exists()
    client.post(url("delete", draft))
    assert not Campaign.objects.exists() and ModelFile.objects.exists()


def test_a_draft_with_a_log_vanishes_but_its_log_stays(client, draft, evaluator):
    administrator = User.objects.create_superuser("administrator")
    members.grant(draft, administrator, Role.AUDITOR, evaluator)
    client.post(url("delete", draft))
    assert [entry.event for entry in draft.log.all()] == ["grant", "delete"]
    for user in (evaluator, administrator):
        client.force_login(user)
        assert client.get(url("setup", draft)).status_code == 404
