"""Keeps each candidate's assessment and each case's funnel in line with the evidence."""

from typing import Any

from django.db.models import Model

from evalsite.campaigns.deriving.assessing import assess
from evalsite.campaigns.deriving.dossier import Dossier
from evalsite.campaigns.deriving.funnel import steps_of
from evalsite.campaigns.models import Assessment, Campaign, CaseFunnel


def save(campaign: Campaign, dossiers: list[Dossier]) -> None:
    assessments = [Assessment(**row._asdict()) for each in dossiers for row in assess(campaign, each)]
    funnels = [
        CaseFunnel(case_id=each.case.pk, **vars(steps_of(each)))
        for each in dossiers
        if each.total("generated")
    ]
    Assessment.objects.bulk_create(assessments, update_conflicts=True, **_all_fields(Assessment))
    CaseFunnel.objects.bulk_create(funnels, update_conflicts=True, **_all_fields(CaseFunnel))


def _all_fields(model: type[Model]) -> dict[str, Any]:
    others = [field.name for field in model._meta.fields if not field.primary_key]
    return {"unique_fields": [model._meta.pk.name], "update_fields": others}
