import argparse
import io
import os

import pytest

from evalsite import installation
from evalsite.artifacts import cache, store
from evalsite.commands import verify_artifacts
from tests.evalsite.artifacts.faults import overwrite
from tests.support import campaigns


@pytest.fixture
def verify(monkeypatch, capsys):
    monkeypatch.setattr(installation, "prepare", lambda: None)
    return lambda: (verify_artifacts.run(argparse.Namespace(list_unreferenced=True)), capsys.readouterr().out)


def test_each_fault_is_named_with_its_campaigns_until_it_is_mended(each_storage, admin_user, verify):
    ran = campaigns.rotation_campaign(admin_user, name="Ran")
    draft = campaigns.make_draft(admin_user, name="Draft")
    model, witness = ran.model_file.artifact_id, ran.cases.get(index=0).witness.artifact_id
    contents, stray = [store.read(model), store.read(witness)], store.put_file(io.BytesIO(b"stray")).pk
    overwrite(model, b"rot")
    store.delete(witness)
    status, told = verify()
    assert status == 1 and "1 missing, 1 damaged" in told and "--repair" in told
    assert f"damaged {model}, used by campaign {ran.pk} (Ran); campaign {draft.pk} (Draft).\n" in told
    assert f"missing {witness}, used by campaign {ran.pk} (Ran).\n" in told
    store.put_all(contents)
    status, told = verify()
    assert status == 0 and "0 missing, 0 damaged" in told and f"unreferenced {stray}\n" in told


def test_one_unreadable_file_does_not_end_the_check(folder, verify):
    first, second = sorted(each.pk for each in store.put_all([b"one", b"two"]))
    (path := store.local_path(first)).unlink()
    path.mkdir()
    status, told = verify()
    assert status == 2 and f"unreadable {first}" in told and "1 sound" in told and second not in told


def test_a_cached_copy_that_has_rotted_is_dropped(bucket, verify):
    name = store.put(b"pixels").pk
    (path := store.local_path(name)).write_bytes(b"pixelz")
    os.utime(path, (0, cache.SEALED))
    assert verify()[0] == 0 and store.local_path(name).read_bytes() == b"pixels"
