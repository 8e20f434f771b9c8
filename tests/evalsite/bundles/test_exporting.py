import json
import threading

import numpy as np
import pytest
from django.contrib.auth.models import User
from django.db import connection, transaction

from adjudication import managing
from adjudication.models import Unblinding
from adjudication.models.outside import Origin
from adjudication.outside.people import account_for
from evalsite.artifacts import store
from evalsite.audit.bundles.exporting.writing import write_bundle, zipped_bundle
from evalsite.bundle_format import layout, zipping
from evalsite.bundle_format.reader import open_bundle
from evalsite.campaigns import members
from evalsite.campaigns.bridge import judging
from evalsite.campaigns.history import log
from evalsite.campaigns.models import Campaign, Role
from solver.errors import InputError
from tests.evalsite.pages.looking import url, words
from tests.support import campaigns as bars
from tests.support.bundles import faults_in, files_in, unzipped
from tests.support.readers import read_all


def test_a_bundle_holds_the_model_and_the_originals_and_is_the_same_each_time(verified, written):
    folder, packed = written(verified), written(verified, "bundle.zip")
    files = files_in(folder)
    assert unzipped(packed.read_bytes()) == files == files_in(written(verified))
    assert b"".join(zipped_bundle(verified)) == packed.read_bytes()
    assert faults_in(folder) == faults_in(packed) == []

    images = np.stack([bars.bar(*case[:2]) for case in bars.LINF_CASES])
    assert np.array_equal(np.load(folder / "originals/cases.npy"), images[1:5])
    assert np.array_equal(np.load(folder / "originals/development.npy"), images[5:])
    assert files["model/model.onnx"] == store.read(verified.model_file.artifact_id)
    assert json.loads(files["versions.json"])["libraries"]["numpy"] == np.__version__
    assert {"report.html", "report.json", "protocol.json", "README.txt"} < files.keys()
    contract = b"case,label,clean_outcome,state,basis,artifact,distance,failing_unjudged,"
    assert files["cases.csv"].startswith(contract)
    with open_bundle(packed) as bundle:
        found = list(bundle.case_files())
    assert [file.case.state for file in found] == bars.LINF_STATES[1:5]
    assert found[1].case.artifact in files and found[0].attempts[-1].certificate in files

    store.local_path(verified.cases.get(index=2).witness.artifact_id).unlink()
    with pytest.raises(InputError, match="Restore it from a backup"):
        write_bundle(verified, packed)
    assert unzipped(packed.read_bytes()) == files


def test_nobody_who_reads_is_named_whatever_else_they_did(db, written):
    """The first launches the campaign, and only later becomes a reader."""
    both, auditing, plain = (User.objects.create(username=name) for name in ("MARK-a", "MARK-b", "openly"))
    campaign = bars.rotation_campaign(both, reads=1)
    for user in (auditing, plain):
        members.grant(campaign, user, Role.AUDITOR, both)
    readers = [both, auditing, account_for(Origin.PANEL, "MARK-participant")]
    for user in readers:
        members.grant(campaign, user, Role.READER, plain)
    judging.note_unblinding(campaign, auditing, campaign.cases.all())
    read_all(campaign, readers)
    managing.exclude(campaign.study, auditing, both, "Had seen the labels.")
    managing.lock(campaign.study, both)

    folder = written(campaign)
    names = [b"MARK-", readers[2].username.encode()]
    assert [
        path for path, content in files_in(folder).items() if any(name in content for name in names)
    ] == []
    assert faults_in(folder) == []
    with open_bundle(folder) as bundle:
        people = {(entry.event, entry.actor, entry.subject) for entry in bundle.rows(layout.LOG)}
    assert {
        ("freeze", "R1", ""),
        ("unblind", "R2", ""),
        ("grant", "R1", "R2"),
        ("grant", "openly", ""),
    } < people


def test_a_bundle_shows_one_moment_and_keeps_no_writer_waiting(transactional_db, monkeypatch, tmp_path):
    monkeypatch.setattr(zipping, "PART", 1)
    campaign = bars.launch(None, search={"methods": ["verify"], "diagnostics": False})
    before, stream = b"".join(zipped_bundle(campaign)), zipped_bundle(campaign)
    first = next(stream)

    def write():
        with transaction.atomic():
            log.append(Campaign.lock(campaign.pk).pk, "pause")
            campaign.cases.update(label=2)
        connection.close()

    writer = threading.Thread(target=write)
    writer.start()
    writer.join(20)
    is_waiting = writer.is_alive()
    assert first + b"".join(stream) == before and not is_waiting
    assert campaign.log.last().event == "pause"

    abandoned = zipped_bundle(campaign)
    next(abandoned)
    abandoned.close()
    assert campaign.cases.update(label=1) == len(bars.LINF_CASES)


def test_a_download_is_for_inspectors_and_unblinds_them(evaluator, auditor, reader, outsider):
    campaign = bars.rotation_campaign(evaluator.user, reads=1)
    for client, role in [(auditor, Role.AUDITOR), (reader, Role.READER), (evaluator, Role.READER)]:
        members.grant(campaign, client.user, role, None)
    address = url("download-bundle", campaign)
    assert [client.post(address).status_code for client in (reader, outsider, evaluator)] == [404, 404, 302]
    assert "count as not blind" in words(evaluator.get(url("bundle", campaign)))
    assert not Unblinding.objects.exists()

    for client, form, name in [(auditor, {}, b"the-auditor"), (evaluator, {"reveal": 1}, b"R2")]:
        response = client.post(address, form)
        assert response["Content-Disposition"] == 'attachment; filename="bars-bundle.zip"'
        assert b",unblind," + name in unzipped(response.getvalue())["log.csv"]
        assert client.user.unblindings.count() == len(bars.ROTATION_CASES)
