"""A backup is a tar file: its description, the rows, the artifacts, and last a manifest that vouches for them."""

import hashlib
import re
from datetime import datetime

from pydantic import BaseModel

from evalsite.keeping.schema import Migration

FORMAT = 1
DESCRIPTION, MANIFEST = "backup.json", "manifest.json"
ROWS = re.compile(r"rows/(\w+\.\w+)/[0-9]+\.jsonl\.gz")
ARTIFACT = re.compile(r"artifacts/([0-9a-f]{64})")


class Description(BaseModel):
    format: int = FORMAT
    release: str
    taken: datetime
    migrations: list[Migration]
    columns: dict[str, list[str]]


class Manifest(BaseModel):
    files: dict[str, str]
    """The hash of the description, and of each part of a table."""
    artifacts: int
    artifacts_sha256: str
    """Of their names in order. Each name is its artifact's hash."""
    missing: list[str]
    """Artifacts that were already lost or damaged when the backup was taken."""


class Tally:
    """What the manifest must say of the members seen so far."""

    def __init__(self) -> None:
        self._files: dict[str, str] = {}
        self._names, self._artifacts = hashlib.sha256(), 0

    def add_file(self, name: str, sha256: str) -> None:
        self._files[name] = sha256

    def add_artifact(self, sha256: str) -> None:
        self._names.update(sha256.encode())
        self._artifacts += 1

    def manifest(self, missing: list[str]) -> Manifest:
        names = self._names.hexdigest()
        return Manifest(files=self._files, artifacts=self._artifacts, artifacts_sha256=names, missing=missing)


def rows_name(label: str, number: int) -> str:
    return f"rows/{label}/{number:06}.jsonl.gz"


def artifact_name(sha256: str) -> str:
    return f"artifacts/{sha256}"
