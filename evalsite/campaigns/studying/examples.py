"""The protocol's examples, which a new edition of the instructions may leave out or annotate afresh."""

from dataclasses import dataclass

from django.contrib.auth.models import User

from adjudication import studies
from evalsite.campaigns import items, library
from evalsite.campaigns.models import Campaign
from evalsite.campaigns.setup.shelf import Spare, shelf_of
from solver.encoding import content_hash
from solver.evidence import Case


@dataclass(frozen=True)
class Revisable:
    spare: Spare
    example: studies.Example
    """With its note as it stands."""
    is_shown: bool


def revisable(campaign: Campaign, viewer: User) -> list[Revisable]:
    """No others can be added, since they may have served as controls or in training."""
    assert campaign.study and campaign.data_file and campaign.model_file, "it has been launched"
    protocol = campaign.protocol
    if not (indexes := [each.case for each in protocol.validity.examples]):
        return []
    dataset = library.open_labelled(campaign.data_file, campaign.model_file, protocol.data.classes)
    spares = shelf_of(protocol.document(), dataset, campaign.class_names, viewer).reveal(indexes)
    notes = {each["source"]: each["note"] for each in campaign.study.edition.examples}
    return [
        _revisable(spare, case, notes) for spare, case in zip(spares, dataset.cases(indexes), strict=True)
    ]


def _revisable(spare: Spare, case: Case, notes: dict[str, str]) -> Revisable:
    source = content_hash(case.original)
    example = studies.Example(items.stimulus_of(case.original), source, case.label, notes.get(source, ""))
    return Revisable(spare, example, source in notes)
