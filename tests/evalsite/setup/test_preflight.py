import io

import numpy as np
import pytest
import tomli_w

from evalsite.campaigns import from_file, lifecycle
from evalsite.campaigns.models import Campaign
from solver.errors import InputError
from solver.preflight import Observation
from tests.evalsite.setup.pages import Page, submit, upload, url
from tests.support import campaigns

RIGHT_ANSWERS = [direction for direction, _, _ in campaigns.LINF_CASES]
MISDECLARED = {"outputs": "probabilities", "reject": {"kind": "confidence", "threshold": 0.5}}


def npy(array):
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


def review_with_production(client, draft, content):
    submit(
        client, url("setup-system", draft), {"data.production_outputs:upload": upload("live.npy", content)}
    )
    return client.get(url("setup-review", draft))


def test_what_the_review_shows_is_stored_at_launch(client, draft):
    page = review_with_production(client, draft, npy(RIGHT_ANSWERS))
    assert "passed its checks" in page.text
    client.post(url("launch", draft), Page(page).values)
    assert [Observation(**found) for found in Campaign.objects.get().preflight] == page.context["passed"]


def test_other_production_outputs_are_pointed_out(client, draft):
    page = review_with_production(client, draft, npy([campaigns.BLANK] * 6))
    assert [found.place for found, _ in page.context["faults"]] == ["data.production_outputs"]


def test_a_blocking_fault_refuses_launch(client, evaluator):
    draft = campaigns.make_draft(evaluator, system=MISDECLARED)
    page = client.get(url("setup-review", draft))
    assert "cannot be launched yet" in page.text and url("launch", draft) not in page.text
    assert f'href="{url("setup-system", draft)}#id-system-outputs"' in page.text
    client.post(url("launch", draft), {"reviewed": page.context["protocol_sha256"]})
    assert Campaign.objects.get().is_draft


def test_unreadable_production_outputs_lead_back_to_their_field(client, draft):
    page = review_with_production(client, draft, npy([0, 1]))
    assert page.context["fix"].url == url("setup-system", draft) + "#id-data-production_outputs"


def test_a_warning_is_shown_and_kept(client, evaluator):
    draft = campaigns.make_draft(evaluator, system={"reject": {"kind": "confidence", "threshold": 0.5}})
    page = client.get(url("setup-review", draft))
    assert "before you launch" in page.text and url("launch", draft) in page.text
    (warning, _), *_ = page.context["faults"]
    assert warning.model_dump() in lifecycle.launch(draft, evaluator).preflight


def test_a_blocking_fault_in_a_campaign_file_is_bad_input(db, tmp_path):
    (tmp_path / "bars.onnx").write_bytes(campaigns.model_bytes())
    (tmp_path / "bars.npz").write_bytes(campaigns.data_bytes(campaigns.LINF_CASES))
    files = {"system": MISDECLARED | {"model": "bars.onnx"}, "data": {"inputs": "bars.npz"}}
    (tmp_path / "campaign.toml").write_text(tomli_w.dumps(files | {"threat": campaigns.LINF_THREAT}))
    with pytest.raises(InputError, match=r"campaign\.toml: system\.outputs"):
        from_file.start_or_resume(tmp_path / "campaign.toml")
    assert not Campaign.objects.exists()
