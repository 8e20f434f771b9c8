"""A full disk or an absent bucket gives a clear error and no partial record, and the same step works afterwards."""

import sys

import numpy as np
import pytest
from django.urls import reverse

from adjudication.leases import next_lease
from adjudication.models import Judgment
from evalsite import cli, installation
from evalsite.artifacts import outages, scratch, store
from evalsite.artifacts.models import Artifact
from evalsite.bundle_format import saving
from evalsite.campaigns.inputs import depositing, library
from evalsite.campaigns.jobs import uploading
from evalsite.campaigns.models import Attempt, Campaign, DataFile, JobStatus, Upload
from evalsite.workers import runner
from tests.evalsite.artifacts.faults import cramped, files_limited_to, full_at
from tests.evalsite.setup.pages import Page, good_files, npz, resubmit, submit, upload, url
from tests.evalsite.setup.test_uploads import carry_on, incoming, send_pictures
from tests.support import campaigns, readers

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def browsing(admin_client):
    """What fails outside a view gets its page too, as it would from a real server."""
    admin_client.raise_request_exception = False
    return admin_client


@pytest.fixture
def command(monkeypatch, capsys):
    """The exit status and the errors of `counterproof` in this process."""
    monkeypatch.setattr(installation, "prepare", lambda: None)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.setattr("django.setup", lambda: None)

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["counterproof", *map(str, arguments)])
        with pytest.raises(SystemExit) as end:
            cli.main()
        return end.value.code, capsys.readouterr().err

    return call


def is_full_page(response):
    return response.status_code == 507 and "disk is full" in response.text and "stylesheet" in response.text


@pytest.mark.parametrize("in_memory", [0, 10**7], ids=["while it arrives", "while it is put aside"])
def test_an_upload_that_does_not_fit(folder, browsing, settings, in_memory):
    settings.FILE_UPLOAD_MAX_MEMORY_SIZE = in_memory
    content = npz(images=np.zeros((1000, 9, 9), np.uint8), labels=np.zeros(1000))
    form = browsing.get(url("new"))
    with files_limited_to(50_000):
        refused = resubmit(browsing, form, good_files() | {"data.inputs": upload("d.npz", content)})
    assert is_full_page(refused) and (incoming(), Artifact.objects.count()) == ([], 0)
    resubmit(browsing, form, good_files() | {"data.inputs": upload("d.npz", content)})
    assert Campaign.objects.get().data_file.count == 1000


@pytest.mark.parametrize("size", [100_000, 3_000_000])
def test_an_artifact_that_does_not_fit_leaves_nothing(folder, tmp_path, size):
    (tmp_path / "file").write_bytes(bytes(size))
    with pytest.raises(outages.StorageUnavailable, match="artifacts is full"), files_limited_to(50_000):
        store.put_path(tmp_path / "file")
    assert list(store.storage.drafts.rglob("*")) == []


def test_a_full_database_stores_no_data_file(folder, browsing):
    with full_at(DataFile._meta.db_table):
        assert is_full_page(submit(browsing, url("new"), good_files()))
    assert (incoming(), DataFile.objects.count(), Campaign.objects.count()) == ([], 0, 0)
    assert Artifact.objects.count() == 1  # the model, which is whole


def test_a_worker_without_room_hands_the_files_back(folder, browsing, monkeypatch):
    waiting = send_pictures(browsing)
    with monkeypatch.context() as patch:
        patch.setattr(depositing, "load_dataset", cramped(depositing.load_dataset, 200))
        uploading.run(uploading.claim("here:1"))
    response = carry_on(browsing, waiting)
    assert "disk space" in Page(response).errors["system.model"] and not DataFile.objects.exists()
    waiting = resubmit(browsing, response).url
    runner.drain("here:1")
    carry_on(browsing, waiting)
    assert (Campaign.objects.get().data_file.count, incoming()) == (6, [])


def test_an_answer_is_not_acknowledged_until_it_is_stored(folder, admin_user, browsing):
    campaign = campaigns.rotation_campaign(admin_user)
    (reader,) = readers.enlist(campaign, 1)
    campaign.study.enrolments.update(briefed=1)
    browsing.force_login(reader)
    address = reverse(
        "adjudication:answer", args=[campaign.study.token, next_lease(campaign.study, reader).token]
    )
    fields = {"answer": 0, "edition": 1, "seconds": 1}
    with full_at(Judgment._meta.db_table):
        assert is_full_page(browsing.post(address, fields)) and not Judgment.objects.exists()
    assert browsing.post(address, fields).status_code == 200 and Judgment.objects.get().answer == 0


def test_a_job_waits_for_room(folder, admin_user, monkeypatch):
    monkeypatch.setattr(runner, "LEAST_PATIENCE", 0)
    campaign = campaigns.launch(admin_user, campaigns.ROTATION_THREAT, campaigns.ROTATION_CASES)
    with full_at("campaigns_candidate"), pytest.raises(outages.StorageUnavailable), outages.recognised():
        runner.drain("here:1")
    assert set(campaign.jobs.values_list("status", "losses")) == {(JobStatus.QUEUED, 0)}
    assert not Attempt.objects.exists()
    states = campaigns.finish(campaign).cases.order_by("index").values_list("state", flat=True)
    assert list(states) == campaigns.ROTATION_STATES


def test_a_bundle_that_does_not_fit_leaves_the_earlier_one(
    folder, admin_user, command, tmp_path, monkeypatch
):
    export = "export", campaigns.rotation_campaign(admin_user).pk, "--out", tmp_path / "bundle.zip"
    assert command(*export) == (0, "")
    earlier = (tmp_path / "bundle.zip").read_bytes()
    with monkeypatch.context() as patch:
        patch.setattr(saving, "save", cramped(saving.save, len(earlier) // 2))
        status, errors = command(*export)
    assert not (tmp_path / saving.DRAFT).exists()
    assert (status, errors.count("\n")) == (2, 1) and "bundle.zip (File too large" in errors
    assert (tmp_path / "bundle.zip").read_bytes() == earlier and command(*export) == (0, "")


def test_a_command_that_fills_the_database_leaves_no_campaign(folder, admin_user, command, tmp_path):
    campaign = campaigns.rotation_campaign(admin_user)
    command("export", campaign.pk, "--out", tmp_path / "bundle.zip")
    with full_at("campaigns_candidate"):
        status, errors = command("import", tmp_path / "bundle.zip")
    assert status == 2 and "The database's disk is full" in errors
    assert list(Campaign.objects.all()) == [campaign]


def test_an_absent_bucket_is_said_to_be_so(bucket, network, admin_user, browsing, command, tmp_path):
    campaign = campaigns.rotation_campaign(admin_user)
    witness = campaign.cases.get(index=0).witness
    network.bytes = -1
    for response in (
        browsing.get(reverse("campaigns:picture", args=[campaign.pk, witness.pk])),
        browsing.post(url("download-bundle", campaign), {"reveal": "1"}),
        submit(browsing, url("new"), good_files()),
    ):
        assert response.status_code == 503 and "cannot be reached" in response.text
    for arguments in (["export", campaign.pk, "--out", tmp_path / "out"], ["verify-artifacts"]):
        status, errors = command(*arguments)
        assert (status, errors.count("\n")) == (2, 1) and "COUNTERPROOF_S3_ENDPOINT" in errors
    assert incoming() == []


def test_an_upload_waits_for_the_bucket_and_reaches_another_home(bucket, use_storage, s3, network, browsing):
    waiting = send_pictures(browsing)
    use_storage(s3, "worker")
    network.puts = 0
    with pytest.raises(outages.StorageUnavailable):
        runner.drain("there:1")
    assert (Upload.objects.get().status, incoming()) == (JobStatus.QUEUED, [])
    network.puts = 100
    runner.drain("there:1")
    assert (list(store.storage.entries("uploads")), list(scratch.root().iterdir())) == ([], [])
    use_storage(s3)
    carry_on(browsing, waiting)
    assert (len(library.open_data(Campaign.objects.get().data_file)), incoming()) == (6, [])


def test_a_worker_that_shares_no_storage_says_so(use_storage, browsing):
    use_storage({})
    waiting = send_pictures(browsing)
    use_storage({}, "worker")
    runner.drain("there:1")
    use_storage({})
    assert "COUNTERPROOF_STORAGE_URL" in Page(carry_on(browsing, waiting)).errors["system.model"]
    assert incoming() == ["bars.onnx", "pictures.zip"]
