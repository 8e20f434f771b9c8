"""Reading a bundle, from a folder or a zip, with no database. Whatever is malformed raises InputError."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest
from pathlib import Path
from typing import IO, Any, Generic, Self, TypeVar

import numpy as np
from pydantic import BaseModel, ValidationError

from evalsite.bundle_format import layout, originals
from evalsite.bundle_format.cells import malformed, read_table
from evalsite.bundle_format.containers import Folder, Zip
from evalsite.bundle_format.documents import Description, Manifest, StudyDescription
from evalsite.bundle_format.layout import Row, Table
from evalsite.bundle_format.records import AttemptRecord, CandidateRecord, CaseRecord, LabelRecord
from solver.errors import InputError
from solver.evaluation.particulars import Particulars
from solver.evidence import Case
from solver.protocol import Protocol, parse_protocol

Shaped = TypeVar("Shaped", bound=BaseModel)
OfCase = TypeVar("OfCase", AttemptRecord, CandidateRecord, LabelRecord)


@dataclass(frozen=True)
class CaseFile:
    """A case with all that the machines stored about it, oldest first."""

    case: CaseRecord
    attempts: list[AttemptRecord]
    candidates: list[CandidateRecord]
    labels: list[LabelRecord]


def open_bundle(source: Path | IO[bytes], name: str = "") -> "Bundle":
    """Checks only that it is a bundle, and of no later format. `name` is what to call an open file."""
    name = name or str(source)
    if isinstance(source, Path) and not source.exists():
        raise InputError(f"{name} does not exist. Give a bundle's folder or its zip.")
    bundle = Bundle(Folder(source) if isinstance(source, Path) and source.is_dir() else Zip(source, name))
    try:
        _require_format(bundle, name)
    except InputError:
        bundle.close()
        raise
    return bundle


class Bundle:
    def __init__(self, files: Folder | Zip) -> None:
        self.names, self.size, self.open, self.close = files.names, files.size, files.open, files.close

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def keep_to_manifest(self) -> None:
        """From now on, a file that the manifest does not list cannot be opened."""
        listed, open_any = {layout.MANIFEST, *self.manifest.files}, self.open

        def open_listed(name: str) -> IO[bytes]:
            if name not in listed:
                raise malformed(name, "the manifest does not list it")
            return open_any(name)

        self.open = open_listed

    def has(self, name: str) -> bool:
        try:
            self.size(name)
        except InputError:
            return False
        return True

    def read(self, name: str) -> bytes:
        with self.open(name) as file:
            return file.read()

    def sha256(self, name: str) -> str:
        with self.open(name) as file:
            return hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]

    def document(self, name: str) -> dict[str, Any]:
        content = self.read(name)
        try:
            document = json.loads(content, parse_constant=_refuse_constant, object_pairs_hook=_unrepeated)
        except json.JSONDecodeError as error:
            raise malformed(f"{name}, line {error.lineno}, column {error.colno}", error.msg) from None
        except KeyError as error:
            raise malformed(name, f"the key {error} is repeated") from None
        except (ValueError, RecursionError):
            raise malformed(name, "it is not JSON") from None
        if not isinstance(document, dict):
            raise malformed(name, "it is not a JSON object")
        return document

    def shaped(self, name: str, shape: type[Shaped]) -> Shaped:
        document = self.document(name)
        try:
            return shape.model_validate(document)
        except ValidationError as error:
            first = error.errors()[0]
            raise malformed(f"{name}, key {'.'.join(map(str, first['loc']))}", first["msg"]) from None

    def rows(self, table: Table[Row]) -> Iterator[Row]:
        with self.open(table.path) as file:
            yield from read_table(table, file)

    @cached_property
    def manifest(self) -> Manifest:
        return self.shaped(layout.MANIFEST, Manifest)

    @cached_property
    def campaign(self) -> Description:
        return self.shaped(layout.CAMPAIGN, Description)

    @cached_property
    def study(self) -> StudyDescription | None:
        return self.shaped(layout.STUDY, StudyDescription) if self.campaign.has_study else None

    @cached_property
    def frame(self) -> dict[str, Any] | None:
        return self.document(layout.FRAME) if self.study and self.study.frame_sha256 else None

    @cached_property
    def particulars(self) -> Particulars:
        return self.shaped(layout.PARTICULARS, Particulars)

    @cached_property
    def protocol(self) -> Protocol:
        document = self.document(layout.PROTOCOL)
        try:
            return parse_protocol(document, is_stored=True)
        except InputError as error:
            raise InputError(f"{layout.PROTOCOL}, key {error}") from None

    @property
    def is_text(self) -> bool:
        return not self.campaign.data.shape

    def model_content(self) -> bytes:
        """For `solver.models.load_model`."""
        return self.read(self.campaign.model.path)

    def attached(self) -> dict[str, bytes]:
        """By the key of the protocol that names each."""
        return {place: self.read(file.path) for place, file in self.campaign.attached.items()}

    def case_files(self) -> Iterator[CaseFile]:
        parts = _ByCase(self, layout.ATTEMPTS), _ByCase(self, layout.CANDIDATES), _ByCase(self, layout.LABELS)
        last = -1
        for case in self.rows(layout.CASES):
            if case.case <= last:
                raise malformed(layout.CASES.path, f"case {case.case} is repeated or out of order")
            last = case.case
            yield CaseFile(case, parts[0].take(last), parts[1].take(last), parts[2].take(last))
        for part in parts:
            part.require_none_before(2**63)

    def originals(self, *, development: bool = False) -> Iterator[Case]:
        """In the order of `cases.csv`, or of the development cases' table."""
        table: Table[Any] = layout.DEVELOPMENT if development else layout.CASES
        for row, stored in zip_longest(self.rows(table), self.stored_originals(development=development)):
            if row is None or stored is None:
                path = layout.originals_path(self.is_text, development=development)
                raise malformed(
                    path, f"it holds {'more' if row is None else 'fewer'} cases than {table.path}"
                )
            yield Case(row.case, row.label, originals.as_original(stored))

    def stored_originals(self, *, development: bool = False) -> Iterator[np.ndarray]:
        path = layout.originals_path(self.is_text, development=development)
        with self.open(path) as file:
            if self.is_text:
                yield from originals.read_texts(path, file)
            else:
                yield from originals.read_images(path, file, tuple(self.campaign.data.shape))


class _ByCase(Generic[OfCase]):
    def __init__(self, bundle: Bundle, table: Table[OfCase]) -> None:
        self._path = table.path
        self._rows: Iterator[OfCase] = bundle.rows(table)
        self._next: OfCase | None = next(self._rows, None)

    def take(self, case: int) -> list[OfCase]:
        self.require_none_before(case)
        taken = []
        while self._next is not None and self._next.case == case:
            taken.append(self._next)
            self._next = next(self._rows, None)
        return taken

    def require_none_before(self, case: int) -> None:
        if self._next is not None and self._next.case < case:
            fault = f"case {self._next.case} is missing from {layout.CASES.path}, or is out of order here"
            raise malformed(self._path, fault)


def _require_format(bundle: Bundle, name: str) -> None:
    if not (bundle.has(layout.CAMPAIGN) or bundle.has(layout.MANIFEST)):
        raise InputError(
            f"{name} is not a bundle: it has no {layout.MANIFEST}. Give a bundle's folder or its zip."
        )
    try:
        found = bundle.document(layout.CAMPAIGN if bundle.has(layout.CAMPAIGN) else layout.MANIFEST).get(
            "format"
        )
    except InputError:
        return  # It is a bundle, but a damaged one, which whoever reads that file will hear.
    if type(found) is int and found > layout.FORMAT:
        known = f"this version reads formats up to {layout.FORMAT}"
        raise InputError(f"{name} has format {found}, and {known}. Upgrade Counterproof.")


def _unrepeated(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A person would read the first of two values, and the audit would check the last."""
    if len(document := dict(pairs)) < len(pairs):
        raise KeyError(Counter(key for key, _ in pairs).most_common(1)[0][0])
    return document


def _refuse_constant(name: str) -> None:
    raise ValueError(name)
