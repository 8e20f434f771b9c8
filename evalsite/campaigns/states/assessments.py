"""Keeps each candidate's assessment and each case's funnel in line with the evidence."""

from collections.abc import Sequence
from operator import attrgetter

from django.db.models import Model

from adjudication import lookups, writing
from evalsite.batching import batched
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
    for batch in batched(assessments):
        writing.put(_changed(batch))
    writing.put(funnels)


def _changed(rows: Sequence[Model]) -> list[Model]:
    """A verdict changes one of a case's assessments, and reading the rest costs less than writing them."""
    model = type(rows[0])
    values = attrgetter(*(field.attname for field in model._meta.concrete_fields))
    stored = set(map(values, lookups.rows(model, **{model._meta.pk.attname: [row.pk for row in rows]})))
    return [row for row in rows if values(row) not in stored]
