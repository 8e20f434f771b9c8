"""Reading a backup's file. No name in it is ever used as a path, and whatever is wrong raises InputError."""

import json
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

from pydantic import ValidationError

from evalsite.artifacts import store
from evalsite.keeping import layout
from solver.errors import InputError

LARGEST_DOCUMENT = 2**26
UNREADABLE = tarfile.TarError, EOFError, zlib.error, lzma.LZMAError, OSError
ANOTHER_COPY = "Use another copy, or an earlier backup."
CUT_SHORT = f"is cut short or damaged, so it is not a whole backup. {ANOTHER_COPY}"
NO_BACKUP = "is not a backup. Give a file as `counterproof backup` wrote it, not unpacked or packed again."
BUNDLE = "If this is a campaign's bundle, `counterproof import` takes it."


class Backup:
    def __init__(self, file: IO[bytes], path: Path) -> None:
        self._file, self._path = file, path
        self.description = self._describe()

    def verify(self) -> layout.Manifest:
        """Reads all of it."""
        tally, manifest = layout.Tally(), None
        with self._unless_unreadable(CUT_SHORT):
            for name, file in self.members():
                if manifest:
                    raise self._changed(f"{name!r} follows the manifest")
                manifest = self._manifest(file) if name == layout.MANIFEST else None
                if not manifest:
                    self._count(name, store.hash_of(file), tally)
        if manifest is None:
            raise self.fault(CUT_SHORT)
        self._compare(manifest, tally.manifest(manifest.missing))
        return manifest

    def members(self) -> Iterator[tuple[str, IO[bytes]]]:
        """Each file is open until the next is taken."""
        self._file.seek(0)
        with tarfile.open(fileobj=self._file) as packed:
            while member := packed.next():
                packed.members.clear()  # type: ignore[attr-defined]
                if not member.isreg() or member.issparse() or not (file := packed.extractfile(member)):
                    raise self._changed(f"{member.name!r} is not a plain file")
                yield member.name, file

    def fault(self, message: str) -> InputError:
        return InputError(f"{self._path} {message}")

    def _describe(self) -> layout.Description:
        content = self._first_member()
        try:
            if json.loads(content)["format"] <= layout.FORMAT:
                return layout.Description.model_validate_json(content)
        except (ValueError, LookupError, TypeError, RecursionError):
            raise self._changed(f"{layout.DESCRIPTION} cannot be read") from None
        raise self.fault("was written by a newer release. Upgrade Counterproof to restore it.")

    def _first_member(self) -> bytes:
        start = self._file.read(len(layout.DESCRIPTION))
        is_ours = start == layout.DESCRIPTION.encode()
        if not is_ours and zipfile.is_zipfile(self._file):
            raise self.fault(f"is a zip, and not a backup. {BUNDLE}")
        with self._unless_unreadable(CUT_SHORT if is_ours else NO_BACKUP):
            self._file.seek(0)
            with tarfile.open(fileobj=self._file) as packed:
                first = packed.next()
                is_description = first and first.isreg() and first.name == layout.DESCRIPTION
                if first and is_description and (file := packed.extractfile(first)):
                    return file.read(LARGEST_DOCUMENT)
        raise self.fault(NO_BACKUP)

    def _manifest(self, file: IO[bytes]) -> layout.Manifest:
        try:
            return layout.Manifest.model_validate_json(file.read(LARGEST_DOCUMENT))
        except ValidationError:
            raise self._changed(f"{layout.MANIFEST} cannot be read") from None

    def _count(self, name: str, sha256: str, tally: layout.Tally) -> None:
        rows = layout.ROWS.fullmatch(name)
        if name == layout.artifact_name(sha256):
            tally.add_artifact(sha256)
        elif layout.ARTIFACT.fullmatch(name):
            raise self._changed(f"{name} does not match its hash")
        elif name == layout.DESCRIPTION or (rows and rows[1] in self.description.columns):
            tally.add_file(name, sha256)
        else:
            raise self._changed(f"{name!r} is no part of a backup")

    def _compare(self, stated: layout.Manifest, found: layout.Manifest) -> None:
        for name in {**stated.files, **found.files}:
            if stated.files.get(name) != found.files.get(name):
                raise self._changed(
                    f"{name} {'does not match its hash' if name in found.files else 'is gone'}"
                )
        if stated != found:
            raise self._changed(f"its artifacts are not the {stated.artifacts:,} that its manifest lists")

    def _changed(self, how: str) -> InputError:
        return self.fault(f"has changed since it was written: {how}. {ANOTHER_COPY}")

    @contextmanager
    def _unless_unreadable(self, message: str) -> Iterator[None]:
        try:
            yield
        except UNREADABLE:
            raise self.fault(message) from None


@contextmanager
def open_backup(path: Path) -> Iterator[Backup]:
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give one backup's file. {BUNDLE}")
    with ExitStack() as stack:
        try:
            file = stack.enter_context(path.open("rb"))
        except OSError as error:
            raise InputError(
                f"Cannot read {path} ({error.strerror}). Check the name, and its owner."
            ) from None
        if not file.seekable():
            raise InputError(f"{path} is a pipe, and a backup is read twice. Save it as a file first.")
        yield Backup(file, path)
