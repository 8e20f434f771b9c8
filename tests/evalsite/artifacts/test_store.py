"""What holds for a folder and a bucket alike, and what only one of them can meet."""

import http.server
import io
import os
import random
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from evalsite.artifacts import cache, location, reachability, store
from evalsite.artifacts.models import Artifact
from evalsite.artifacts.outages import StorageUnavailable
from evalsite.artifacts.store import Condition, DamagedArtifact
from evalsite.campaigns.inputs import depositing, library
from solver.errors import InputError
from tests.evalsite.artifacts.faults import overwrite, sha256
from tests.support import campaigns
from tests.support.servers import HOST

LARGE = random.Random(0).randbytes(9 * 2**20)
"""Past what a bucket is sent in one request."""


@pytest.mark.parametrize("content", [b"", b"small", LARGE], ids=len)
def test_bytes_come_back_and_putting_them_again_mends_them(each_storage, content):
    other, name = store.put(b"other").pk, sha256(content)
    assert store.put_file(io.BytesIO(content), expected=name).size == len(content)
    assert [(each.sha256, each.size) for each in store.listing()] == sorted(
        [(name, len(content)), (other, 5)]
    )
    overwrite(name, content[:-1] + b"?")
    assert store.check(name) is Condition.DAMAGED
    with pytest.raises(DamagedArtifact):
        store.read(name)
    store.put_file(io.BytesIO(content))
    assert store.read(name) == store.local_path(name).read_bytes() == content
    assert [b"".join(parts) for _, parts in store.ahead([name, other])] == [content, b"other"]
    store.delete(name)
    assert store.check(name) is Condition.MISSING
    for reading in (store.read, store.read_often, store.local_path):
        with pytest.raises(DamagedArtifact):
            reading(name)


def test_reading_ahead_goes_on_past_damage(each_storage):
    names = missing, damaged, _ = [store.put(content).pk for content in (b"missing", b"damaged", b"sound")]
    store.delete(missing)
    overwrite(damaged, b"rot")
    *faulty, (_, sound) = store.ahead(names)
    for name, parts in faulty:
        with pytest.raises(DamagedArtifact, match=name):
            list(parts)
    assert (len(faulty), list(sound)) == (2, [b"sound"])


def test_wrong_bytes_never_take_a_name(each_storage):
    name = store.put(b"right").pk
    for content in (b"wrong", LARGE):
        with pytest.raises(DamagedArtifact):
            store.put_file(io.BytesIO(content), expected=name)
    assert ([each.sha256 for each in store.listing()], store.read(name)) == ([name], b"right")


def test_uploading_the_same_data_again_mends_its_arrays(folder):
    def add():
        return depositing.add_data("bars.npz", campaigns.data_bytes(campaigns.LINF_CASES), "", None, None)

    first = add()
    overwrite(first.pixel_array_id, b"half")
    with pytest.raises(DamagedArtifact):
        library.open_data(first)
    assert add() == first and (library.open_data(first).pixels[0] == campaigns.bar(campaigns.ACROSS, 1)).all()


def test_a_folder_that_is_not_mounted_is_an_outage(use_storage, tmp_path):
    (disk := tmp_path / "disk").mkdir()
    use_storage({location.URL: disk.as_uri()})
    name = store.put(b"evidence").pk
    shutil.rmtree(disk)
    for action in (lambda: store.read(name), lambda: store.put(b"more"), reachability.probe):
        with pytest.raises(StorageUnavailable, match=r"(?i)mount"):
            action()
    assert not disk.exists()


def test_nothing_is_written_to_a_bare_mount_point(use_storage, tmp_path):
    (disk := tmp_path / "disk").mkdir()
    use_storage({location.URL: disk.as_uri()})
    name = store.put(b"evidence").pk
    use_storage({location.URL: disk.as_uri()}, "another machine")
    reachability.require_own()
    disk.rename(tmp_path / "away")
    disk.mkdir()
    for action in (lambda: store.put(b"more"), reachability.probe, lambda: store.read(name)):
        with pytest.raises(StorageUnavailable, match="mounted"):
            action()
    disk.rmdir()
    (tmp_path / "away").rename(disk)
    assert (store.read(store.put(b"more").pk), store.read(name)) == (b"more", b"evidence")


def test_a_file_and_its_name_are_on_disk_before_its_row_is_saved(folder, monkeypatch):
    synced = {}
    artifact = store.put_file(io.BytesIO(b"evidence"))
    monkeypatch.setattr(
        os, "fsync", lambda file: synced.update({os.fstat(file).st_ino: Artifact.objects.count()})
    )
    store.record([artifact])
    assert synced == {parent.stat().st_ino: 0 for parent in store.local_path(artifact.pk).parents[:2]}


def test_another_installations_storage_is_noticed(use_storage):
    use_storage({}, "theirs")
    store.put_file(io.BytesIO(b"theirs"))
    use_storage({}, "ours")
    store.put(b"ours")
    reachability.require_own()
    use_storage({}, "theirs")
    with pytest.raises(StorageUnavailable, match=location.URL):
        reachability.require_own()


def test_small_artifacts_take_one_request_each_on_few_connections(bucket, network):
    contents = [f"artifact {number}".encode() for number in range(60)]
    names = [each.pk for each in store.put_all(contents)]
    assert [(name, b"".join(parts)) for name, parts in store.ahead(names)] == list(
        zip(names, contents, strict=True)
    )
    assert network.requests == ["PUT"] * 60 + ["GET"] * 60 and network.connections <= store.READERS


def test_a_broken_connection_is_an_outage_and_never_damage(bucket, network):
    name = store.put(LARGE[: 3 * 2**20]).pk
    for action in (store.read, store.check, store.local_path):
        network.bytes = 1_500_000
        with pytest.raises(StorageUnavailable, match=location.ENDPOINT):
            action(name)
    for action in (reachability.probe, lambda: store.put(b"more"), lambda: store.put_file(io.BytesIO(LARGE))):
        with pytest.raises(StorageUnavailable):
            action()
    assert (Artifact.objects.count(), [path.name for path in store.storage.drafts.iterdir()]) == (
        1,
        ["locks"],
    )


@pytest.mark.parametrize(
    ("name", "value", "advice"),
    [
        (location.URL, "s3://no-such-bucket", "Create the bucket"),
        (location.ACCESS_KEY, "mistyped", location.ACCESS_KEY),
        (location.SECRET_KEY, "mistyped", location.SECRET_KEY),
    ],
)
def test_a_wrong_setting_is_named(use_storage, s3, name, value, advice):
    use_storage(s3 | {name: value})
    for action in (reachability.probe, lambda: store.read("0" * 64)):
        with pytest.raises(StorageUnavailable, match=advice) as refusal:
            action()
        assert s3[location.SECRET_KEY] not in str(refusal.value)


@pytest.mark.parametrize("status", [200, 404, 507])
def test_a_proxys_own_page_is_neither_an_artifact_nor_a_receipt(bucket, use_storage, s3, status):
    class Proxy(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            self.send_response(status)
            self.end_headers()
            self.wfile.write(b"<html><body>Back soon</body></html>")

        do_PUT = do_GET

    with http.server.HTTPServer((HOST, 0), Proxy) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        use_storage(s3 | {location.ENDPOINT: f"http://{HOST}:{server.server_port}"})
        for action in (reachability.probe, lambda: store.check("0" * 64), lambda: store.put(b"evidence")):
            with pytest.raises(StorageUnavailable) as outage:
                action()
            assert outage.value.is_full == (status == 507)
        server.shutdown()


def test_the_cache_fetches_once_and_replaces_a_copy_that_was_written_to(bucket, network):
    name = store.put(b"pixels").pk
    with ThreadPoolExecutor(4) as pool:
        (path,) = set(pool.map(store.local_path, [name] * 4))
    assert network.requests == ["PUT", "GET", "GET"]  # its size, and its bytes
    path.write_bytes(b"pixelz")
    assert store.local_path(name).read_bytes() == b"pixels"
    path.write_bytes(b"pixelz")
    os.utime(path, (0, cache.SEALED))
    assert store.read_often(name) == b"pixels"
    overwrite(name, b"pixelz")
    with pytest.raises(DamagedArtifact):
        store.local_path(name)
    assert not path.exists()


def test_the_cache_drops_what_was_used_longest_ago(use_storage, s3, monkeypatch):
    use_storage(s3 | {location.CACHE_BYTES: "25"})
    first, second, third, fourth = (store.put(bytes([number]) * 10).pk for number in range(4))

    def cached_after(*names):
        for name in names:
            store.local_path(name)
        return {path.name for path in store.storage.cache.copies()}

    assert cached_after(first, second, third, first) == {first, second, third}  # all are in use
    monkeypatch.setattr(cache, "IN_USE_SECONDS", 0)
    assert cached_after(fourth) == {first, fourth}


BUCKET = {location.URL: "s3://bucket", location.ACCESS_KEY: "a", location.SECRET_KEY: "hunter2"}


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        *(
            ({location.URL: url}, location.URL)
            for url in ["bucket", "file://here", "s3://", "s3://bucket/../a"]
        ),
        ({location.URL: "s3://a:hunter2@bucket"}, location.SECRET_KEY),
        ({location.ENDPOINT: "localhost:8333"}, location.ENDPOINT),
        ({location.ENDPOINT: "http://a:hunter2@localhost"}, location.ENDPOINT),
        ({location.ENDPOINT: "http://localhost:99999"}, location.ENDPOINT),
        ({location.URL: "", location.ENDPOINT: "http://localhost:8333"}, location.URL),
        ({location.REGION: "eu west"}, location.REGION),
        ({location.ACCESS_KEY: "", location.SECRET_KEY: ""}, location.INSTANCE_CREDENTIALS),
        ({location.ACCESS_KEY: "", location.INSTANCE_CREDENTIALS: "1"}, location.ACCESS_KEY),
        ({location.CACHE_BYTES: "lots"}, location.CACHE_BYTES),
    ],
)
def test_a_malformed_setting_is_refused_before_any_connection(tmp_path, monkeypatch, changes, named):
    monkeypatch.setattr(location, "find_spec", lambda name: True)
    with pytest.raises(InputError, match=named) as refusal:
        location.storage_setting(tmp_path, BUCKET | changes)
    assert "hunter2" not in str(refusal.value)


def test_a_bucket_needs_the_team_extra(tmp_path, monkeypatch):
    monkeypatch.setattr(location, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"\.\[team\]"):
        location.storage_setting(tmp_path, BUCKET)


def test_the_machines_own_credentials_are_used_only_if_asked_for(use_storage, s3, monkeypatch):
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", s3[location.ACCESS_KEY])
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", s3[location.SECRET_KEY])
    keyless = s3 | {location.ACCESS_KEY: "", location.SECRET_KEY: ""}
    with pytest.raises(InputError):
        use_storage(keyless)
    use_storage(keyless | {location.INSTANCE_CREDENTIALS: "1"})
    assert store.read(store.put(b"evidence").pk) == b"evidence"
