import base64
import re

import numpy as np
import pytest

from evalsite.campaigns.inputs import depositing, drafts
from evalsite.campaigns.models import Campaign
from solver.encoding import Encoding
from tests.evalsite.setup.pages import Page, npz, resubmit, submit, url
from tests.support.networks import dense_network


def saved():
    return drafts.protocol_of(Campaign.objects.get())


@pytest.mark.parametrize(("channels", "epsilon"), [(1, "0.1"), (3, "8/255")])
def test_the_first_choices_suit_the_data(client, evaluator, channels, epsilon):
    model = dense_network([np.ones((2, channels * 4))], [np.zeros(2)], (channels, 2, 2))
    data = npz(images=np.zeros((300, channels, 2, 2)), labels=np.zeros(300))
    files = (
        depositing.add_model("m.onnx", model, evaluator),
        depositing.add_data("d.npz", data, "", None, evaluator),
    )
    values = Page(client.get(url("setup-threat", drafts.create_draft({}, *files, evaluator)))).values
    assert (values["data.cases"], values["threat.epsilon"]) == (["0:200"], [epsilon])


def test_continuing_saves_the_choices(client, draft):
    changes = {
        "data.cases": "1:4",
        "threat.epsilon": "8/255",
        "search.methods": "verify",
        "seed": str(2**62 + 1),
    }
    assert submit(client, url("setup-threat", draft), changes).url == url("setup-review", draft)
    protocol = saved()
    assert (protocol.data.cases, protocol.threat.epsilon) == ("1:4", 8 / 255)
    assert (protocol.methods, protocol.seed) == (("verify",), 2**62 + 1)


def test_every_mistake_is_shown_beside_its_field(client, draft):
    typed = {"threat.epsilon": "8", "search.time_limit": "soon", "data.cases": "5:2", "seed": "nan"}
    page = Page(submit(client, url("setup-threat", draft), typed))
    assert set(page.errors) == set(typed)
    assert "8/255" in page.errors["threat.epsilon"]
    assert {name: page.values[name][0] for name in typed} == typed
    assert Campaign.objects.get().draft == draft.draft


def test_cases_must_lie_in_the_data(client, draft):
    page = Page(submit(client, url("setup-threat", draft), {"data.cases": "0:7"}))
    assert "past the end" in page.errors["data.cases"]


def test_changing_family_drops_only_what_no_longer_applies(client, draft):
    changes = {"threat": "semantic", "validity.oracle": "assumed", "search.time_limit": "7"}
    resubmit(client, submit(client, url("setup-threat", draft), changes, htmx=True))
    protocol = saved()
    assert [transform.kind for transform in protocol.threat.transforms] == ["rotate", "translate"]
    assert (protocol.methods, protocol.oracle, protocol.search.time_limit) == (("grid",), "human", 7)


@pytest.mark.parametrize("high", ["10000", "1e30", "inf", "", "9" * 400])
def test_the_picture_survives_whatever_is_half_typed(client, draft, high):
    values = Page(submit(client, url("setup-threat", draft), {"threat": "semantic"}, htmx=True)).values
    text = client.post(url("setup-preview", draft), values | {"threat.transforms.1.pixels.1": high}).text
    assert ("No picture yet" in text) == (high != "10000")


def test_the_picture_shows_the_unsaved_threat(client, draft):
    values = Page(client.get(url("setup-threat", draft))).values | {"threat.epsilon": "51/255"}
    encoded = re.findall(r'base64,([^"]+)"', client.post(url("setup-preview", draft), values).text)
    original, changed = (Encoding.UINT8.from_bytes(base64.b64decode(text)) for text in encoded[:2])
    assert np.abs(changed - original).max() == pytest.approx(51 / 255)
    assert "negative" in client.post(url("setup-preview", draft), values | {"threat.epsilon": "-1"}).text
