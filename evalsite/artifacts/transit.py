"""Files that travel through the storage, from a web server to a worker that cannot see its disk.

They are not artifacts: they have no rows, and are deleted once they have been read.
"""

from datetime import datetime
from pathlib import Path

from django.core.files import File

from evalsite.artifacts import outages, store
from evalsite.artifacts.store import storage

ROOT = "uploads"


def send(path: Path, parcel: str) -> str:
    """Returns the file's hash, by which it is received."""
    with path.open("rb") as file:
        sha256 = store.hash_of(file)
        storage.save(f"{ROOT}/{parcel}.{sha256}", File(file))
    return sha256


def receive(parcel: str, sha256: str, target: Path) -> bool:
    """Whether it was there, and whole."""
    try:
        source = storage.open(f"{ROOT}/{parcel}.{sha256}")
    except FileNotFoundError:
        return False
    with source, outages.using(target.parent), target.open("w+b") as file:
        return store.copy(store.pieces(source), file).sha256 == sha256


def discard(parcel: str, sha256: str) -> None:
    storage.delete(f"{ROOT}/{parcel}.{sha256}")


def discard_stale(before: datetime, in_use: set[str]) -> None:
    for name, _, modified in storage.entries(ROOT):
        if modified < before and Path(name).stem not in in_use:
            storage.delete(name)
