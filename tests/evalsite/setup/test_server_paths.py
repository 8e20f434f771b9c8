"""A campaign file from a browser may say anything of paths. None of them is ever looked at."""

import builtins
import io
import os

import pytest

from evalsite.artifacts.models import Artifact
from evalsite.campaigns.inputs import drafts
from evalsite.campaigns.models import Campaign
from solver.errors import InputError
from solver.files import read_file
from tests.evalsite.setup.pages import upload, url
from tests.support import campaigns

MARK = "of-the-server"
IMAGES = """
[system]
model = '{model}'
reject = {{ kind = "model", model = '{path}', threshold = 0.5 }}
[data]
inputs = '{data}'
production_outputs = '{path}'
{labels}
[threat]
family = "semantic"
transforms = [{{ kind = "rotate" }}]
[validity]
rule = {{ kind = "mask", masks = '{path}' }}
proxy = {{ kind = "model", model = '{path}' }}
"""
TEXTS = """
[system]
model = '{path}'
[data]
inputs = '{path}'
[threat]
family = "text"
edits = [{edit}]
"""


@pytest.fixture
def touched(monkeypatch):
    """Every path with the mark in it that is opened, listed or even looked up."""
    seen = []

    def watch(module, name):
        real = getattr(module, name)

        def watched(*arguments, **options):
            seen.extend(each for each in arguments[:1] if MARK in str(each))
            return real(*arguments, **options)

        monkeypatch.setattr(module, name, watched)

    for each in [
        (builtins, "open"),
        (io, "open"),
        (os, "open"),
        (os, "stat"),
        (os, "scandir"),
        (os, "listdir"),
    ]:
        watch(*each)
    return seen


@pytest.fixture
def spellings(tmp_path):
    (tmp_path / MARK).mkdir()
    file = tmp_path / MARK / "real.onnx"
    file.write_bytes(campaigns.model_bytes())
    return [file, file.parent, os.path.relpath(file), f"hf:{file.parent}", f"hf:../{MARK}", f"plugin:{file}"]


def imported(client, text):
    return client.post(url("import"), {"file": upload("campaign.toml", text.encode())})


def test_no_key_reaches_a_file_or_a_folder(client, draft, spellings, touched):
    stored = Artifact.objects.count()
    for path in spellings:
        for text in (
            IMAGES.format(model=path, data=path, labels=f"labels = '{path}'", path=path),
            IMAGES.format(model="bars.onnx", data="bars.npz", labels="", path=path),
            TEXTS.format(path=path, edit=f"{{ kind = 'word_list', file = '{path}' }}"),
        ):
            assert imported(client, text).status_code == 302
            copy = Campaign.objects.latest("pk")
            assert client.get(url("setup", copy)).url == url("setup-system", copy)
            if path is spellings[0]:
                assert "real.onnx" in client.get(url("setup-system", copy)).text
            assert not copy.attachments.exists()
            with pytest.raises(InputError, match=r"Choose a model|Upload the file"):
                drafts.plan(copy)
        masked = imported(
            client, TEXTS.format(path="x", edit=f"{{ kind = 'masked_model', model = '{path}' }}")
        )
        assert "hf:owner/name" in masked.text
    assert (touched, Artifact.objects.count()) == ([], stored)
    assert read_file(spellings[0]) and touched
