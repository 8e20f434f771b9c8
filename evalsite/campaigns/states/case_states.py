"""Brings each case's stored state into line with its evidence and judgments."""

from adjudication import writing
from evalsite.campaigns.deriving.cases import derive
from evalsite.campaigns.deriving.dossier import Dossier
from evalsite.campaigns.models import Campaign, Case
from evalsite.campaigns.states import assessments
from evalsite.campaigns.states.dossiers import gather

CHANGING_FIELDS = [
    "clean_job",
    "clean_outcome",
    "clean_fails",
    "prediction",
    "outputs",
    "suspicion",
    "measurement",
    "verdict",
    "clean_forward",
    "clean_draws",
    "finished",
    "state",
    "frozen_state",
    "basis",
    "distance_floor",
    "witness",
    "chosen",
    "failing_unjudged",
    "solver_attested",
    "awaits",
    "outcome",
    "read_as",
    "readers_label",
]


def refresh(campaign: Campaign, cases: list[Case]) -> list[Dossier]:
    """Derive the cases' states and save them. The caller has locked the campaign, or the cases' sources."""
    dossiers = gather(campaign, cases)
    amended = not all(case.finished for case in cases) and campaign.amendments.exists()
    for dossier in dossiers:
        derive(campaign, dossier, amended)
    assessments.save(campaign, dossiers)
    writing.update(cases, *CHANGING_FIELDS)
    return dossiers


def mark(campaign: Campaign, cases: list[Case], *, finished: bool) -> None:
    for case in cases:
        case.finished = finished
    refresh(campaign, cases)
