import numpy as np
import pytest

from evalsite.campaigns.models import Campaign, DataFile, ModelFile
from tests.evalsite.setup.pages import Page, good_files, idx, npz, resubmit, submit, upload, url
from tests.support import campaigns

pytestmark = pytest.mark.usefixtures("evaluator")
IMAGES = np.zeros((6, 9, 9))
TYPED = {"name": "<b>Mine</b>", "data.classes": "across\r\ndown, left\r\nblank"}


def test_uploading_makes_a_draft(client):
    response = submit(client, url("new"), TYPED | good_files())
    draft = Campaign.objects.get()
    assert response.url == url("setup-choose", draft) == client.get(url("setup", draft)).url
    assert (draft.name, draft.model_file.name, draft.data_file.count) == ("<b>Mine</b>", "bars.onnx", 6)
    assert draft.draft["data"]["classes"] == ["across", "down, left", "blank"]
    assert "<b>Mine" not in client.get(response.url).text


def test_a_draft_can_be_saved_without_files_but_not_continued(client):
    assert set(Page(submit(client, url("new"))).errors) == {"system.model", "data.inputs"}
    submit(client, url("new"), {"name": "Later", "save": ""})
    draft = Campaign.objects.get(name="Later")
    for name in ["setup", "setup-choose", "setup-threat", "setup-review"]:
        assert client.get(url(name, draft)).url == url("setup-system", draft)


def test_a_truncated_model_keeps_the_rest_of_the_form(client):
    cut = {"system.model": upload("cut.onnx", campaigns.model_bytes()[:500])}
    response = submit(client, url("new"), TYPED | good_files() | cut)
    assert list(Page(response).errors) == ["system.model"]
    assert not ModelFile.objects.exists() and not Campaign.objects.exists()
    resubmit(client, response, {"system.model": good_files()["system.model"]})
    draft = Campaign.objects.get()
    assert (draft.name, draft.data_file.name) == (TYPED["name"], "bars.npz")
    assert len(draft.draft["data"]["classes"]) == 3


def test_mismatched_shapes_keep_the_model(client):
    small = {"data.inputs": upload("small.npz", npz(images=np.zeros((2, 5, 5)), labels=[0, 1]))}
    response = submit(client, url("new"), good_files() | small)
    (message,) = Page(response).errors.values()
    assert "5" in message and "9" in message
    resubmit(client, response, {"data.inputs": good_files()["data.inputs"]})
    assert Campaign.objects.get().data_file.name == "bars.npz"


@pytest.mark.parametrize(
    ("labels", "words"),
    [([0, 1], "2 labels for 6 images"), ([0, 7, 8, 0, 7, 8], "run from 0 to 8"), (None, "needed")],
)
def test_only_labels_that_do_not_fit_are_uploaded_again(client, labels, words):
    files = good_files() | {"data.inputs": upload("images.idx", idx(IMAGES))}
    response = submit(client, url("new"), files | {"data.labels": labels and upload("bad.idx", idx(labels))})
    assert words in Page(response).errors["data.labels"]
    resubmit(client, response, {"data.labels": upload("good.idx", idx([0, 1, 2, 0, 1, 2]))})
    data_file = Campaign.objects.get().data_file
    assert (data_file.name, data_file.labels_name) == ("images.idx", "good.idx")


def test_sound_labels_outlive_damaged_images(client):
    data = {
        "data.inputs": upload("cut.idx", idx(IMAGES)[:40]),
        "data.labels": upload("good.idx", idx([0] * 6)),
    }
    response = submit(client, url("new"), good_files() | data)
    assert list(Page(response).errors) == ["data.inputs"]
    resubmit(client, response, {"data.inputs": upload("images.idx", idx(IMAGES))})
    assert Campaign.objects.get().data_file.labels_name == "good.idx"


def test_another_users_files_cannot_be_used(client, draft, become):
    held = Page(submit(client, url("new"), {"data.inputs": upload("images.idx", idx(IMAGES))})).values
    become("auditor", draft)
    theirs = {"model_file": draft.model_file_id, "data_file": draft.data_file_id}
    theirs |= {
        "data.inputs:held": held["data.inputs:held"],
        "data.labels": upload("labels.idx", idx([0] * 6)),
    }
    response = submit(client, url("new"), theirs)
    assert set(Page(response).errors) == {"system.model", "data.inputs"}
    assert "bars.onnx" not in response.text and DataFile.objects.count() == 1


def test_stages_are_added_ordered_and_removed(client, draft):
    page = client.get(url("setup-system", draft))
    for edit in [{"system.stages:add": kind} for kind in ("quantize", "normalize", "quantize")]:
        page = resubmit(client, page, edit, htmx=True)
    assert Page(page).values["system.stages.2"] == ["normalize"], "quantising needs values on 0..1"
    page = resubmit(client, page, {"system.stages.1.levels": "4", "system.stages:remove": "0"}, htmx=True)
    page = resubmit(client, page, {"system.stages.1.mean": "[0.5]", "system.stages:raise": "1"}, htmx=True)
    assert Page(page).values["system.stages.0"] == ["normalize"]
    page = resubmit(client, page, {"system.stages:raise": "1"}, htmx=True)
    page = resubmit(client, page, {"system.stages.1.std": "1, 2"})
    assert "2 values" in Page(page).errors["system.stages.1"]
    resubmit(client, page, {"system.stages.1.std": "2"})
    assert Campaign.objects.get().draft["system"]["stages"] == [
        {"kind": "quantize", "levels": 4},
        {"kind": "normalize", "mean": [0.5], "std": [2]},
    ]


def test_class_names_must_fit_the_model(client, draft):
    response = submit(client, url("setup-system", draft), {"data.classes": "one\r\ntwo"})
    assert Page(response).errors == {"data.classes": "There are 2 names for the model's 3 classes."}
