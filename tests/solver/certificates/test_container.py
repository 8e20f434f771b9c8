import zlib

import numpy as np
import pytest

from solver.certificate_format import container
from solver.certificate_format.container import SIGNATURE, VERSION, Malformed, pack, unpack


def test_arrays_come_back_in_their_places():
    wide, narrow = np.arange(6.0).reshape(2, 3).T.astype(">f8"), np.int8([-1, 1])
    kind, body = unpack(pack("kind", {"one": [{"wide": wide}, np.zeros((0, 4))], "two": narrow, "at": 0.1}))
    assert (kind, body["at"], body["two"].tolist(), body["one"][1].shape) == ("kind", 0.1, [-1, 1], (0, 4))
    assert body["one"][0]["wide"].tolist() == wide.tolist()


@pytest.mark.parametrize(
    "inside",
    [
        b"[" * 100_000,
        b"\xff\n",
        b"7\n",
        b'[["steps"],{}]\n',
        b'["steps",{}]\nmore',
        b'["steps",{"a":{"$array":["|O",[1]]}}]\n12345678',
        b'["steps",{"a":{"$array":["<f8",[-1]]}}]\n12345678',
        b'["steps",{"a":{"$array":["<f8",[2]]}}]\n12345678',
        b'["steps",{"a":{"$array":["<f8",[500000000,500000000,500000000]]}}]\n',
        b'["steps",{"a":{"$array":5}}]\n',
    ],
    ids=range(10),
)
def test_nonsense_is_malformed(inside):
    with pytest.raises(Malformed):
        unpack(SIGNATURE + VERSION + zlib.compress(inside))


def test_another_version_and_too_many_bytes_are_named(monkeypatch):
    content = pack("kind", {"zeros": np.zeros(1000)})
    with pytest.raises(Malformed, match="this version"):
        unpack(content.replace(VERSION, b"2\n", 1))
    monkeypatch.setattr(container, "MAX_BYTES", 5000)
    with pytest.raises(Malformed, match="over 5,000 bytes"):
        unpack(content)
