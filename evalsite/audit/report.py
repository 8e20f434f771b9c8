"""A campaign's figures and tables as plain data."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from evalsite.campaigns import results, wording
from evalsite.campaigns.models import Campaign, Candidate
from solver.states import State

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
]


def artifact_path(campaign: Campaign, sha256: str) -> str:
    return f"artifacts/{sha256}{campaign.protocol.threat.encoding.suffix}"


def figures(campaign: Campaign) -> dict[str, Any]:
    found, effort = results.results_of(campaign), results.effort_of(campaign)
    frozen, last_entry = results.frozen_results_of(campaign), campaign.log.last()
    return {
        "name": campaign.name,
        "status": campaign.status,
        **_outcome(campaign, found),
        "limits": wording.limits(campaign, found),
        "cases": found.cases,
        "solver_attested": found.solver_attested,
        "clean_accuracy": found.accuracy.share(found.clean_correct),
        "frozen": _outcome(campaign, frozen or found),
        "amendments": [
            {"summary": amendment.summary, "sha256": amendment.sha256, "document": amendment.document}
            for amendment in campaign.amendments.all()
        ],
        "funnel": {"generated": effort.generated, "feasible": effort.feasible, "failing": effort.failing},
        # Every stage is deterministic, so nothing is ever drawn.
        "cost": {
            "draws": 0,
            "forward": effort.forward,
            "backward": effort.backward,
            "seconds": effort.seconds,
        },
        "study": asdict(found.study) if found.study else None,
        "protocol_sha256": campaign.protocol_sha256,
        "log_head": last_entry.sha256 if last_entry else None,
    }


def _outcome(campaign: Campaign, found: results.Results) -> dict[str, Any]:
    accuracy = found.accuracy
    return {
        "headline": wording.headline(campaign, found),
        "states": found.states,
        "robust_accuracy": {
            "floor": accuracy.share(accuracy.floor),
            "ceiling": accuracy.share(accuracy.ceiling),
            "uncontested_ceiling": accuracy.share(accuracy.uncontested_ceiling),
        },
        "failure_rate": accuracy.share(found.states[State.CLEAN_FAILURE] + found.states[State.BROKEN]),
    }


def case_rows(campaign: Campaign) -> Iterator[dict[str, Any]]:
    for case in campaign.cases.select_related("witness").defer("outputs").iterator():
        witness = case.witness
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
        }


def candidate_rows(campaign: Campaign) -> Iterator[dict[str, Any]]:
    candidates = Candidate.objects.filter(case__campaign=campaign).select_related(
        "case", "attempt__amendment"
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
        }
