"""Files on their way from the browser into the library: at once, through a worker, or not at all."""

import gzip
import io
import os
import zipfile
from datetime import timedelta

import numpy as np
import onnx
import pytest
from django.utils import timezone
from PIL import Image

from evalsite import celery
from evalsite.artifacts import scratch
from evalsite.artifacts.models import Artifact
from evalsite.campaigns import from_file, lifecycle
from evalsite.campaigns.inputs import depositing, drafts, library
from evalsite.campaigns.jobs import presence, uploading
from evalsite.campaigns.models import Campaign, DataFile, Job, JobStatus, Lane, Upload
from evalsite.campaigns.setup import lightness
from evalsite.workers import losses, runner, sweeper
from solver.campaign_file import read_campaign_file
from solver.errors import InputError
from tests.evalsite.setup.pages import Page, good_files, idx, npz, resubmit, submit, upload, url
from tests.support import campaigns
from tests.support.networks import dense_network

pytestmark = pytest.mark.usefixtures("evaluator")
PIXELS = np.random.default_rng(0).integers(256, size=(6, 9, 9), dtype=np.uint8)
LABELS = [0, 1, 2, 0, 1, 2]
NAMES = ["across", "<b>down", "blank"]


@pytest.fixture(autouse=True)
def home(settings, tmp_path, monkeypatch):
    settings.HOME, settings.FILE_UPLOAD_TEMP_DIR = tmp_path, tmp_path / "incoming"
    settings.FILE_UPLOAD_TEMP_DIR.mkdir()
    settings.FILE_UPLOAD_MAX_MEMORY_SIZE = 3000
    monkeypatch.setattr(celery, "wake_workers", lambda: None)


def incoming():
    return sorted(path.name for path in scratch.root().rglob("*") if path.is_file())


def pictures():
    """A zipped folder, with a subfolder for each class."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for at, label in enumerate(LABELS):
            with archive.open(f"{NAMES[label]}/{at}.png", "w") as file:
                Image.fromarray(PIXELS[at]).save(file, "PNG")
    return buffer.getvalue()


def send_pictures(client, changes=None):
    typed = {"name": "Mine", "data.classes": "\n".join(NAMES)}
    files = good_files() | {"data.inputs": upload("pictures.zip", pictures())}
    return submit(client, url("new"), typed | files | (changes or {})).url


def carry_on(client, waiting):
    """What the script of the waiting page does."""
    page = client.get(waiting)
    return client.post(page.context["step"], Page(page).values)


def test_a_worker_reads_pictures_and_the_form_is_kept(client):
    waiting = send_pictures(client)
    assert "no worker is running" in client.get(waiting).text and not Artifact.objects.exists()
    presence.announce({"here:1": (os.getpid(), Lane.ALL)})
    assert "They are next" in client.get(waiting, headers={"HX-Request": "true"}).text
    assert waiting in client.get(url("new")).text
    runner.drain("here:1")
    assert client.get(waiting, headers={"HX-Request": "true"})["HX-Refresh"] == "true"
    response, draft = carry_on(client, waiting), Campaign.objects.get()
    assert (response.url, draft.name, incoming()) == (url("setup-choose", draft), "Mine", [])
    dataset = library.open_labelled(draft.data_file, draft.model_file, NAMES)
    read = {image.tobytes(): label for image, label in zip(dataset.pixels, dataset.labels, strict=True)}
    assert read == {image.tobytes(): label for image, label in zip(PIXELS, LABELS, strict=True)}
    assert client.get(waiting).url == url("new")
    understood = client.get(url("setup-understood", draft))
    assert [(row.label, row.count, row.output) for row in understood.context["classes"]] == [
        (name, 2, at) for at, name in enumerate(NAMES)
    ]
    assert f"from {PIXELS.min()} to {PIXELS.max()}" in understood.text and "<b>" not in understood.text
    assert client.get(url("setup-abilities", draft)).text.count("Available") == 2


def test_an_upload_goes_ahead_of_jobs(client, draft, evaluator, monkeypatch):
    lifecycle.launch(draft, evaluator)
    send_pictures(client)
    seen = []
    monkeypatch.setattr(runner, "run", lambda job: seen.append(Upload.objects.get().status))
    runner.drain("here:1")
    assert seen == [JobStatus.DONE] * Job.objects.count() != []


def test_nobody_else_reaches_an_upload(client, draft, become):
    waiting = send_pictures(client)
    runner.drain("here:1")
    values = Page(client.get(waiting)).values
    become("outsider", draft)
    responses = client.get(waiting), client.post(waiting), client.post(url("new"), values)
    assert {response.status_code for response in responses} == {404}


def test_a_file_that_kills_its_workers_ends_in_a_message(client):
    waiting, claims = send_pictures(client), []
    while claimed := uploading.claim("far:1"):
        claims.append(claimed)
        (scratch.new_folder(uploading.delivery_of(claimed).path) / library.PIXELS).write_bytes(bytes(2048))
        Upload.objects.update(place="data.inputs", expires=timezone.now() - timedelta(minutes=1))
        assert "2.0\N{NO-BREAK SPACE}KB of pixels" in client.get(waiting).text
        sweeper.reclaim()
    assert (len(claims), incoming()) == (losses.MOST_LOSSES, ["bars.onnx"])
    uploading.run(claims[0])  # it was only frozen, and is fenced out
    response = carry_on(client, waiting)
    assert "The worker died" in Page(response).errors["data.inputs"] and not DataFile.objects.exists()
    resubmit(client, response, {"data.inputs": good_files()["data.inputs"]})
    assert (Campaign.objects.get().name, incoming()) == ("Mine", [])


def test_stopping_returns_to_the_form_and_what_is_abandoned_goes(client):
    waiting = send_pictures(client)
    client.post(waiting)
    assert uploading.claim("here:1") is None and Page(carry_on(client, waiting)).values["name"] == ["Mine"]
    uploading.forget_old()
    assert incoming() == ["pictures.zip"]
    long_ago = timezone.now() - timedelta(days=2)
    Upload.objects.update(created=long_ago)
    for folder in scratch.root().iterdir():
        os.utime(folder, (long_ago.timestamp(),) * 2)
    uploading.forget_old()
    assert (incoming(), Upload.objects.count()) == ([], 0)


def test_what_expands_to_much_is_not_read_by_the_request(client, monkeypatch):
    monkeypatch.setattr(lightness, "MOST_BYTES", 5000)
    packed = io.BytesIO()
    np.savez_compressed(packed, images=np.zeros((100, 9, 9)))
    for content in (gzip.compress(bytes(6000)), packed.getvalue(), bytes(6000)):
        submit(client, url("new"), {"data.inputs": upload("data", content)})
    assert uploading.waiting().count() == 3


@pytest.mark.parametrize(
    ("arrays", "place", "answer"),
    [
        ({"one": PIXELS, "two": 255 - PIXELS, "labels": LABELS}, "data.image_array", "one"),
        ({"images": PIXELS, "labels": np.add(LABELS, 1)}, "data.numbering", "from_1"),
    ],
)
def test_a_question_is_answered_without_a_second_upload(client, arrays, place, answer):
    asked = submit(client, url("new"), good_files() | {"data.inputs": upload("d.npz", npz(**arrays))})
    question = asked.context["question"]
    assert question.place == place and answer in [option.value for option in question.options]
    submit(client, resubmit(client, asked, {place: answer}).url, {"preset": "prove"})
    draft = Campaign.objects.get()
    dataset = drafts.plan(draft).dataset
    assert (dataset.pixels[:, 0] == PIXELS).all() and dataset.labels.tolist() == LABELS and incoming() == []
    exported = read_campaign_file(client.get(url("export", draft)).content)
    assert getattr(exported.data, place.removeprefix("data.")) == answer


def test_a_lone_output_that_could_be_either_is_asked_about(client):
    proto = onnx.load_from_string(dense_network([np.full((1, 81), 1 / 81)], [np.zeros(1)]))
    proto.graph.node.append(onnx.helper.make_node("Abs", [proto.graph.output[0].name], ["size"]))
    proto.graph.output[0].name = "size"
    model = proto.SerializeToString()
    files = {
        "system.model": upload("m.onnx", model),
        "data.inputs": upload("d.npz", npz(x=PIXELS, y=[0, 1] * 3)),
    }
    asked = submit(client, url("new"), files)
    assert asked.context["question"].place == "system.outputs" and "system.outputs" not in Page(asked).values
    resubmit(client, asked, {"system.outputs": "logits"})
    assert Campaign.objects.get().draft["system"]["outputs"] == "logits"


def test_normalised_data_gets_the_fix(client):
    normalised = upload("d.npz", npz(images=(PIXELS / 255 - 0.5) / 0.3, labels=LABELS))
    response = submit(client, url("new"), good_files() | {"data.inputs": normalised})
    assert "normalize" in Page(response).errors["data.inputs"]


def test_a_models_weights_come_with_it_or_after_it(client, tmp_path):
    whole = onnx.load_from_string(campaigns.model_bytes())
    onnx.save(
        whole, tmp_path / "m.onnx", save_as_external_data=True, location="m.onnx.data", size_threshold=0
    )

    def files(*names):
        return good_files() | {
            "system.model": [upload(name, (tmp_path / name).read_bytes()) for name in names]
        }

    submit(client, url("new"), files("m.onnx.data", "m.onnx"))
    refused = submit(client, url("new"), files("m.onnx"))
    assert "m.onnx.data" in Page(refused).errors["system.model"] and str(tmp_path) not in refused.text
    resubmit(client, refused, files("m.onnx.data"))
    first, second = (draft.model_file for draft in Campaign.objects.all())
    images = (PIXELS[:, None] / 255).astype(np.float32)
    plain = library.open_model(depositing.add_model("plain.onnx", campaigns.model_bytes(), None))
    assert first == second and (library.open_model(first).outputs(images) == plain.outputs(images)).all()
    assert incoming() == []


@pytest.mark.parametrize("route", ["new", "import", "import-bundle"])
def test_an_upload_past_the_limit_is_refused_unread(client, monkeypatch, route):
    monkeypatch.setenv("COUNTERPROOF_MAX_UPLOAD_BYTES", "5MB")
    assert 'data-upload-limit="5000000"' in client.get(url(route)).text
    # The body is far shorter than it says, and the test client raises if anything reads past its end.
    response = client.post(url(route), {"name": "x"}, CONTENT_LENGTH=str(10**10))
    assert response.status_code == 413 and "COUNTERPROOF_MAX_UPLOAD_BYTES" in response.text


RUN = """
system.model = "bars.onnx"
threat = { family = "linf", epsilon = 0.1 }
[data]
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    """What `counterproof run` would launch, given these lines of [data]."""
    monkeypatch.setattr(lifecycle, "launch", lambda draft, by: draft)
    (tmp_path / "bars.onnx").write_bytes(campaigns.model_bytes())

    def start(*lines):
        (tmp_path / "c.toml").write_text(RUN + "\n".join(lines))
        return from_file.start_or_resume(tmp_path / "c.toml")

    return start


def test_the_command_takes_a_folder_and_decodes_it_only_once(run, tmp_path, monkeypatch):
    zipfile.ZipFile(io.BytesIO(pictures())).extractall(tmp_path / "set")
    lines = 'inputs = "set"', f"classes = {NAMES}"
    first = run(*lines).data_file
    monkeypatch.setattr(depositing, "load_dataset", None)
    assert (first.count, run(*lines).data_file, incoming()) == (6, first, [])


def test_the_command_prints_the_lines_that_answer_a_question(run, tmp_path):
    (tmp_path / "d.npz").write_bytes(npz(one=PIXELS, two=255 - PIXELS, labels=LABELS))
    with pytest.raises(InputError, match=r"lines under \[data\]") as refusal:
        run('inputs = "d.npz"')
    (line,) = [line for line in str(refusal.value).splitlines() if '= "two"' in line]
    assert (library.open_data(run('inputs = "d.npz"', line).data_file).pixels[:, 0] == 255 - PIXELS).all()


def test_data_that_numbers_its_classes_names_a_nameless_models(draft):
    named = DataFile(name="d", inputs_id="0" * 64, class_names=NAMES, is_numbered=True)
    document = {"threat": campaigns.LINF_THREAT}
    assert drafts.pinned_protocol(document, draft.model_file, named, {}).data.classes == tuple(NAMES)
    named.is_numbered = False
    assert drafts.pinned_protocol(document, draft.model_file, named, {}).data.classes is None


def damaged(content, random):
    if random.random() < 0.4:
        return content[: random.integers(1, len(content))]
    altered = np.frombuffer(content, np.uint8).copy()
    reach = len(content) if random.random() < 0.5 else min(len(content), 100)
    altered[random.integers(reach, size=3)] = random.integers(256, size=3)
    return altered.tobytes()


def test_damaged_files_end_in_a_message_or_a_whole_read(client, draft, caplog):
    random, form = np.random.default_rng(8), Page(client.get(url("setup-system", draft))).values
    labels = {"data.labels": idx(LABELS)}
    sound = [
        ("system.model", campaigns.model_bytes(), {}),
        ("data.inputs", npz(images=PIXELS, labels=LABELS), {}),
        ("data.inputs", idx(PIXELS), labels),
        ("data.inputs", gzip.compress(idx(PIXELS), mtime=0), labels),
        ("data.inputs", pictures(), {}),
        ("data.labels", idx(LABELS), {"data.inputs": idx(PIXELS)}),
    ]
    for place, content, others in sound * 3:
        files = {
            at: upload("file", each) for at, each in (others | {place: damaged(content, random)}).items()
        }
        response = client.post(url("setup-system", draft), form | files)
        if pending := uploading.claim("here:1"):
            uploading.run(pending)
            response = carry_on(client, response.url)
        assert response.status_code == 302 or Page(response).errors or response.context["question"]
        held = response.context["files"].held if response.status_code == 200 else {}
        assert len(incoming()) == len(held)
        for folder in scratch.root().iterdir():
            scratch.remove(folder)
    assert not [record for record in caplog.records if record.exc_info]
    assert all(len(library.open_data(each).pixels) == each.count for each in DataFile.objects.all())
    assert not Artifact.objects.exclude(pk__in=stored_hashes()).exists()


def stored_hashes():
    data = DataFile.objects.values_list("inputs", "labels", "pixel_array", "label_array")
    models = library.ModelFile.objects.values_list("artifact")
    return [sha256 for row in [*data, *models] for sha256 in row if sha256]
