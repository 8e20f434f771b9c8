import hashlib
from typing import Literal

import numpy as np
import pytest

from evalsite.campaigns import from_file, lifecycle
from evalsite.campaigns.inputs import attachments, drafts
from evalsite.campaigns.models import Campaign
from solver.errors import InputError
from solver.records import FileName
from solver.system import STAGES, Stage
from tests.evalsite.setup.pages import Page, good_files, resubmit, submit, upload, url
from tests.support import campaigns
from tests.support.networks import dense_network

PLACE = "system.reject.model"
FILE = """
[system]
model = "bars.onnx"
reject = { kind = "model", model = "rules/detector.onnx", threshold = 0.9 }
[data]
inputs = "bars.npz"
[threat]
family = "linf"
epsilon = 0.1
"""


def detector(bias=0):
    return dense_network([np.zeros((1, 81))], [np.full(1, bias)], (1, 9, 9))


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def choose_detector(client, draft, content, **changes):
    page = submit(client, url("setup-system", draft), {"system.reject": "model"}, htmx=True)
    sent = {f"{PLACE}:upload": upload("detector.onnx", content), "system.reject.threshold": "0.9"}
    return resubmit(client, page, sent | changes)


def imported(client, content):
    client.post(url("import"), {"file": upload("campaign.toml", content)})
    return Campaign.objects.latest("pk")


@pytest.fixture
def guarded(client, draft):
    choose_detector(client, draft, detector())
    return Campaign.objects.get()


@pytest.fixture
def campaign_file(db, tmp_path):
    (tmp_path / "rules").mkdir()
    (tmp_path / "rules/detector.onnx").write_bytes(detector())
    (tmp_path / "bars.onnx").write_bytes(campaigns.model_bytes())
    (tmp_path / "bars.npz").write_bytes(campaigns.data_bytes(campaigns.LINF_CASES))
    (tmp_path / "campaign.toml").write_text(FILE)
    return tmp_path / "campaign.toml"


def test_an_upload_outlives_a_failed_submit_and_is_frozen(client, draft, evaluator):
    page = choose_detector(client, draft, detector(), **{"system.reject.threshold": "2"})
    assert list(Page(page).errors) == ["system.reject.threshold"] and not draft.attachments.exists()
    resubmit(client, page, {"system.reject.threshold": "0.9"})
    for step in ("setup-system", "setup-threat"):
        assert submit(client, url(step, draft)).status_code == 302
    campaign = lifecycle.launch(Campaign.objects.get(), evaluator)
    assert campaign.protocol.file_hashes == {PLACE: sha256(detector())}
    assert drafts.plan(campaign).attached(PLACE) == detector()


def test_a_damaged_detector_is_refused_beside_its_field(client, draft):
    assert list(Page(choose_detector(client, draft, detector()[:50])).errors) == [PLACE]


def test_a_file_goes_with_its_key(client, guarded):
    submit(client, url("setup-system", guarded), {"system.reject": ""})
    assert drafts.protocol_of(Campaign.objects.get()).file_hashes is None
    assert not guarded.attachments.exists()


def test_files_follow_their_stages(client, draft, monkeypatch):
    class Masked(Stage):
        kind: Literal["masked"] = "masked"
        mask: FileName

    assert len(STAGES)
    monkeypatch.setitem(STAGES._parts, "masked", Masked)
    page = client.get(url("setup-system", draft))
    for position, content in enumerate([b"first", b"second"]):
        page = resubmit(client, page, {"system.stages:add": "masked"}, htmx=True)
        page = resubmit(
            client, page, {f"system.stages.{position}.mask:upload": upload("m", content)}, htmx=True
        )
    resubmit(client, page)
    resubmit(client, submit(client, url("setup-system", draft), {"system.stages:raise": "1"}, htmx=True))
    protocol = drafts.protocol_of(Campaign.objects.get())
    assert [attachments.read(protocol, f"system.stages.{at}.mask") for at in (0, 1)] == [b"second", b"first"]


def test_clones_and_imports_keep_the_file(client, guarded):
    client.post(url("clone", guarded))
    clone = Campaign.objects.latest("pk")
    for copy in (clone, imported(client, client.get(url("export", guarded)).content)):
        assert copy != guarded and drafts.protocol_of(copy).file_hashes == {PLACE: sha256(detector())}


def test_someone_else_is_asked_for_it_and_told_if_it_differs(client, guarded, become):
    exported = client.get(url("export", guarded)).content
    token = Page(client.get(url("setup-system", guarded))).values[f"{PLACE}:held"]
    become("auditor", guarded)
    page = client.get(url("setup", imported(client, exported)), follow=True)
    assert "bars.onnx, bars.npz, detector.onnx" in page.text
    page = resubmit(client, page, good_files() | {f"{PLACE}:held": token})
    assert list(Page(page).errors) == [PLACE]
    response = resubmit(client, page, {f"{PLACE}:upload": upload("other.onnx", detector(-1))})
    assert "pinned detector.onnx to another hash" in client.get(response.url).text


def test_a_run_resumes_only_with_the_same_file(campaign_file):
    first = from_file.start_or_resume(campaign_file)
    assert first.protocol.system.reject.model == "detector.onnx"
    assert from_file.start_or_resume(campaign_file) == first
    (campaign_file.parent / "rules/detector.onnx").write_bytes(detector(-1))
    assert from_file.start_or_resume(campaign_file) != first


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (FILE + f'[file_hashes]\n"{PLACE}" = "{"0" * 64}"', "so it is another file"),
        (FILE + f'[file_hashes]\n"system.reject.modl" = "{"0" * 64}"', f'Did you mean "{PLACE}"'),
        (FILE.replace("rules/", ""), f"{PLACE}: Cannot read"),
    ],
    ids=["hash", "place", "path"],
)
def test_a_campaign_file_with_the_wrong_file_is_refused(campaign_file, text, words):
    campaign_file.write_text(text)
    with pytest.raises(InputError, match=words):
        from_file.start_or_resume(campaign_file)
    assert not Campaign.objects.exists()
