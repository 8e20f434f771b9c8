"""Starting a campaign from a campaign file on this machine. Only commands do this; a browser cannot name paths."""

import json
from collections.abc import Callable
from pathlib import Path

from evalsite.campaigns import lifecycle
from evalsite.campaigns.inputs import attachments, depositing, drafts, library
from evalsite.campaigns.inputs.attachments import Attached
from evalsite.campaigns.models import Campaign, DataFile, ModelFile, Status
from solver.campaign_file import read_campaign_file
from solver.errors import Ambiguous, InputError
from solver.files import read_file
from solver.fit import require_fit_of_inputs
from solver.models import is_reference, load_model
from solver.names import suggestion
from solver.preflight.class_order import confirmed_order
from solver.protocol import Protocol, document_hash, parse_protocol
from solver.records import attached_files
from solver.system.assembly import assemble
from solver.validity.proxies.second_model import PLACE as PROXY_MODEL


def start_or_resume(path: Path, develop: Callable[[Campaign], None] | None = None) -> Campaign:
    """The campaign of an earlier run with the same protocol and files, or else a newly launched one.

    `develop` is given a new campaign while it is still a draft.
    """
    content = read_file(path)
    try:
        protocol = read_campaign_file(content)
        model_file, data_file = _store_files(protocol, path.parent)
        attached = _store_attached(protocol, path.parent)
        pinned = drafts.pinned_protocol(protocol.document(), model_file, data_file, attached)
        _require_declared_hashes(protocol, pinned)
        pinned = _with_class_order(pinned, model_file, data_file)
        if earlier := _resume(pinned):
            return earlier
        return _launch(drafts.create_draft(pinned.document(), model_file, data_file, None, attached), develop)
    except InputError as error:
        raise InputError(f"{path}: {InputError(_with_the_answers(error), error.place)}") from None


def _store_files(protocol: Protocol, folder: Path) -> tuple[ModelFile, DataFile]:
    inputs = folder / protocol.data.inputs
    labels = folder / protocol.data.labels if protocol.data.labels else None
    model_file = _store_model(protocol.system.model, folder)
    try:
        data_file = depositing.add_data(
            _name_of(inputs),
            inputs,
            _name_of(labels) if labels else "",
            labels,
            None,
            protocol.data.reading,
            model_shape=model_file.input_shape,
        )
    except InputError as error:
        at_fault = labels if labels and error.place == "data.labels" else inputs
        raise InputError(f"{_name_of(at_fault)}: {_with_the_answers(error)}", error.place) from None
    return model_file, data_file


def _name_of(path: Path) -> str:
    return (path.resolve() if path.is_dir() else path).name


def _with_the_answers(error: InputError) -> str:
    """A question's choices, as the lines that a campaign file would hold."""
    if not isinstance(error, Ambiguous):
        return error.message
    table, _, key = error.place.rpartition(".")
    lines = [
        f"    {key} = {json.dumps(value, ensure_ascii=False)}  # {meaning}"
        for value, meaning in error.choices.items()
    ]
    return "\n".join([error.message, f"Add one of these lines under [{table}]:", *lines])


def _store_model(name: str, folder: Path) -> ModelFile:
    if is_reference(name):
        return depositing.add_model(name, name, by=None)
    path = folder / name
    return depositing.add_model(_name_of(path), path, by=None)


def _with_class_order(protocol: Protocol, model_file: ModelFile, data_file: DataFile) -> Protocol:
    """Labels that are names need an order. Where none is given, the usual one is taken if the model confirms it."""
    if protocol.data.classes or not data_file.class_names:
        return protocol
    dataset = library.open_data(data_file)
    system = assemble(protocol.system.model_copy(update={"reject": None}), library.open_model(model_file))
    require_fit_of_inputs(protocol, system, dataset)
    if not (names := confirmed_order(protocol, system, dataset)):
        return protocol
    document = protocol.document()
    return parse_protocol(document | {"data": document["data"] | {"classes": names}})


def _store_attached(protocol: Protocol, folder: Path) -> Attached:
    stored = {}
    for place, name in attached_files(protocol).items():
        path = folder / name
        is_model = place in (attachments.second_model_place(protocol), PROXY_MODEL)
        stored[place] = attachments.put(
            path.name, _whole_model(path, place) if is_model else read_file(path, place)
        )
    return stored


def _whole_model(path: Path, place: str) -> bytes:
    """With any weights that lie in a second file."""
    try:
        return load_model(path).content
    except InputError as error:
        raise InputError(error.message, place) from None


def _require_declared_hashes(declared: Protocol, found: Protocol) -> None:
    pins, hashes = declared.file_hashes or {}, found.file_hashes or {}
    for place in pins.keys() - hashes.keys():
        raise InputError(f'"{place}" names no file. {suggestion(place, list(hashes))}', "file_hashes")
    for place, wanted, actual in [
        ("system.model_sha256", declared.system.model_sha256, found.system.model_sha256),
        ("data.inputs_sha256", declared.data.inputs_sha256, found.data.inputs_sha256),
        ("data.labels_sha256", declared.data.labels_sha256, found.data.labels_sha256),
        *((f'file_hashes."{place}"', pins[place], hashes[place]) for place in pins),
    ]:
        if wanted and wanted != actual:
            message = (
                f"the file's hash is {actual}, so it is another file. Use the original, or remove this key."
            )
            raise InputError(message, place)


def _resume(protocol: Protocol) -> Campaign | None:
    earlier = Campaign.objects.filter(protocol_sha256=document_hash(protocol.document()), created_by=None)
    campaign = (
        earlier.filter(trial_of=None, bundle_sha256=None)
        .exclude(status=Status.CANCELLED)
        .order_by("pk")
        .last()
    )
    if campaign:
        lifecycle.resume(campaign, by=None)
    return campaign


def _launch(draft: Campaign, develop: Callable[[Campaign], None] | None) -> Campaign:
    if develop:
        develop(draft)
    try:
        return lifecycle.launch(draft, by=None)
    except InputError:
        draft.delete()
        raise
