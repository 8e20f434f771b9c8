"""Reading what a browser delivered into the library. A request does this for small files, and a worker for others.

A delivery's files lie in a scratch folder, each under its own name in a subfolder named for its key.
"""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.contrib.auth.models import User
from pydantic import ValidationError

from evalsite.artifacts import scratch, store
from evalsite.campaigns import library
from evalsite.campaigns.models import DataFile, ModelFile
from solver.datasets.options import Reading
from solver.errors import Ambiguous, InputError
from solver.mistakes import first_mistake
from solver.models import MissingWeights
from solver.records import Record

MODEL, INPUTS, LABELS = "system.model", "data.inputs", "data.labels"
PLACES = (MODEL, INPUTS, LABELS)
READING_PLACES = tuple(f"data.{key}" for key in Reading.model_fields)

logger = logging.getLogger(__name__)


class Delivery(Record):
    format: int = 1
    folder: str
    model_file: int | None = None
    data_file: int | None = None
    """What was selected among the stored files. An upload takes its place."""
    answers: dict[str, Any] = {}
    """By place, the keys that say how to read the data."""

    @property
    def path(self) -> Path:
        return scratch.root() / self.folder

    def files(self, place: str) -> list[Path]:
        return sorted((self.path / place).glob("*"))

    @property
    def has_data(self) -> bool:
        return bool(self.files(INPUTS) or self.files(LABELS) or (self.answers and self.data_file))

    def data_paths(self) -> list[Path]:
        """Every file that reading the data will open."""
        return [each.path for each in _parts(self)[:2] if each] if self.has_data else []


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
    path: Path


def take_in(
    delivery: Delivery, user: User, announce: Callable[[str], object] = lambda place: None
) -> Receipt:
    """Each of the model and the data is stored whole or not at all. `announce` hears which is being read."""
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
    labels_name, labels_path = (labels.name, labels.path) if labels else ("", None)
    with _explained(INPUTS):
        return library.add_data(
            inputs.name,
            inputs.path,
            labels_name,
            labels_path,
            user,
            reading,
            model_shape=shape,
            room=delivery.path,
        )


def _parts(delivery: Delivery) -> tuple[Part | None, Part | None, dict[str, Any]]:
    """The inputs, the labels and the keys settled so far. Without new inputs, the stored data is read again."""
    inputs, labels = (
        next((Part(name=path.name, path=path) for path in delivery.files(place)), None)
        for place in (INPUTS, LABELS)
    )
    if inputs or delivery.data_file is None:
        return inputs, labels, {}
    stored = DataFile.objects.get(pk=delivery.data_file)
    earlier = stored.reading
    if labels:
        earlier = {key: value for key, value in earlier.items() if key not in ("numbering", "label_array")}
    elif stored.labels_id:
        labels = Part(name=stored.labels_name, path=store.local_path(stored.labels_id))
    return Part(name=stored.name, path=store.local_path(stored.inputs_id)), labels, earlier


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
        yield
    except InputError as error:
        error.place = error.place or place
        raise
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
