"""The model and data of the first step: new uploads, a model's name, or files stored earlier.

Whatever arrives intact is stored at once and offered back.
"""

import re
from dataclasses import dataclass, field
from typing import Any

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.http import HttpRequest, QueryDict
from django.shortcuts import get_object_or_404

from evalsite.artifacts import scratch
from evalsite.campaigns import access
from evalsite.campaigns.inputs import deliveries, depositing, intake, library
from evalsite.campaigns.inputs.deliveries import (
    INPUTS,
    LABELS,
    MODEL,
    PLACES,
    READING_PLACES,
    Delivery,
    Receipt,
)
from evalsite.campaigns.jobs import uploading
from evalsite.campaigns.models import Campaign, DataFile, ModelFile, Upload
from evalsite.campaigns.setup import lightness, staging
from evalsite.campaigns.setup.fields import Entry, entries_of
from evalsite.campaigns.setup.fields.controls import typed
from solver.datasets.options import Reading
from solver.errors import InputError

REFERENCE = "model_name"
COLLECTED = "upload"
"""Names the upload whose files a worker has read, when its form is sent again."""
HUB_NAME = re.compile(r"(?:hf:)?([A-Za-z0-9][\w.-]*/\w[\w.-]*(?:@\w[\w.-]*)?)", re.ASCII)
PLUGIN_NAME = re.compile(r"plugin:\w[\w.-]*", re.ASCII)


@dataclass
class Files:
    model_file: ModelFile | None = None
    data_file: DataFile | None = None
    reference: str = ""
    """A model's name that is still to be loaded."""
    answers: dict[str, Any] = field(default_factory=dict)
    """By place, the keys for reading data that is still to be read."""
    held: dict[str, staging.Held] = field(default_factory=dict)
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
        if self.data_file is None and not faults & {INPUTS, LABELS, *READING_PLACES}:
            absent.append(InputError("Choose a file of images or texts to upload.", INPUTS))
        return absent


def selected(request: HttpRequest) -> Files:
    user = access.user_of(request)
    return Files(
        _find(access.models_of(user), request.POST.get("model_file", "")),
        _find(access.data_of(user), request.POST.get("data_file", "")),
    )


def receive(request: HttpRequest, draft: Campaign | None, form: QueryDict) -> Files | Upload:
    """A new upload takes the place of the stored file that is selected beside it.

    Heavy files go to a worker, with the `form` that came with them.
    """
    user, files = access.user_of(request), selected(request)
    if COLLECTED in form:
        return _collect(form, user)
    if MODEL not in request.FILES and (name := typed(form, REFERENCE)):
        _receive_reference(files, name, user)
    delivery = Delivery(
        folder=staging.stage(request).name,
        model_file=files.model_file.pk if files.model_file else None,
        data_file=files.data_file.pk if files.data_file else None,
        answers={each.place: value for each in reading_entries() if (value := each.read(form)) is not None},
    )
    with scratch.removed_on_failure(delivery.path):
        if not lightness.is_light(delivery):
            return uploading.queue(delivery, _to_send_again(form, files), draft, user)
        receipt = intake.take_in(delivery, user)
    return _with_receipt(files, delivery, receipt, user)


def reading_entries() -> list[Entry]:
    return list(entries_of(Reading, "data."))


def _to_send_again(form: QueryDict, files: Files) -> list[tuple[str, str]]:
    """A model's name stays only if it failed, so that its error is not lost."""
    spent = {"csrfmiddlewaretoken", *PLACES, *(f"{place}:held" for place in PLACES)}
    spent |= set() if files.reference else {REFERENCE}
    return [
        (library.storable(name), library.storable(value))
        for name, values in form.lists()
        for value in values
        if name not in spent
    ]


def _collect(form: QueryDict, user: User) -> Files:
    key = typed(form, COLLECTED)[:18]
    upload = get_object_or_404(
        Upload, pk=int(key) if key.isdecimal() else 0, user=user, receipt__isnull=False
    )
    Upload.objects.filter(pk=upload.pk).update(is_collected=True)
    files = Files()
    if name := typed(form, REFERENCE):
        _receive_reference(files, name, user)
    return _with_receipt(files, uploading.delivery_of(upload), Receipt.model_validate(upload.receipt), user)


def _with_receipt(files: Files, delivery: Delivery, receipt: Receipt, user: User) -> Files:
    deliveries.clear_up(delivery, receipt)
    if files.model_file is None or receipt.model_file != delivery.model_file:
        files.model_file = ModelFile.objects.filter(pk=receipt.model_file or 0).first()
    files.data_file = DataFile.objects.filter(pk=receipt.data_file or 0).first()
    files.problems += [fault.error() for fault in receipt.faults]
    files.held = {
        place: each for place, each in staging.held(delivery, user).items() if place in receipt.kept
    }
    is_unread = files.data_file is None or any(fault.place != MODEL for fault in receipt.faults)
    files.answers = delivery.answers if is_unread or INPUTS in files.held else {}
    return files


def _receive_reference(files: Files, name: str, user: User) -> None:
    try:
        reference = _reference(name)
        files.model_file = depositing.add_model(reference, reference, user)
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


def in_the_forms_words(message: str) -> str:
    for entry in reading_entries():
        message = message.replace(entry.place, f"“{entry.title}”")
    message = message.replace("data.classes", "“Class names”")
    return message.replace("Remove this key", "Leave this empty")


def _find(reusable: QuerySet[Any], key: str) -> Any:
    return next((stored for stored in reusable if str(stored.pk) == key), None)
