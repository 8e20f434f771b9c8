import gzip
import io
import json
import random
import threading
import zipfile
from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.db import connection

from evalsite.artifacts import discards, store
from evalsite.keeping import backing_up, purging, restoring, rows
from evalsite.keeping.backing_up import back_up
from evalsite.keeping.reading import open_backup
from solver.errors import InputError
from tests.evalsite.keeping.packing import members_of, packed

CONTENTS = [b"first", b"second" * 200, b""]


@pytest.fixture
def backup(own_store, tmp_path):
    store.put_all(CONTENTS)
    User.objects.create(username="someone")
    back_up(tmp_path / "backup.tar")
    return tmp_path / "backup.tar"


def verdict_on(content, folder):
    (folder / "copy").write_bytes(content)
    try:
        with open_backup(folder / "copy") as opened:
            opened.verify()
            return {name: file.read() for name, file in opened.members()}
    except InputError as error:
        return error.message


def test_it_is_a_plain_tar_file_and_never_replaces_another(backup):
    members = members_of(backup)
    assert json.loads(members["backup.json"])["format"] == 1
    assert {content for name, content in members.items() if name.startswith("artifacts/")} == set(CONTENTS)
    with pytest.raises(InputError, match="replaces nothing"):
        back_up(backup)
    assert members_of(backup) == members


def test_a_cut_or_a_flipped_bit_is_refused_unless_it_changes_nothing(backup, tmp_path):
    whole, stream = backup.read_bytes(), random.Random(0)
    members = members_of(backup)
    for length in range(0, len(whole.rstrip(b"\0")), 128):
        told = verdict_on(whole[:length], tmp_path)
        assert "cut short" in told or (length == 0 and "not a backup" in told), length
    for _ in range(400):
        flipped = bytearray(whole)
        flipped[stream.randrange(len(whole))] ^= 1 << stream.randrange(8)
        found = verdict_on(flipped, tmp_path)
        assert isinstance(found, str) or found == members


def test_other_files_and_other_damage_are_named(backup, tmp_path):
    whole, members, bundle = backup.read_bytes(), members_of(backup), io.BytesIO()
    with zipfile.ZipFile(bundle, "w") as archive:
        archive.writestr("manifest.json", "{}")
    artifact = next(name for name in members if name.startswith("artifacts/"))

    def without(lost):
        return packed({name: content for name, content in members.items() if name != lost})

    for content, told in [
        (bundle.getvalue(), "`counterproof import` takes it"),
        (b"<html>Sign in to download</html>", "is not a backup"),
        (b"\xef\xbb\xbf" + whole, "is not a backup"),
        (whole.replace(b"\n", b"\r\n"), "backup.json cannot be read"),
        (gzip.compress(whole)[:-300], "cut short"),
        (without(artifact), "not the 3 that its manifest lists"),
        (without("rows/auth.user/000001.jsonl.gz"), "is gone"),
        (packed(members | {artifact: b"other"}), "does not match its hash"),
        (packed({"backup.json": b""} | {"../outside": b""} | members), "is no part of a backup"),
        (packed(members | {"backup.json": b'{"format": 2}'}), "newer release"),
    ]:
        assert told in verdict_on(content, tmp_path)
    assert verdict_on(gzip.compress(whole), tmp_path) == members


def test_rows_are_of_one_moment_although_others_write_meanwhile(
    transactional_db, own_store, tmp_path, monkeypatch
):
    def write():
        User.objects.create(username=f"during-{User.objects.count()}")
        connection.close()

    def parts_after_a_write(table, parts_of=rows.parts_of):
        writer = threading.Thread(target=write)
        writer.start()
        writer.join()
        return parts_of(table)

    User.objects.create(username="before")
    monkeypatch.setattr(rows, "parts_of", parts_after_a_write)
    back_up(tmp_path / "backup.tar")
    users = gzip.decompress(members_of(tmp_path / "backup.tar")["rows/auth.user/000001.jsonl.gz"])
    assert b"before" in users and b"during" not in users and User.objects.count() > 10


def test_a_lost_artifact_is_listed_and_an_earlier_backup_puts_it_back(own_store, tmp_path):
    lost, *_ = store.put_all(CONTENTS)
    assert back_up(tmp_path / "earlier.tar").missing == []
    store.delete(lost.pk)
    manifest = back_up(tmp_path / "later.tar")
    assert (manifest.artifacts, manifest.missing) == (2, [lost.pk])
    with open_backup(tmp_path / "later.tar") as later, open_backup(tmp_path / "earlier.tar") as earlier:
        assert (restoring.repair(later), restoring.repair(earlier)) == (0, 1)
    assert store.read(lost.pk) == CONTENTS[0]


def test_what_is_removed_after_the_snapshot_is_a_loss_unless_it_was_discarded_before(
    own_store, tmp_path, monkeypatch
):
    early, late, _ = store.put_all(CONTENTS)
    discards.add([early.pk])

    def add_after_a_purge(*arguments, add=backing_up._add_artifacts):
        discards.add([late.pk])
        assert purging.purge(timedelta()) == 2
        return add(*arguments)

    monkeypatch.setattr(backing_up, "_add_artifacts", add_after_a_purge)
    assert back_up(tmp_path / "backup.tar").missing == [late.pk]
