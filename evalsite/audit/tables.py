"""The rows of a bundle's tables."""

import json
from collections.abc import Iterator
from typing import Any

from evalsite.campaigns.models import Attempt, Campaign, Candidate

MEASURED = {
    "draws": "draws",
    "failures": "failures",
    "failure_low": "low",
    "failure_high": "high",
    "correct": "correct",
    "draws_reused": "earlier",
}
"""For each column about a random system, its field in a measurement."""
CASE_COLUMNS = [
    "case",
    "label",
    "clean_outcome",
    "state",
    "basis",
    "artifact",
    "distance",
    "failing_unjudged",
    "clean_prediction",
    "solver_attested",
    "margin",
    "distance_floor",
    "frozen_state",
    "original_outcome",
    *MEASURED,
    *(f"clean_{name}" for name in MEASURED),
]
CANDIDATE_COLUMNS = [
    "case",
    "method",
    "amendment",
    "artifact",
    "parameters",
    "feasible",
    "failing",
    "witness",
    "distance",
    "margin",
    "prediction",
    "rejected",
    "suspicion",
    "outputs",
    "verdict",
    "verdict_source",
    "new_label",
    "outcome",
    "rule_score",
    "stratum",
    "inclusion",
    "reading_inclusion",
    "proxy",
    "flags",
    "selection_draws",
    "selection_failures",
    *MEASURED,
]
ATTEMPT_COLUMNS = [
    "case",
    "method",
    "baseline",
    "amendment",
    "outcome",
    "forward",
    "backward",
    "draws",
    "validation_forward",
    "validation_draws",
    "seconds",
    "details",
]


def artifact_path(campaign: Campaign, sha256: str) -> str:
    return f"artifacts/{sha256}{campaign.protocol.threat.encoding.suffix}"


def case_rows(campaign: Campaign) -> Iterator[dict[str, Any]]:
    for case in campaign.cases.select_related("witness", "chosen").defer("outputs").iterator():
        witness = case.witness or case.chosen
        yield {
            "case": case.index,
            "label": case.label,
            "clean_outcome": case.clean_outcome,
            "state": case.state,
            "basis": case.basis,
            "artifact": artifact_path(campaign, witness.artifact_id) if witness else "",
            "distance": witness.distance if witness else "",
            "failing_unjudged": case.failing_unjudged,
            "clean_prediction": case.prediction,
            "solver_attested": json.dumps(case.solver_attested),
            "margin": witness.margin if witness else "",
            "distance_floor": case.distance_floor,
            "frozen_state": case.frozen_state,
            "original_outcome": case.outcome,
            **_measured(witness.measurement if witness else case.measurement),
            **_measured(case.measurement, "clean_"),
        }


def candidate_rows(campaign: Campaign) -> Iterator[dict[str, Any]]:
    candidates = Candidate.objects.filter(case__campaign=campaign).select_related(
        "case", "attempt__amendment", "assessment"
    )
    for candidate in candidates.order_by("case__index", "pk").iterator():
        yield {
            "case": candidate.case.index,
            "method": candidate.attempt.method,
            "amendment": candidate.attempt.amendment.number if candidate.attempt.amendment else "",
            "artifact": artifact_path(campaign, candidate.artifact_id),
            "parameters": json.dumps(candidate.parameters),
            "feasible": json.dumps(candidate.feasible),
            "failing": json.dumps(candidate.failing),
            "witness": json.dumps(candidate.is_witness),
            "distance": candidate.distance,
            "margin": candidate.margin,
            "prediction": candidate.prediction,
            "rejected": json.dumps(candidate.rejected),
            "suspicion": candidate.suspicion,
            "outputs": json.dumps(candidate.outputs),
            **_validity(candidate),
            "selection_draws": (candidate.selection or {}).get("draws"),
            "selection_failures": (candidate.selection or {}).get("failures"),
            **_measured(candidate.measurement),
        }


def attempt_rows(campaign: Campaign) -> Iterator[dict[str, Any]]:
    attempts = Attempt.objects.filter(case__campaign=campaign).select_related("case", "amendment")
    for attempt in attempts.defer("case__outputs").order_by("case__index", "pk").iterator():
        yield {name: getattr(attempt, name) for name in ATTEMPT_COLUMNS} | {
            "case": attempt.case.index,
            "baseline": json.dumps(attempt.baseline),
            "amendment": attempt.amendment.number if attempt.amendment else "",
            "details": json.dumps(attempt.details),
        }


def _validity(candidate: Candidate) -> dict[str, Any]:
    assessment = candidate.assessment
    return {
        "verdict": assessment.validity,
        "verdict_source": assessment.source,
        "new_label": assessment.label,
        "outcome": assessment.outcome,
        "rule_score": (candidate.verdict or {}).get("score"),
        "stratum": candidate.stratum,
        "inclusion": candidate.inclusion,
        "reading_inclusion": assessment.inclusion,
        "proxy": candidate.proxy,
        "flags": json.dumps(candidate.flags),
    }


def _measured(measurement: dict[str, Any] | None, prefix: str = "") -> dict[str, Any]:
    return {prefix + column: measurement[field] for column, field in MEASURED.items()} if measurement else {}
