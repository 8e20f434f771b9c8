import hashlib
import tomllib

import pytest

from evalsite.campaigns import lifecycle
from evalsite.campaigns.inputs import drafts
from tests.evalsite.setup.pages import url
from tests.support import campaigns


def test_the_file_pins_the_model(client, draft):
    document = tomllib.loads(client.get(url("export", draft)).text)
    assert document["system"]["model_sha256"] == hashlib.sha256(campaigns.model_bytes()).hexdigest()
    assert document["threat"]["epsilon"] == 0.1


@pytest.mark.parametrize(("role", "status"), [("auditor", 200), ("reader", 404), ("outsider", 404)])
def test_who_may_export(client, draft, evaluator, become, role, status):
    become(role, lifecycle.launch(draft, evaluator))
    assert client.get(url("export", draft)).status_code == status


@pytest.mark.parametrize(("name", "stem"), [('../a"\r\nb: c', "a-b-c"), ("数字", "campaign")])
def test_the_file_name_is_safe(client, evaluator, name, stem):
    response = client.get(url("export", campaigns.make_draft(evaluator, name=name)))
    assert response["Content-Disposition"] == f'attachment; filename="{stem}.toml"'
    assert tomllib.loads(response.text)["name"] == name


def test_an_unfinished_draft_says_why_it_cannot_be_exported(client, evaluator):
    response = client.get(url("export", drafts.create_draft({}, None, None, evaluator)), follow=True)
    assert "can be exported once" in response.text
