"""A campaign before launch: a campaign file that may be incomplete, and the stored files that it will use."""

import copy
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from django.contrib.auth.models import User
from django.db import transaction

from evalsite.artifacts import store
from evalsite.campaigns.inputs import attachments, library
from evalsite.campaigns.inputs.attachments import Attached
from evalsite.campaigns.models import Campaign, DataFile, ModelFile, Role
from solver.datasets import Dataset
from solver.datasets.options import Reading
from solver.errors import InputError
from solver.evaluation.particulars import work_out
from solver.fit import require_fit
from solver.preflight import Observation, preflight
from solver.protocol import Protocol, parse_protocol
from solver.selection import development_cases
from solver.system.assembly import assemble

if TYPE_CHECKING:
    from solver.evaluation import Evaluation


@transaction.atomic
def create_draft(
    document: dict[str, Any],
    model_file: ModelFile | None,
    data_file: DataFile | None,
    by: User | None,
    attached: Attached | None = None,
) -> Campaign:
    name = document.get("name") or Protocol.model_fields["name"].default
    campaign = Campaign.objects.create(
        name=name, draft=document, model_file=model_file, data_file=data_file, created_by=by
    )
    attachments.attach(campaign, attached or {})
    if by:
        campaign.memberships.create(user=by, role=Role.EVALUATOR)
    return campaign


def pinned_protocol(
    document: dict[str, Any], model_file: ModelFile | None, data_file: DataFile | None, attached: Attached
) -> Protocol:
    """The document with the stored files' names and hashes in place of whatever it said about files."""
    if model_file is None:
        raise InputError("Choose a model.", "system.model")
    if data_file is None:
        raise InputError("Choose a data set.", "data.inputs")
    pinned = copy.deepcopy(document)
    pinned.setdefault("system", {}).update(model=model_file.name, model_sha256=model_file.artifact_id)
    pinned.setdefault("data", {}).update(
        inputs=data_file.name,
        inputs_sha256=data_file.inputs_id,
        labels=data_file.labels_name or None,
        labels_sha256=data_file.labels_id,
        **{key: data_file.reading.get(key) for key in Reading.model_fields},
    )
    pinned["data"]["classes"] = (
        pinned["data"].get("classes") or library.own_class_names(model_file, data_file) or None
    )
    return attachments.pin(parse_protocol(pinned), attached)


def protocol_of(campaign: Campaign) -> Protocol:
    """The frozen protocol, or the one that launching now would freeze. Raises InputError if it is incomplete."""
    if not campaign.is_draft:
        return campaign.protocol
    document = {**campaign.draft, "name": campaign.name}
    return pinned_protocol(document, campaign.model_file, campaign.data_file, attachments.of(campaign))


@dataclass(frozen=True)
class Plan:
    """A campaign with its files opened and checked against each other."""

    protocol: Protocol
    dataset: Dataset
    indexes: list[int]
    evaluation: "Evaluation"

    def attached(self, place: str) -> bytes | None:
        """The content of the file that the protocol names at this place, if it names one."""
        return attachments.read(self.protocol, place)

    def preflight(self) -> list[Observation]:
        """Runs the system on a sample. Raises InputError if the production outputs cannot be read."""
        system, recorded = self.evaluation.referee.system, self.attached("data.production_outputs")
        return preflight(self.protocol, system, self.dataset, self.indexes, recorded)


def plan(campaign: Campaign) -> Plan:
    """Raises InputError, with the place at fault, unless the campaign can run."""
    protocol = protocol_of(campaign)
    assert campaign.model_file and campaign.data_file, "a whole protocol names both"
    model = library.open_model(campaign.model_file)
    dataset = library.open_labelled(campaign.data_file, campaign.model_file, protocol.data.classes)
    second_model = attachments.second_model(protocol)
    indexes = require_fit(protocol, assemble(protocol.system, model, second_model), dataset)
    if campaign.trial_of_id:
        indexes = development_cases(protocol.data.development, len(dataset))
    if campaign.is_draft:
        particulars = work_out(protocol, model, second_model, dataset, indexes)
    else:
        particulars = campaign.particulars
    from solver.evaluation import Evaluation  # brings torch, which takes seconds and which little else needs

    system = particulars.system(protocol, model, second_model)
    files = {place: store.read(sha256) for place, sha256 in (protocol.file_hashes or {}).items()}
    return Plan(protocol, dataset, indexes, Evaluation(protocol, system, dataset.shape, particulars, files))
