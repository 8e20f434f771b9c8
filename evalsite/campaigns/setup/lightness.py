"""Whether files are sure to be quick to read, so that the request may do it. Any doubt goes to a worker."""

import gzip
import zipfile
import zlib
from pathlib import Path

from evalsite.artifacts.store import DamagedArtifact
from evalsite.campaigns.inputs import deliveries
from solver.datasets.wrappers import is_tar

MOST_BYTES = 16 * 2**20
"""Once expanded."""
MOST_MEMBERS = 100
# Parquet, MAT, HDF5 and pictures can each expand far beyond the size that a zip or the disk gives for them.
PACKED_AGAIN = (b"PAR1", b"MATLAB", b"\x89HDF", b"PK", b"\x1f\x8b")
PLAIN_MEMBERS = (".npy", ".xml", ".rels")


def is_light(delivery: deliveries.Delivery) -> bool:
    models = delivery.files(deliveries.MODEL)
    return (
        sum(path.stat().st_size for path in models) <= MOST_BYTES
        and all(_is_light_zip(path, ("",)) for path in models if zipfile.is_zipfile(path))
        and all(part.size <= MOST_BYTES and _is_light_data(part) for part in delivery.data_parts())
    )


def _is_light_data(part: deliveries.Part) -> bool:
    try:
        path = part.path()
    except DamagedArtifact:
        return True  # its reader says so at once
    with path.open("rb") as file:
        start = file.read(512)
    if is_tar(start):
        return False
    if start.startswith(b"PK"):
        return _is_light_zip(path, PLAIN_MEMBERS)
    return _is_light_gzip(path) if start.startswith(b"\x1f\x8b") else not start.startswith(PACKED_AGAIN)


def _is_light_zip(path: Path, endings: tuple[str, ...]) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
    except (zipfile.BadZipFile, OSError, ValueError, NotImplementedError):
        return True  # its reader refuses it as quickly
    return (
        len(members) <= MOST_MEMBERS
        and sum(member.file_size for member in members) <= MOST_BYTES
        and all(member.filename.endswith(endings) for member in members)
    )


def _is_light_gzip(path: Path) -> bool:
    try:
        with gzip.open(path) as file:
            content = file.read(MOST_BYTES + 1)
    except (EOFError, OSError, zlib.error):
        return True
    return len(content) <= MOST_BYTES and not (content.startswith(PACKED_AGAIN) or is_tar(content))
