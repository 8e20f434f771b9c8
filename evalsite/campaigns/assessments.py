"""Keeps each candidate's assessment and each case's funnel in line with the evidence."""

from collections.abc import Iterator
from typing import Any

from django.db.models import Model

from evalsite.campaigns import reading_order
from evalsite.campaigns.dossiers import Dossier
from evalsite.campaigns.models import Assessment, Campaign, CaseFunnel
from evalsite.campaigns.verdicts import Rated, Source
from solver.states import Validity


def save(campaign: Campaign, dossiers: list[Dossier]) -> None:
    assessments = [row for dossier in dossiers for row in _assessments(campaign, dossier)]
    funnels = [_funnel(dossier) for dossier in dossiers if dossier.total("generated")]
    Assessment.objects.bulk_create(assessments, update_conflicts=True, **_all_fields(Assessment))
    CaseFunnel.objects.bulk_create(funnels, update_conflicts=True, **_all_fields(CaseFunnel))


def _all_fields(model: type[Model]) -> dict[str, Any]:
    others = [field.name for field in model._meta.fields if not field.primary_key]
    return {"unique_fields": [model._meta.pk.name], "update_fields": others}


def _assessments(campaign: Campaign, dossier: Dossier) -> Iterator[Assessment]:
    drawn = reading_order.drawn_for_rates(campaign, dossier)
    inclusion = reading_order.overall_inclusion(campaign, dossier, drawn.candidate) if drawn else None
    for rated in dossier.stored:
        yield Assessment(
            candidate_id=rated.candidate.pk,
            validity=rated.validity.value,
            source=rated.source.value,
            label=rated.verdict.label,
            outcome=str(rated.outcome or ""),
            inclusion=inclusion if rated is drawn else None,
        )


def _funnel(dossier: Dossier) -> CaseFunnel:
    """The attempts count the rule's verdicts on all candidates. On a stored one, any other word replaces it."""
    others = [
        rated for rated in dossier.stored if rated.candidate.feasible and rated.source is not Source.RULE
    ]
    overruled = [rated.candidate.verdict for rated in others if rated.candidate.verdict]
    gains = [(_gain(rated), rated.candidate.failing) for rated in others]
    by_people = sum(rated.source in (Source.READERS, Source.ELSEWHERE) for rated in others)
    refused = sum(attempt.dismissed for attempt in dossier.regenerated)
    return CaseFunnel(
        case_id=dossier.case.pk,
        generated=dossier.total("generated"),
        feasible=dossier.total("feasible"),
        judged=dossier.total("ruled") + by_people - len(overruled),
        assumed=sum(rated.source is Source.ASSUMED for rated in others),
        label_preserving=dossier.total("valid") + sum(gain for gain, _ in gains),
        failing=dossier.total("valid_failing") + sum(gain for gain, failing in gains if failing),
        feasible_failing=max(dossier.tally.failing - refused, len(dossier.witnesses)),
    )


def _gain(rated: Rated) -> int:
    """What its verdict adds to the rule's count of label-preserving candidates: 1, 0 or -1."""
    by_rule = (rated.candidate.verdict or {}).get("validity")
    return (rated.validity is Validity.VALID) - (by_rule == Validity.VALID)
