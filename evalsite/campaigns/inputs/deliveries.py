"""What a browser delivered, and what became of it.

A delivery's files lie in a scratch folder, each under its own name in a subfolder named for its key. Where workers
may have other homes, the files are sent through the storage too, and each worker reads a copy of its own.
"""

from contextlib import suppress
from pathlib import Path
from typing import Any

from evalsite.artifacts import outages, scratch, store, transit
from evalsite.campaigns.models import DataFile
from solver.datasets.options import Reading
from solver.errors import Ambiguous, InputError
from solver.records import Record

MODEL, INPUTS, LABELS = "system.model", "data.inputs", "data.labels"
PLACES = (MODEL, INPUTS, LABELS)
READING_PLACES = tuple(f"data.{key}" for key in Reading.model_fields)


class Delivery(Record):
    format: int = 1
    folder: str
    model_file: int | None = None
    data_file: int | None = None
    """What was selected among the stored files. An upload takes its place."""
    answers: dict[str, Any] = {}
    """By place, the keys that say how to read the data."""
    sent: dict[str, dict[str, str]] = {}
    """By place and name, the hashes of the files that went through the storage."""

    @property
    def path(self) -> Path:
        return scratch.root() / self.folder

    def files(self, place: str) -> list[Path]:
        return sorted((self.path / place).glob("*"))

    def names(self, place: str) -> list[str]:
        return list(self.sent.get(place) or (path.name for path in self.files(place)))

    @property
    def has_data(self) -> bool:
        return bool(self.files(INPUTS) or self.files(LABELS) or (self.answers and self.data_file))

    def data_parts(self) -> list["Part"]:
        """Every file that reading the data will open."""
        return [each for each in parts_of(self)[:2] if each] if self.has_data else []


class Fault(Record):
    message: str
    place: str
    choices: dict[str, str] | None = None

    def error(self) -> InputError:
        if self.choices:
            return Ambiguous(self.message, self.place, self.choices)
        return InputError(self.message, self.place)


class Receipt(Record):
    format: int = 1
    model_file: int | None = None
    data_file: int | None = None
    faults: tuple[Fault, ...] = ()
    kept: tuple[str, ...] = ()
    """The places whose files are sound, and wait for an answer or for another file."""


class Part(Record):
    name: str
    size: int
    source: Path | str
    """A file that was delivered, or the hash of one that is stored."""

    def path(self) -> Path:
        return self.source if isinstance(self.source, Path) else store.local_path(self.source)


def send(delivery: Delivery) -> Delivery:
    """Put the files where a worker with another home can get them."""
    if not store.storage.is_shared:
        return delivery
    sent = {
        place: {path.name: transit.send(path, delivery.folder) for path in delivery.files(place)}
        for place in PLACES
    }
    return delivery.model_copy(update={"sent": sent})


def receive(delivery: Delivery, folder: Path) -> bool:
    for place, files in delivery.sent.items():
        (folder / place).mkdir()
        for name, sha256 in files.items():
            if not transit.receive(delivery.folder, sha256, folder / place / name):
                return False
    return True


def given_up(delivery: Delivery, place: str, reason: str) -> Receipt:
    """For a reading that never ended. Only the file that it had reached is dropped."""
    return Receipt(
        model_file=delivery.model_file,
        data_file=delivery.data_file,
        faults=(Fault(message=reason, place=place),),
        kept=tuple(other for other in PLACES if other != place),
    )


def put_off(delivery: Delivery, reason: str) -> Receipt:
    """For a reading that failed through no fault of the files. They are all kept."""
    place = MODEL if delivery.names(MODEL) or delivery.model_file is None else INPUTS
    return given_up(delivery, place, reason).model_copy(update={"kept": PLACES})


def unsend(delivery: Delivery) -> None:
    with suppress(outages.StorageUnavailable):  # they go later, as stale ones
        for files in delivery.sent.values():
            for sha256 in files.values():
                transit.discard(delivery.folder, sha256)


def clear_up(delivery: Delivery, receipt: Receipt) -> None:
    for path in delivery.path.glob("*"):
        if path.name not in receipt.kept:
            scratch.remove(path)
    if not any(delivery.path.glob("*")):
        scratch.remove(delivery.path)


def parts_of(delivery: Delivery) -> tuple[Part | None, Part | None, dict[str, Any]]:
    """The inputs, the labels and the keys settled so far. Without new inputs, the stored data is read again."""
    inputs, labels = (
        next(
            (Part(name=path.name, size=path.stat().st_size, source=path) for path in delivery.files(place)),
            None,
        )
        for place in (INPUTS, LABELS)
    )
    if inputs or delivery.data_file is None:
        return inputs, labels, {}
    stored = DataFile.objects.get(pk=delivery.data_file)
    earlier = stored.reading
    if labels:
        earlier = {key: value for key, value in earlier.items() if key not in ("numbering", "label_array")}
    elif stored.labels:
        labels = Part(name=stored.labels_name, size=stored.labels.size, source=stored.labels.pk)
    return Part(name=stored.name, size=stored.inputs.size, source=stored.inputs_id), labels, earlier
