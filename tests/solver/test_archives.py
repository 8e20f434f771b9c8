import io
import os
import random
import struct
import zipfile
from contextlib import suppress

import pytest

from solver.archives import open_archive, pack
from solver.errors import InputError
from solver.names import natural_key
from tests.support.pictures import altered, write_folder, zipped

FILES = {"b/10.txt": b"ten" * 50, "b/2.txt": b"two", "a.txt": b""}
LITTER = ["__MACOSX/set/._a.txt", "set/.DS_Store", "set/b/._2.txt", "set/b/Thumbs.db", "set/Desktop.ini"]


def contents(source):
    with open_archive(source) as archive:
        return [(name, archive.read(name)) for name in archive.names]


def patched(content, offset, layout, value):
    """A field of the last entry in the directory."""
    changed = bytearray(content)
    struct.pack_into(layout, changed, content.rindex(b"PK\x01\x02") + offset, value)
    return bytes(changed)


def link():
    entry = zipfile.ZipInfo("a.txt")
    entry.external_attr = 0o120777 << 16
    return zipped({entry: b"b.txt"})


def test_folders_and_zips_from_any_desktop_read_alike(tmp_path):
    wrapped = {f"set/{name}": content for name, content in FILES.items()} | dict.fromkeys(LITTER, b"x")
    windows = {name.replace("/", "\\"): content for name, content in wrapped.items()} | {"set\\b\\": b""}
    for source in [zipped(FILES), zipped(wrapped), zipped(windows), write_folder(tmp_path, wrapped)]:
        assert contents(source) == [("a.txt", b""), ("b/2.txt", b"two"), ("b/10.txt", b"ten" * 50)]


@pytest.mark.parametrize("written", ["é".encode(), "é".encode("cp437"), "e\u0301".encode()])
def test_names_that_do_not_state_their_encoding_are_understood(written):
    stand_in = "Q" * len(written)
    content = zipped({f"caf{stand_in}.txt": b""}).replace(f"caf{stand_in}".encode(), b"caf" + written)
    assert contents(content) == [("café.txt", b"")]


def test_natural_order_is_that_of_the_numbers():
    numbers = random.Random(0).sample(range(10**6), 200) + list(range(12))
    assert sorted(map("x{}.png".format, numbers), key=natural_key) == [f"x{n}.png" for n in sorted(numbers)]


REFUSED = {
    "'../a' leaves": zipped({"../a": b""}),
    "'/a' leaves": zipped({"/a": b""}),
    "'C:/a' leaves": zipped({"C:/a": b""}),
    "is a link": link(),
    "two files named a/b": zipped({"a/b": b"", "a\\b": b""}),
    "without a password": patched(zipped(FILES), 8, "<H", 1),
    "unusual compression": zipped(FILES, zipfile.ZIP_BZIP2),
    "overlap": patched(zipped(FILES), 42, "<I", 0),
    "not a whole zip": zipped(FILES)[:-30],
    "a is damaged.*CRC": patched(zipped({"a": bytes(10**6)}), 24, "<I", 10),
    "a is damaged.*listed size": patched(zipped({"a": bytes(5)}), 24, "<I", 10),
}


@pytest.mark.parametrize("reason", REFUSED)
def test_a_refusal_gives_its_reason_and_place(reason):
    for read in (
        lambda archive, name: archive.read(name),
        lambda archive, name: archive.copy(name, io.BytesIO()),
    ):
        with (
            pytest.raises(InputError, match=f"here: .*{reason}"),
            open_archive(REFUSED[reason], "here") as archive,
        ):
            read(archive, archive.names[0])


def test_a_link_may_not_leave_its_folder_and_a_pipe_is_not_opened(tmp_path):
    folder = write_folder(tmp_path / "set", {"a": b"inside", "../outside": b"outside"})
    (folder / "b").symlink_to("a")
    assert contents(folder) == [("a", b"inside"), ("b", b"inside")]
    os.mkfifo(folder / "c")
    with pytest.raises(InputError, match="c is not a plain file"):
        contents(folder)
    (folder / "c").unlink()
    (folder / "c").symlink_to("../outside")
    with pytest.raises(InputError, match="c is a link that leaves"):
        contents(folder)


@pytest.mark.parametrize(("limit", "amount"), [("FILES", 2), ("UNPACKED_BYTES", 152)])
def test_limits_hold_before_anything_is_read(tmp_path, monkeypatch, limit, amount):
    for source in (zipped(FILES), write_folder(tmp_path, FILES)):
        monkeypatch.setenv(f"COUNTERPROOF_MAX_{limit}", str(amount + 1))
        assert len(contents(source)) == 3
        monkeypatch.setenv(f"COUNTERPROOF_MAX_{limit}", str(amount))
        with pytest.raises(InputError, match=limit), open_archive(source):
            pass


def test_only_what_expands_much_is_kept_out_of_memory(monkeypatch):
    monkeypatch.setenv("COUNTERPROOF_MAX_TENSOR_BYTES", "1000")
    assert contents(zipped({"a": bytes(2000)}, zipfile.ZIP_STORED)) == [("a", bytes(2000))]
    with pytest.raises(InputError, match="TENSOR_BYTES"):
        contents(zipped({"a": bytes(2000)}))


def test_the_same_content_packs_to_the_same_bytes(tmp_path):
    first, second = io.BytesIO(), io.BytesIO()
    pack(write_folder(tmp_path, FILES | {".DS_Store": b"x"}), first)
    pack(zipped(dict(reversed(FILES.items()))), second)
    assert first.getvalue() == second.getvalue()
    assert {name: zipfile.ZipFile(first).read(name) for name in FILES} == FILES


def test_an_altered_zip_is_refused_or_gives_only_true_content():
    for content in altered(zipped(FILES), 400):
        with suppress(InputError):
            assert {each for _, each in contents(content)} <= set(FILES.values())
