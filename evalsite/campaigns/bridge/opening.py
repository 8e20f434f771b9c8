"""Creating a campaign's study from its protocol."""

from dataclasses import dataclass

from adjudication import studies
from adjudication.models import Purpose
from evalsite.campaigns.bridge import items
from evalsite.campaigns.bridge.spares import SET_ASIDE, Spares
from evalsite.campaigns.deriving.study.designs import design_of
from evalsite.campaigns.models import Campaign, Role
from solver import evidence
from solver.encoding import content_hash

NO_SPARES = (
    "The data has no examples to spare for controls. Only cases that readers can never be asked about will serve, "
    f"so there may be few controls or none. {SET_ASIDE}."
)


@dataclass(frozen=True)
class Materials:
    """What readers are shown besides the campaign's cases."""

    examples: list[evidence.Case]
    training: list[evidence.Case]
    notices: list[str]


def materials_from(spares: Spares) -> Materials:
    """Raises InputError if an example would give a case away, or if there are too few for training."""
    examples, training = spares.examples(), spares.training()
    short = spares.protocol.validity.controls > 0 and next(spares.controls(), None) is None
    return Materials(examples, training, [NO_SPARES] if short else [])


def open_study(campaign: Campaign, materials: Materials) -> None:
    """The caller saves the campaign."""
    spec = campaign.protocol.validity
    campaign.study = study = studies.create_study(
        campaign.class_names,
        design_of(spec),
        medium=campaign.medium,
        instructions=spec.instructions.strip(),
        expertise=spec.expertise.strip(),
        examples=[
            studies.Example(
                items.stimulus_of(each.original), content_hash(each.original), each.label, chosen.note
            )
            for each, chosen in zip(materials.examples, spec.examples, strict=True)
        ],
    )
    for example in materials.training:
        items.add_known(study, example, Purpose.TRAINING)
    judges = campaign.memberships.filter(role__in=[Role.READER, Role.ADJUDICATOR])
    for membership in judges.select_related("user").order_by("pk"):
        studies.enrol(study, membership.user, adjudicator=membership.role == Role.ADJUDICATOR)
