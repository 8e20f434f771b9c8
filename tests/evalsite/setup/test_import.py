import pytest

from evalsite.campaigns.inputs import drafts
from evalsite.campaigns.models import Campaign
from solver.campaign_file import read_campaign_file
from tests.evalsite.setup.pages import good_files, submit, upload, url
from tests.support import campaigns

FILE = """
name = "Imported"
seed = 7
[system]
model = '{model}'
{pin}
stages = [{{ kind = "quantize", levels = 5 }}, {{ kind = "normalize", mean = 0.123456789012, std = 1e-3 }}]
[data]
inputs = 'C:\\data\\bars.npz'
development = "0, 4:"
classes = ["a, b", "<c>", "d"]
[threat]
family = "linf"
epsilon = "3/255"
encoding = "uint8"
[search]
methods = ["verify", "attack"]
time_limit = 2.5
keep = 3
[validity]
oracle = "human"
reads = 1
"""


def campaign_file(model="models/bars.onnx", pin=""):
    return FILE.format(model=model, pin=f'model_sha256 = "{pin}"' if pin else "").encode()


def imported(client, content):
    client.post(url("import"), {"file": upload("campaign.toml", content)})
    return Campaign.objects.latest("pk")


def without_files(protocol):
    files = {"system": {"model", "model_sha256"}, "data": {"inputs", "inputs_sha256"}}
    return protocol.model_dump(exclude=files)


def test_an_export_comes_back_the_same(client, draft):
    exported = client.get(url("export", draft)).content
    copy = imported(client, exported)
    assert copy != draft
    assert drafts.protocol_of(copy).document() == drafts.protocol_of(draft).document()


def test_files_are_found_by_hash_or_else_by_name(client, draft):
    by_name = imported(client, campaign_file())
    assert (by_name.model_file, by_name.data_file) == (draft.model_file, draft.data_file)
    assert (
        imported(client, campaign_file("renamed.onnx", draft.model_file.artifact_id)).model_file
        == draft.model_file
    )
    assert imported(client, campaign_file(pin="0" * 64)).model_file is None


def test_neither_server_paths_nor_others_files_are_reached(client, draft, become, tmp_path):
    path = tmp_path / "bars.onnx"
    path.write_bytes(campaigns.model_bytes())
    become("auditor", draft)
    for content in (campaign_file(path), campaign_file(pin=draft.model_file.artifact_id)):
        copy = imported(client, content)
        assert (copy.model_file, copy.data_file) == (None, None)
    assert "bars.onnx, bars.npz" in client.get(url("setup", copy), follow=True).text


def test_nothing_is_lost_on_the_way_through_the_forms(client, evaluator):
    draft = imported(client, campaign_file())
    assert submit(client, url("setup-system", draft), good_files()).status_code == 302
    assert submit(client, url("setup-threat", draft)).status_code == 302
    draft.refresh_from_db()
    assert without_files(drafts.protocol_of(draft)) == without_files(read_campaign_file(campaign_file()))


def test_a_file_other_than_the_pinned_one_is_pointed_out(client, evaluator):
    draft = imported(client, campaign_file(pin="0" * 64))
    response = submit(client, url("setup-system", draft), good_files())
    assert "pinned bars.onnx to another hash" in client.get(response.url).text


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"name = ", "not valid TOML"),
        (campaign_file().replace(b"keep", b"kep"), "search.kep"),
        (b"#" * 4_000_001, "too large"),
    ],
    ids=["syntax", "key", "size"],
)
def test_a_bad_file_is_explained(client, evaluator, content, words):
    assert words in client.post(url("import"), {"file": upload("campaign.toml", content)}).text
    assert not Campaign.objects.exists()
