"""Models that come by name or as a folder. The hub is never contacted."""

import json
from importlib.metadata import EntryPoint

import numpy as np
import pytest

from evalsite.campaigns import from_file, lifecycle
from evalsite.campaigns.inputs import drafts
from evalsite.campaigns.models import Campaign, ModelFile
from solver import plugins
from solver.models.huggingface import hub
from tests.evalsite.setup.pages import Page, good_files, submit, upload, url
from tests.support import campaigns

FILE = """
system.model = "{model}"
data.inputs = "bars.npz"
threat = {{ family = "linf", epsilon = 0.1 }}
"""


class Bars:
    input_shape = (1, 9, 9)
    class_names = ("bar", "bar", "blank")

    def outputs(self, images):
        return np.stack([images[:, 0, 4].sum(1), images[:, 0, :, 4].sum(1), -images.sum((1, 2, 3))], axis=1)


@pytest.fixture(autouse=True)
def installed(monkeypatch):
    entries = {"bars": EntryPoint("bars", f"{__name__}:Bars", "counterproof.models")}
    monkeypatch.setattr(plugins, "installed", lambda group: entries if group == "models" else {})


@pytest.fixture(autouse=True)
def fetched(monkeypatch, tmp_path):
    """What the hub was asked for. Its one model can be stored, but has no weights to run."""
    folder, asked = tmp_path / "tiny", []
    folder.mkdir()
    config = {"model_type": "vit", "id2label": dict(enumerate(campaigns.CLASSES))}
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "preprocessor_config.json").write_text("{}")
    (folder / "model.safetensors").write_bytes(b"")
    monkeypatch.setattr(hub, "download", lambda reference: asked.append(reference) or folder)
    return asked


def name_model(client, name):
    return submit(client, url("new"), {"model_name": name, "data.inputs": good_files()["data.inputs"]})


def test_a_plug_in_is_offered_and_lends_its_class_names(client, evaluator):
    assert "plugin:bars" in client.get(url("new")).text
    review = submit(client, name_model(client, "plugin:bars").url, {"preset": "attack"})
    assert "only query it" in review.text
    campaign = lifecycle.launch(Campaign.objects.get(), evaluator)
    assert campaign.protocol.system.model == "plugin:bars"
    assert campaign.class_names == ["bar (0)", "bar (1)", "blank"]


def test_a_hub_model_is_fetched_once_and_found_again_on_import(client, evaluator, fetched):
    assert "cannot run as it stands" in client.get(name_model(client, "owner/tiny").url).text
    submit(client, url("setup-threat", Campaign.objects.get()))
    draft = Campaign.objects.get()
    assert drafts.protocol_of(draft).data.classes == tuple(campaigns.CLASSES)
    client.post(url("import"), {"file": upload("c.toml", FILE.format(model="hf:owner/tiny").encode())})
    assert Campaign.objects.latest("pk").model_file == draft.model_file
    assert fetched == ["hf:owner/tiny"]


def test_an_import_only_offers_to_fetch(client, evaluator, fetched):
    file = upload("c.toml", FILE.format(model="hf:owner/tiny").encode())
    page = client.post(url("import"), {"file": file}, follow=True)
    assert Page(page).values["model_name"] == ["hf:owner/tiny"] and not fetched


@pytest.mark.parametrize(
    "name", ["{folder}", "hf:{folder}", "hf:../tiny", "./tiny", "tiny", "plugin:a:B", "plugin:absent"]
)
def test_no_other_name_is_loaded(client, evaluator, fetched, tmp_path, name):
    typed = name.format(folder=tmp_path / "tiny")
    page = Page(name_model(client, typed))
    assert list(page.errors) == ["model_name"] and page.values["model_name"] == [typed]
    assert not ModelFile.objects.exists() and not fetched


@pytest.mark.parametrize("model", ["tiny/", "hf:owner/tiny"])
def test_a_campaign_file_may_name_a_folder_too(db, tmp_path, monkeypatch, model):
    monkeypatch.setattr(lifecycle, "launch", lambda draft, by: draft)
    (tmp_path / "bars.npz").write_bytes(campaigns.data_bytes(campaigns.LINF_CASES))
    (tmp_path / "c.toml").write_text(FILE.format(model=model))
    protocol = drafts.protocol_of(from_file.start_or_resume(tmp_path / "c.toml"))
    assert (protocol.system.model, protocol.data.classes) == (model.rstrip("/"), tuple(campaigns.CLASSES))
