"""The files of a bundle as they are written. The list is kept on disk, since it grows with the campaign."""

import hashlib
import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing

from evalsite.bundle_format import layout

Content = Iterable[bytes]
Files = Iterable[tuple[str, Content]]
"""Each one's content must be read before the next is asked for."""


class Listing:
    def __init__(self) -> None:
        self._table = sqlite3.connect("", check_same_thread=False)  # With no name, it is a temporary file.
        self._table.execute("PRAGMA cache_size = -512")
        self._table.execute("CREATE TABLE files (name TEXT PRIMARY KEY, sha256 TEXT) WITHOUT ROWID")

    def note(self, name: str, sha256: str) -> None:
        self._table.execute("INSERT OR REPLACE INTO files VALUES (?, ?)", (name, sha256))

    def take(self, name: str) -> str | None:
        """Its hash, if it was listed, which it then no longer is."""
        found = self._table.execute("SELECT sha256 FROM files WHERE name = ?", (name,)).fetchone()
        if found:
            self._table.execute("DELETE FROM files WHERE name = ?", (name,))
        return found[0] if found else None

    def __iter__(self) -> Iterator[tuple[str, str]]:
        return self._table.execute("SELECT name, sha256 FROM files ORDER BY name")

    def close(self) -> None:
        self._table.close()


def with_manifest(files: Files) -> Iterator[tuple[str, Content]]:
    """The manifest comes last, so a bundle that was cut short does not match it."""
    with closing(Listing()) as listing:
        for name, content in files:
            yield name, _hashed(listing, name, content)
        yield layout.MANIFEST, _manifest(listing)


def _hashed(listing: Listing, name: str, content: Content) -> Iterator[bytes]:
    running = hashlib.sha256()
    for part in content:
        running.update(part)
        yield part
    listing.note(name, running.hexdigest())


def _manifest(listing: Listing) -> Iterator[bytes]:
    yield f'{{\n  "format": {layout.FORMAT},\n  "files": {{'.encode()
    for count, (name, sha256) in enumerate(listing):
        yield f'{"," * bool(count)}\n    {json.dumps(name)}: "{sha256}"'.encode()
    yield b"\n  }\n}\n"
