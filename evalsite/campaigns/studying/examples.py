"""The examples that a new edition of the instructions may show."""

from dataclasses import dataclass

from django.contrib.auth.models import User

from adjudication import studies, training
from evalsite.campaigns.bridge import items
from evalsite.campaigns.bridge.spares import Spares
from evalsite.campaigns.inputs import library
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
    """The protocol's own come first. None is a case or a training item, and a control is withheld once it is shown."""
    assert campaign.study and campaign.data_file and campaign.model_file, "it has been launched"
    protocol, study = campaign.protocol, campaign.study
    dataset = library.open_labelled(campaign.data_file, campaign.model_file, protocol.data.classes)
    notes = {each["source"]: each["note"] for each in study.edition.examples}
    for_training = set(training.items_of(study).values_list("source", flat=True))
    spares = Spares(protocol, dataset, len(study.classes))
    offered = [*spares.examples(), *spares.further_examples(notes, for_training)]
    cases = list({content_hash(case.original): case for case in offered}.values())
    shown = shelf_of(protocol.document(), dataset, campaign.class_names, viewer).reveal(
        [each.index for each in cases]
    )
    return [_revisable(spare, case, notes) for spare, case in zip(shown, cases, strict=True)]


def _revisable(spare: Spare, case: Case, notes: dict[str, str]) -> Revisable:
    source = content_hash(case.original)
    example = studies.Example(items.stimulus_of(case.original), source, case.label, notes.get(source, ""))
    return Revisable(spare, example, source in notes)
