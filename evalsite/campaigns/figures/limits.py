"""The facts of a campaign's run that its limits are written from."""

from dataclasses import asdict
from typing import Any

from evalsite.campaigns.figures import diagnoses, validity
from evalsite.campaigns.figures.results import Results
from evalsite.campaigns.figures.study.conduct import conduct_of
from evalsite.campaigns.history.review_log import alarm_count
from evalsite.campaigns.inputs import held_out
from evalsite.campaigns.models import Campaign
from evalsite.campaigns.words.limits import limits_from
from solver.attacks.ledger import Stop
from solver.evidence import CleanOutcome
from solver.states import State, Validity

DOUBTED = [Validity.INVALID.value, Validity.UNCERTAIN.value]


def limits_of(campaign: Campaign, results: Results) -> list[str]:
    rejected = campaign.cases.filter(clean_outcome=CleanOutcome.REJECTED)
    facts = {"rejected_originals": rejected.count() if campaign.protocol.system.reject else 0}
    return limits_from(results.as_facts() | facts | facts_of(campaign), campaign.protocol)


def facts_of(campaign: Campaign) -> dict[str, Any]:
    """All but the counts of cases by state."""
    protocol, study = campaign.protocol, campaign.study
    reused = campaign.cases.filter(chosen__measurement__earlier__gt=0)
    doubted = campaign.cases.filter(verdict__validity__in=DOUBTED)
    return {
        "status": campaign.status,
        "provable": campaign.provable,
        "notices": campaign.notices,
        "preflight": campaign.preflight,
        "alarms": alarm_count(campaign),
        "unanswered_diagnostics": diagnoses.unanswered(campaign),
        "cut_short": _cut_short(campaign),
        "distance_floors": campaign.cases.filter(distance_floor__isnull=False).count(),
        "draws_reused": reused.count() if protocol.system.is_random else 0,
        "held_out": asdict(held_out.usage_of(campaign)),
        "validity": {
            "labels_collected_elsewhere": validity.labels_elsewhere(campaign),
            "doubted_originals": doubted.count() if protocol.rule else 0,
        },
        "study": {"conduct": asdict(conduct_of(campaign, study))} if study else None,
    }


def _cut_short(campaign: Campaign) -> int:
    stopped = campaign.cases.filter(
        state=State.UNBROKEN,
        attempts__baseline=False,
        attempts__details__stop__in=[Stop.CAP.value, Stop.TIME.value],
    )
    return stopped.values("pk").distinct().count()
