"""Reads what people have said of some candidates, for `deriving.verdicts` to weigh."""

from adjudication import lookups, studies
from adjudication.choices import from_columns
from evalsite.campaigns.deriving.verdicts import Testimony
from evalsite.campaigns.models import Campaign, Candidate, Case, ImportedLabel


def testimony_on(campaign: Campaign, cases: list[Case], candidates: list[Candidate]) -> Testimony:
    keys = [candidate.item_key for candidate in candidates] + [case.item_key for case in cases]
    labels = lookups.rows(ImportedLabel, case_id=[case.pk for case in cases]) if candidates else []
    return Testimony(
        campaign.protocol.oracle,
        campaign.protocol.validity.unusable,
        studies.resolutions(campaign.study, keys) if campaign.study else {},
        {(label.case_id, label.artifact_id): from_columns(label.answer, label.unusable) for label in labels},
    )
