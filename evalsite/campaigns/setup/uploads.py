"""The model and data of the first step: new uploads, a model's name, or files stored earlier.

Whatever arrives intact is stored at once and offered back.
"""

import re
from dataclasses import dataclass, field
from typing import Any

from django.contrib.auth.models import User
from django.core.files.uploadedfile import UploadedFile
from django.db.models import QuerySet
from django.http import HttpRequest

from evalsite.artifacts import store
from evalsite.campaigns import access, attachments, library
from evalsite.campaigns.models import DataFile, ModelFile
from evalsite.campaigns.setup import holding
from evalsite.campaigns.setup.fields.controls import typed
from solver.errors import InputError
from solver.protocol import DataSpec

MODEL, INPUTS, LABELS = "system.model", "data.inputs", "data.labels"
TEXT_COLUMN, LABEL_COLUMN = "data.text_column", "data.label_column"
REFERENCE = "model_name"
HUB_NAME = re.compile(r"(?:hf:)?([A-Za-z0-9][\w.-]*/\w[\w.-]*(?:@\w[\w.-]*)?)", re.ASCII)
PLUGIN_NAME = re.compile(r"plugin:\w[\w.-]*", re.ASCII)


@dataclass(frozen=True)
class Upload:
    name: str
    content: bytes


@dataclass(frozen=True)
class Held:
    """Half of a data set, waiting for the other half."""

    name: str
    token: str


@dataclass
class Files:
    model_file: ModelFile | None = None
    data_file: DataFile | None = None
    reference: str = ""
    """A model's name that is still to be loaded."""
    columns: dict[str, str] = field(default_factory=dict)
    """By place, the names of a table's columns that are still to be read."""
    held: dict[str, Held] = field(default_factory=dict)
    problems: list[InputError] = field(default_factory=list)

    @property
    def is_text(self) -> bool:
        chosen = [stored for stored in (self.model_file, self.data_file) if stored]
        return bool(chosen) and all(stored.is_text for stored in chosen)

    def missing(self) -> list[InputError]:
        """A problem for each file that is absent for no reason given already."""
        faults = {problem.place for problem in self.problems}
        absent = []
        if self.model_file is None and not faults & {MODEL, REFERENCE}:
            absent.append(InputError("Choose a model to upload, or give a model's name.", MODEL))
        if self.data_file is None and not faults & {INPUTS, LABELS, TEXT_COLUMN, LABEL_COLUMN}:
            absent.append(InputError("Choose a file of images or texts to upload.", INPUTS))
        return absent


def selected(request: HttpRequest) -> Files:
    user = access.user_of(request)
    return Files(
        _find(access.models_of(user), request.POST.get("model_file", "")),
        _find(access.data_of(user), request.POST.get("data_file", "")),
    )


def receive(request: HttpRequest) -> Files:
    """A new upload takes the place of the stored file that is selected beside it."""
    user, files = access.user_of(request), selected(request)
    if model := _upload(request, MODEL):
        _receive_model(files, model, user)
    elif name := typed(request.POST, REFERENCE):
        _receive_reference(files, name, user)
    inputs, labels = _upload(request, INPUTS), _upload(request, LABELS)
    files.columns = {
        place: name for place in (TEXT_COLUMN, LABEL_COLUMN) if (name := typed(request.POST, place))
    }
    if inputs or labels or (files.columns and files.data_file):
        _receive_data(files, inputs, labels, user)
    return files


def _receive_model(files: Files, model: Upload, user: User) -> None:
    try:
        files.model_file = library.add_model(model.name, model.content, user)
    except InputError as error:
        files.problems.append(InputError(error.message, MODEL))


def _receive_reference(files: Files, name: str, user: User) -> None:
    try:
        reference = _reference(name)
        files.model_file = library.add_model(reference, reference, user)
    except InputError as error:
        files.reference = name
        files.problems.append(InputError(error.message, REFERENCE))


def _reference(name: str) -> str:
    """Nothing that could be a path on the server gets past this."""
    if PLUGIN_NAME.fullmatch(name):
        return name
    if (match := HUB_NAME.fullmatch(name)) and ".." not in name:
        return f"hf:{match[1]}"
    raise InputError('Write "hf:owner/name" for a Hugging Face model, or "plugin:name" for an installed one.')


def _receive_data(files: Files, inputs: Upload | None, labels: Upload | None, user: User) -> None:
    if inputs is None and files.data_file:
        examples: Upload | None = Upload(files.data_file.name, store.read(files.data_file.inputs_id))
        columns = {TEXT_COLUMN: files.data_file.text_column, LABEL_COLUMN: files.data_file.label_column}
    else:
        examples, columns = inputs, {}
    try:
        files.data_file, files.columns = _add_data(examples, labels, columns | files.columns, user), {}
    except InputError as error:
        files.problems.append(InputError(_in_the_forms_words(error.message), error.place))
        sound = {
            place: upload for place, upload in ((INPUTS, inputs), (LABELS, labels)) if place != error.place
        }
        files.held = {place: _hold(upload, user) for place, upload in sound.items() if upload}


def _add_data(inputs: Upload | None, labels: Upload | None, columns: dict[str, str], user: User) -> DataFile:
    if inputs is None:
        raise InputError("Choose the images that these labels belong to.", INPUTS)
    return library.add_data(
        inputs.name,
        inputs.content,
        labels.name if labels else "",
        labels.content if labels else None,
        user,
        text_column=columns.get(TEXT_COLUMN) or None,
        label_column=columns.get(LABEL_COLUMN) or None,
    )


def _in_the_forms_words(message: str) -> str:
    for place in (TEXT_COLUMN, LABEL_COLUMN):
        message = message.replace(place, f"“{column_title(place)}”")
    return message.replace("Remove this key", "Leave this empty")


def column_title(place: str) -> str:
    return DataSpec.model_fields[place.removeprefix("data.")].title or place


def _find(reusable: QuerySet[Any], key: str) -> Any:
    return next((stored for stored in reusable if str(stored.pk) == key), None)


def _upload(request: HttpRequest, place: str) -> Upload | None:
    sent = request.FILES.get(place)
    if isinstance(sent, UploadedFile):
        return Upload(sent.name or "upload", sent.read())
    held = holding.redeem(request.POST.get(f"{place}:held", ""), access.user_of(request))
    return Upload(held.name, store.read(held.sha256)) if held else None


def _hold(upload: Upload, user: User) -> Held:
    return Held(upload.name, holding.token_for(attachments.put(upload.name, upload.content), user))
