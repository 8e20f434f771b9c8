"""Starting a campaign from a campaign file on this machine. Only commands do this; a browser cannot name paths."""

from pathlib import Path

from evalsite.campaigns import drafts, library, lifecycle
from evalsite.campaigns.models import Campaign, DataFile, ModelFile, Status
from solver.campaign_file import read_campaign_file
from solver.errors import InputError
from solver.files import read_file
from solver.protocol import Protocol, document_hash


def start_or_resume(path: Path) -> Campaign:
    """The campaign of an earlier run with the same protocol and files, or else a newly launched one."""
    content = read_file(path)
    try:
        protocol = read_campaign_file(content)
        model_file, data_file = _store_files(protocol, path.parent)
        pinned = drafts.pinned_protocol(protocol.document(), model_file, data_file)
        _require_declared_hashes(protocol, pinned)
        return _resume(pinned) or _launch(pinned, model_file, data_file)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _store_files(protocol: Protocol, folder: Path) -> tuple[ModelFile, DataFile]:
    model, inputs = folder / protocol.system.model, folder / protocol.data.inputs
    labels = folder / protocol.data.labels if protocol.data.labels else None
    model_file = library.add_model(model.name, model, by=None)
    contents = read_file(inputs, "data.inputs"), read_file(labels, "data.labels") if labels else None
    try:
        data_file = library.add_data(
            inputs.name, contents[0], labels.name if labels else "", contents[1], by=None
        )
    except InputError as error:
        at_fault = labels if labels and error.place == "data.labels" else inputs
        raise InputError(f"{at_fault.name}: {error.message}", error.place) from None
    return model_file, data_file


def _require_declared_hashes(declared: Protocol, found: Protocol) -> None:
    for place, wanted, actual in [
        ("system.model_sha256", declared.system.model_sha256, found.system.model_sha256),
        ("data.inputs_sha256", declared.data.inputs_sha256, found.data.inputs_sha256),
        ("data.labels_sha256", declared.data.labels_sha256, found.data.labels_sha256),
    ]:
        if wanted and wanted != actual:
            message = (
                f"the file's hash is {actual}, so it is another file. Use the original, or remove this key."
            )
            raise InputError(message, place)


def _resume(protocol: Protocol) -> Campaign | None:
    earlier = Campaign.objects.filter(protocol_sha256=document_hash(protocol.document()), created_by=None)
    campaign = earlier.exclude(status=Status.CANCELLED).order_by("pk").last()
    if campaign:
        lifecycle.resume(campaign, by=None)
    return campaign


def _launch(protocol: Protocol, model_file: ModelFile, data_file: DataFile) -> Campaign:
    draft = drafts.create_draft(protocol.document(), model_file, data_file, by=None)
    try:
        return lifecycle.launch(draft, by=None)
    except InputError:
        draft.delete()
        raise
