"""Making a draft from an uploaded campaign file. Its paths are only ever compared with the names of stored files."""

from pathlib import PureWindowsPath
from typing import Any

from django.contrib.auth.models import User

from evalsite.campaigns import access
from evalsite.campaigns.inputs import attachments, drafts, library
from evalsite.campaigns.inputs.attachments import Attached, Stored
from evalsite.campaigns.models import Attachment, Campaign, DataFile, ModelFile
from evalsite.campaigns.setup import steps
from evalsite.campaigns.setup.fields import value_at
from solver.models import is_reference
from solver.protocol import DataSpec, Protocol
from solver.records import attached_files
from solver.system import SystemSpec
from solver.tables import key_of


def import_protocol(protocol: Protocol, by: User) -> Campaign:
    document = protocol.model_dump(mode="json", exclude_none=True)
    return drafts.create_draft(
        document,
        _find_model(protocol.system, by),
        _find_data(protocol.data, by),
        by,
        _find_attached(protocol, by),
    )


def awaited_files(draft: Campaign) -> dict[str, str]:
    """By place, the names of the files that a campaign file asked for and the draft still lacks."""
    stored = {
        "system.model": draft.model_file,
        "data.inputs": draft.data_file,
        "data.labels": draft.data_file,
    }
    named = {place: value_at(draft.draft, place) for place, file in stored.items() if file is None}
    attached = attachments.of(draft)
    named |= {place: path for place, path in steps.named_files(draft.draft).items() if place not in attached}
    return {place: _base_name(path) for place, path in named.items() if path}


def broken_pins(
    draft: Campaign, model_file: ModelFile | None, data_file: DataFile | None, attached: Attached
) -> list[str]:
    """The names of the awaited files for which something with another hash is being supplied."""
    supplied: dict[str, str | None] = {"system.model": model_file.artifact_id} if model_file else {}
    if data_file:
        supplied |= {"data.inputs": data_file.inputs_id, "data.labels": data_file.labels_id}
    supplied |= {place: file.sha256 for place, file in attached.items()}
    return [
        name
        for place, name in awaited_files(draft).items()
        if place in supplied and _pin(draft, place) not in (None, supplied[place])
    ]


def _pin(draft: Campaign, place: str) -> Any:
    return (draft.draft.get("file_hashes") or {}).get(place) or value_at(draft.draft, f"{place}_sha256")


def _find_attached(protocol: Protocol, user: User) -> Attached:
    """Among the files of the campaigns that the user evaluates, the newest that matches."""
    own = Attachment.objects.filter(campaign__in=access.campaigns_of(user, access.EVALUATORS)).order_by("pk")
    pins = protocol.file_hashes or {}
    return {
        place: Stored(stored.name, stored.artifact_id)
        for place, path in attached_files(protocol).items()
        for stored in own
        if _matches(path, pins.get(place), stored.name, stored.artifact_id)
    }


def _find_model(system: SystemSpec, user: User) -> ModelFile | None:
    for stored in access.models_of(user):
        if _matches(system.model, system.model_sha256, stored.name, stored.artifact_id):
            return stored
    return None


def _find_data(data: DataSpec, user: User) -> DataFile | None:
    for stored in access.data_of(user):
        same_inputs = _matches(data.inputs, data.inputs_sha256, stored.name, stored.inputs_id)
        if (
            same_inputs
            and _was_read_alike(stored, data)
            and _matches(data.labels or "", data.labels_sha256, stored.labels_name, stored.labels_id)
        ):
            return stored
    return None


def _was_read_alike(stored: DataFile, data: DataSpec) -> bool:
    """Each key that the file sets has the same value, and the stored data rests on no answer that it lacks."""
    wanted, asked = library.keys_of(data.reading), stored.recipe.get("asked", {})
    answered = {key for key, value in asked.items() if value is not None}
    return answered <= wanted.keys() and all(
        stored.reading.get(key) in (value, key_of(str(value))) for key, value in wanted.items()
    )


def _matches(path: str, pin: str | None, name: str, sha256: str | None) -> bool:
    return pin == sha256 if pin else _base_name(path) == name


def _base_name(path: str) -> str:
    # The Windows flavour splits on both kinds of slash.
    return path if is_reference(path) else PureWindowsPath(path).name
