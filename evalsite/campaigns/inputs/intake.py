"""Reading what a browser delivered into the library. A request does this for small files, and a worker for others.

A delivery's files lie in a scratch folder, each under its own name in a subfolder named for its key. Where workers
may have other homes, the files are sent through the storage too, and each worker reads a copy of its own.
"""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from django.contrib.auth.models import User
from django.db import InterfaceError, OperationalError
from pydantic import ValidationError

from evalsite.artifacts import outages, scratch, store, transit
from evalsite.campaigns.inputs import library
from evalsite.campaigns.models import DataFile, ModelFile
from solver.datasets.options import Reading
from solver.errors import Ambiguous, InputError
from solver.mistakes import first_mistake
from solver.models import MissingWeights
from solver.records import Record

MODEL, INPUTS, LABELS = "system.model", "data.inputs", "data.labels"
PLACES = (MODEL, INPUTS, LABELS)
READING_PLACES = tuple(f"data.{key}" for key in Reading.model_fields)

NOT_FOUND = (
    "The worker could not find the uploaded files. Try again, and if that fails, ask whoever runs this installation "
    "to check that every machine has the same COUNTERPROOF_STORAGE_URL."
)

logger = logging.getLogger(__name__)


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
        return [each for each in _parts(self)[:2] if each] if self.has_data else []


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


def take_in_sent(delivery: Delivery, user: User, announce: Callable[[str], object]) -> Receipt:
    """As `take_in`, on a worker."""
    if delivery.path.is_dir():
        return take_in(delivery, user, announce)
    with scratch.folder() as folder:
        if delivery.sent and _receive(delivery, folder):
            return take_in(delivery.model_copy(update={"folder": folder.name}), user, announce)
    return put_off(delivery, NOT_FOUND)


def _receive(delivery: Delivery, folder: Path) -> bool:
    for place, files in delivery.sent.items():
        (folder / place).mkdir()
        for name, sha256 in files.items():
            if not transit.receive(delivery.folder, sha256, folder / place / name):
                return False
    return True


def take_in(
    delivery: Delivery, user: User, announce: Callable[[str], object] = lambda place: None
) -> Receipt:
    """Each of the model and the data is stored whole or not at all. `announce` hears which is being read.

    An outage of the storage or the database is no fault of the files, and is raised.
    """
    model_file, data_file = delivery.model_file, delivery.data_file
    faults: list[Fault] = []
    kept: list[str] = []
    if delivery.files(MODEL):
        announce(MODEL)
        try:
            model_file = _add_model(delivery, user).pk
        except InputError as error:
            faults.append(_fault(InputError(error.message, MODEL), delivery))
            kept += [MODEL] if isinstance(error, MissingWeights) else []
    if delivery.has_data:
        announce(INPUTS)
        try:
            data_file = _add_data(delivery, None if faults else model_file, user).pk
        except InputError as error:
            faults.append(_fault(error, delivery))
            kept += [place for place in (INPUTS, LABELS) if place != error.place or _has_a_key_for(error)]
    return Receipt(model_file=model_file, data_file=data_file, faults=tuple(faults), kept=tuple(kept))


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


def _add_model(delivery: Delivery, user: User) -> ModelFile:
    """Several files are an ONNX model and its weights, or the contents of a Hugging Face folder."""
    files = delivery.files(MODEL)
    main = files if len(files) == 1 else [path for path in files if is_onnx(path.name)]
    if len(main) > 1:
        raise InputError("Choose one .onnx file, with any files that hold its weights.")
    with _explained(MODEL):
        if main:
            return library.add_model(main[0].name, main[0], user)
        return library.add_model("Uploaded folder", delivery.path / MODEL, user)


def is_onnx(name: str) -> bool:
    return name.lower().endswith(".onnx")


def _add_data(delivery: Delivery, model_file: int | None, user: User) -> DataFile:
    inputs, labels, earlier = _parts(delivery)
    if inputs is None:
        raise InputError("Choose the images that these labels belong to.", INPUTS)
    reading = _reading(
        earlier | {place.removeprefix("data."): each for place, each in delivery.answers.items()}
    )
    shape = ModelFile.objects.get(pk=model_file).input_shape if model_file else None
    with _explained(INPUTS):
        labels_name, labels_path = (labels.name, _whole(labels)) if labels else ("", None)
        return library.add_data(
            inputs.name,
            _whole(inputs),
            labels_name,
            labels_path,
            user,
            reading,
            model_shape=shape,
            room=delivery.path,
        )


def _whole(part: Part) -> Path:
    """A stored file that has been damaged must not be read as new data."""
    with (path := part.path()).open("rb") as file:
        if isinstance(part.source, str) and store.hash_of(file) != part.source:
            raise store.DamagedArtifact(part.source)
    return path


def _parts(delivery: Delivery) -> tuple[Part | None, Part | None, dict[str, Any]]:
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


def _reading(keys: dict[str, Any]) -> Reading:
    try:
        return Reading.model_validate(keys)
    except ValidationError as error:
        mistake = first_mistake(error)
        raise InputError(mistake.message, f"data.{mistake.place}") from None


def _has_a_key_for(error: InputError) -> bool:
    return any(place in error.message for place in READING_PLACES)


@contextmanager
def _explained(place: str) -> Iterator[None]:
    """Whatever goes wrong, the rest of the form is kept."""
    try:
        with outages.recognised():
            yield
    except (outages.StorageUnavailable, OperationalError, InterfaceError):
        raise
    except InputError as error:
        error.place = error.place or place
        raise
    except store.DamagedArtifact as error:
        raise InputError(f"{error} Uploading the same file again mends it too.", place) from None
    except Exception as error:
        logger.exception("An upload could not be read")
        cause = (error.strerror if isinstance(error, OSError) else None) or type(error).__name__
        advice = "Save it again, or ask whoever runs this installation to look at its log."
        raise InputError(f"The server could not read this file ({cause}). {advice}", place) from None


def _fault(error: InputError, delivery: Delivery) -> Fault:
    message = error.message
    for place in PLACES:
        message = message.replace(f"{delivery.path / place}/", "")
    choices = error.choices if isinstance(error, Ambiguous) else {}
    return Fault(
        message=library.storable(message),
        place=error.place,
        choices={library.storable(value): library.storable(text) for value, text in choices.items()} or None,
    )
