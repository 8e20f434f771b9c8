"""The files that a protocol names besides its model and data, each kept under the dotted place of its key."""

import io
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import IO

from evalsite.artifacts import store
from evalsite.campaigns.inputs import library
from evalsite.campaigns.inputs.documents import is_within, with_values
from evalsite.campaigns.models import Attachment, Campaign
from solver.errors import InputError
from solver.models import Model
from solver.protocol import Protocol, parse_protocol
from solver.records import attached_files, files_within


@dataclass(frozen=True)
class Stored:
    name: str
    sha256: str


Attached = Mapping[str, Stored]
"""By place."""


def put(name: str, content: bytes | IO[bytes]) -> Stored:
    artifact = store.put_file(io.BytesIO(content) if isinstance(content, bytes) else content)
    store.record([artifact])
    return Stored(name[-library.NAME_LENGTH :], artifact.pk)


def of(campaign: Campaign) -> dict[str, Stored]:
    return {each.place: Stored(each.name, each.artifact_id) for each in campaign.attachments.all()}


def attach(draft: Campaign, files: Attached, replacing: Collection[str] = ()) -> None:
    """Files that lie within any of the places in `replacing` are dropped first."""
    stale = [place for place in of(draft) if any(is_within(place, outer) for outer in replacing)]
    draft.attachments.filter(place__in=[*stale, *files]).delete()
    Attachment.objects.bulk_create(
        Attachment(campaign=draft, place=place, name=file.name, artifact_id=file.sha256)
        for place, file in files.items()
    )


def copy(source: Campaign, target: Campaign) -> None:
    """Give a new draft the files of the campaign that it was made from."""
    attach(target, of(source))


def pin(protocol: Protocol, files: Attached) -> Protocol:
    """The protocol with the stored files' names and hashes. Raises InputError if it names one that is absent."""
    named = attached_files(protocol)
    if not named:
        return protocol.model_copy(update={"file_hashes": None})
    if absent := [place for place in named if place not in files]:
        raise InputError(f"Upload the file that belongs here ({named[absent[0]]}).", absent[0])
    names = {place: files[place].name for place in named}
    hashes = {place: files[place].sha256 for place in named}
    document = protocol.model_dump(mode="json", exclude_none=True)
    return parse_protocol(with_values(document, {**names, "file_hashes": hashes}))


def read(pinned: Protocol, place: str) -> bytes | None:
    """The content of the file that a pinned protocol names at this place, if it names one."""
    sha256 = (pinned.file_hashes or {}).get(place)
    return store.read(sha256) if sha256 else None


def read_within(pinned: Protocol, place: str) -> dict[str, bytes]:
    """The files of the record at this place, by their places inside it."""
    hashes = {key: sha256 for key, sha256 in (pinned.file_hashes or {}).items() if is_within(key, place)}
    return files_within({key: store.read(sha256) for key, sha256 in hashes.items()}, place)


def second_model_place(protocol: Protocol) -> str | None:
    rule = protocol.system.reject
    named = attached_files(rule, "system.reject.") if rule else {}
    return next((place for place, name in named.items() if rule and name == rule.second_model()), None)


def second_model(pinned: Protocol) -> Model | None:
    """The rejection rule's own model, if it has one."""
    if (place := second_model_place(pinned)) is None:
        return None
    assert pinned.file_hashes, "every file of a pinned protocol has its hash"
    try:
        return library.open_stored_model(pinned.file_hashes[place], attached_files(pinned)[place])
    except InputError as error:
        raise InputError(error.message, place) from None
