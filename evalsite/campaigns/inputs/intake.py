"""Reading what a browser delivered into the library. A request does this for small files, and a worker for others."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.contrib.auth.models import User
from django.db import InterfaceError, OperationalError
from pydantic import ValidationError

from evalsite.artifacts import outages, scratch, store
from evalsite.campaigns.inputs import depositing, library
from evalsite.campaigns.inputs.deliveries import (
    INPUTS,
    LABELS,
    MODEL,
    PLACES,
    READING_PLACES,
    Delivery,
    Fault,
    Part,
    Receipt,
    parts_of,
    put_off,
    receive,
)
from evalsite.campaigns.models import DataFile, ModelFile
from solver.datasets.options import Reading
from solver.errors import Ambiguous, InputError
from solver.mistakes import first_mistake
from solver.models import MissingWeights

NOT_FOUND = (
    "The worker could not find the uploaded files. Try again, and if that fails, ask whoever runs this installation "
    "to check that every machine has the same COUNTERPROOF_STORAGE_URL."
)

logger = logging.getLogger(__name__)


def take_in_sent(delivery: Delivery, user: User, announce: Callable[[str], object]) -> Receipt:
    """As `take_in`, on a worker."""
    if delivery.path.is_dir():
        return take_in(delivery, user, announce)
    with scratch.folder() as folder:
        if delivery.sent and receive(delivery, folder):
            return take_in(delivery.model_copy(update={"folder": folder.name}), user, announce)
    return put_off(delivery, NOT_FOUND)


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


def _add_model(delivery: Delivery, user: User) -> ModelFile:
    """Several files are an ONNX model and its weights, or the contents of a Hugging Face folder."""
    files = delivery.files(MODEL)
    main = files if len(files) == 1 else [path for path in files if is_onnx(path.name)]
    if len(main) > 1:
        raise InputError("Choose one .onnx file, with any files that hold its weights.")
    with _explained(MODEL):
        if main:
            return depositing.add_model(main[0].name, main[0], user)
        return depositing.add_model("Uploaded folder", delivery.path / MODEL, user)


def is_onnx(name: str) -> bool:
    return name.lower().endswith(".onnx")


def _add_data(delivery: Delivery, model_file: int | None, user: User) -> DataFile:
    inputs, labels, earlier = parts_of(delivery)
    if inputs is None:
        raise InputError("Choose the images that these labels belong to.", INPUTS)
    reading = _reading(
        earlier | {place.removeprefix("data."): each for place, each in delivery.answers.items()}
    )
    shape = ModelFile.objects.get(pk=model_file).input_shape if model_file else None
    with _explained(INPUTS):
        labels_name, labels_path = (labels.name, _whole(labels)) if labels else ("", None)
        return depositing.add_data(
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
