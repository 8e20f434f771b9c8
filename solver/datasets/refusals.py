"""Formats that people bring but that are not read, each with what to do instead."""

import re

from solver.archives import is_zip
from solver.datasets.sources import Source
from solver.datasets.wrappers import is_tar
from solver.errors import InputError

PICKLE = re.compile(rb"\x80[\x02-\x05]|\(dp[0-9]+\n|\}q[\x00\x01]")
SAVE = 'Load it yourself, and save `np.savez("data.npz", images=images, labels=labels)`.'
OTHER_ARCHIVES = (b"7z\xbc\xaf", b"Rar!\x1a", b"BZh91AY", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd")


def refuse_pickles(head: bytes) -> None:
    if PICKLE.match(head):
        raise InputError(
            f"This is a Python pickle, which can run code. {SAVE} For CIFAR, download the binary version instead."
        )
    if is_zip(head) and b"/data.pkl" in head[:300]:
        raise InputError(f"This is a PyTorch file, which is a pickle and can run code. {SAVE}")


def refuse_known_formats(source: Source) -> None:
    head = source.head
    refuse_pickles(head)
    if is_tar(head) or head.startswith(OTHER_ARCHIVES):
        raise InputError(
            "This archive is not read here. Unpack it, and give the folder, a zip of it, or a file in it."
        )
    if is_zip(head) and source.is_gzipped:
        raise InputError("This is a zip inside a gzip file. Unpack the gzip file first.")
