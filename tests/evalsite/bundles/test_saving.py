import hashlib
import json
import os
import stat
import time
import tracemalloc
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from evalsite.bundle_format import containers, layout, saving, zipping
from evalsite.bundle_format.listing import with_manifest
from evalsite.bundle_format.reader import open_bundle
from solver.errors import InputError
from tests.support.bundles import files_in

DESCRIPTION = {layout.CAMPAIGN: json.dumps({"format": layout.FORMAT}).encode()}
FILES = DESCRIPTION | {
    "empty": b"",
    "artifacts/é.txt": b"one",
    "study/stimuli/a.png": bytes(range(256)) * 900,
}


def stream(files):
    return with_manifest(
        (name, [content[:1000], content[1000:]][: 1 + (len(content) > 1000)])
        for name, content in files.items()
    )


def test_another_library_reads_the_zip_as_the_folder(tmp_path):
    saving.save(stream(FILES), tmp_path / "folder")
    saving.save(stream(FILES), tmp_path / "packed.zip")
    with zipfile.ZipFile(tmp_path / "packed.zip") as packed:
        assert {name: packed.read(name) for name in packed.namelist()} == files_in(tmp_path / "folder")
        listed = json.loads(packed.read("manifest.json"))["files"]
    assert listed == {name: hashlib.sha256(content).hexdigest() for name, content in FILES.items()}
    assert sorted(path.name for path in tmp_path.iterdir()) == ["folder", "packed.zip"]


def test_memory_does_not_grow_with_the_number_of_files(monkeypatch):
    monkeypatch.setattr(zipping, "PART", 1000)

    def peak(count):
        tracemalloc.start()
        for _ in zipping.zipped(with_manifest((f"artifacts/{number}", [b"x"]) for number in range(count))):
            pass
        try:
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(3000) - peak(1000) < 2000 * 20


def test_writing_again_clears_what_was_ours_and_keeps_all_else(tmp_path):
    theirs = {"notes.txt": b"mine", "artifacts/mine.npy": b"mine", "cases.csv": b"my data"}
    (tmp_path / "artifacts").mkdir()
    for name, content in theirs.items():
        (tmp_path / name).write_bytes(content)
    saving.save(stream(FILES | {"cases.csv": b"old"}), tmp_path)
    (tmp_path / "empty").write_bytes(b"annotated")

    def cut_short():
        yield "certificates/half.cert", [b"half"]
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        saving.save(with_manifest(cut_short()), tmp_path)
    saving.save(stream(DESCRIPTION | {"cases.csv": b"new"}), tmp_path)
    found = files_in(tmp_path)
    assert set(json.loads(found.pop("manifest.json"))["files"]) == {"campaign.json", "cases.csv"}
    assert found == DESCRIPTION | theirs | {
        "cases.csv": b"new",
        "cases.csv.kept-1": b"my data",
        "empty": b"annotated",
    }
    assert [path.name for path in tmp_path.iterdir() if path.is_dir()] == ["artifacts"]


def test_only_a_bundle_is_replaced_by_a_zip(tmp_path):
    for files in (FILES, DESCRIPTION):
        saving.save(stream(files), tmp_path / "ours.zip")
    with open_bundle(tmp_path / "ours.zip") as bundle:
        assert list(bundle.names()) == ["campaign.json", "manifest.json"]
    (tmp_path / "theirs.zip").write_bytes(b"holiday pictures")
    with pytest.raises(InputError, match="is not a bundle"):
        saving.save(stream(FILES), tmp_path / "theirs.zip")
    assert (tmp_path / "theirs.zip").read_bytes() == b"holiday pictures"
    os.mkfifo(tmp_path / "pipe.zip")
    with pytest.raises(InputError, match="is not a bundle"):
        saving.save(stream(FILES), tmp_path / "pipe.zip")
    assert (tmp_path / "pipe.zip").is_fifo()


@pytest.mark.parametrize(
    ("name", "mode", "size", "message"),
    [
        ("../beside", stat.S_IFREG, 1, "leaves the bundle"),
        ("/rooted", stat.S_IFREG, 1, "leaves the bundle"),
        ("model\\..\\..\\beside", stat.S_IFREG, 1, "leaves the bundle"),
        ("model/model.onnx", stat.S_IFLNK, 1, "is a link"),
        ("cases.csv", stat.S_IFREG, 2**20, "more than 100 times its size"),
    ],
)
def test_an_unsafe_zip_is_refused_before_anything_is_expanded(
    tmp_path, monkeypatch, name, mode, size, message
):
    monkeypatch.setattr(containers, "ANY_ZIP_MAY_HOLD", 1000)
    member = zipfile.ZipInfo(name)
    member.external_attr = mode << 16
    with zipfile.ZipFile(tmp_path / "odd.zip", "w") as packed:
        packed.writestr(layout.CAMPAIGN, DESCRIPTION[layout.CAMPAIGN])
        packed.writestr(member, bytes(size), zipfile.ZIP_DEFLATED)
    monkeypatch.delattr(zipfile.ZipFile, "open")
    with pytest.raises(InputError, match=message):
        open_bundle(tmp_path / "odd.zip")


def test_a_link_in_a_folder_is_not_followed(tmp_path):
    saving.save(stream(FILES), tmp_path / "folder")
    (tmp_path / "beside").write_text("not the bundle's")
    (tmp_path / "folder/up").symlink_to(tmp_path)
    with open_bundle(tmp_path / "folder") as bundle:
        assert [bundle.has(name) for name in ("empty", "up/beside", "../beside")] == [True, False, False]


def test_exports_into_one_folder_take_turns(tmp_path, monkeypatch):
    writing, crowds, unlink = set(), [], Path.unlink

    def unlink_late(path, **options):
        time.sleep(0.06 * (path.name == saving.LOCK))  # a waiting writer would take a lock that was let go
        unlink(path, **options)

    def files(number):
        writing.add(number)
        for file in stream(FILES | {"empty": b"%d" % number}):
            crowds.append(len(writing))
            time.sleep(0.02)  # another writer would run now
            yield file
        writing.remove(number)

    monkeypatch.setattr(Path, "unlink", unlink_late)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: saving.save(files(number), tmp_path / f"{number}.zip"), range(6)))
    assert set(crowds) == {1} and len(list(tmp_path.iterdir())) == 6
    for number in range(6):
        with zipfile.ZipFile(tmp_path / f"{number}.zip") as packed:
            assert packed.read("empty") == b"%d" % number
