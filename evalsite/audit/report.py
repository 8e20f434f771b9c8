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
]
CANDIDATE_COLUMNS = [
    "case",
    "method",
    "artifact",
    "parameters",
    "feasible",
    "failing",
    "distance",
    "prediction",
]


def artifact_path(campaign: Campaign, sha256: str) -> str:
    return f"artifacts/{sha256}{campaign.protocol.threat.encoding.suffix}"


def figures(campaign: Campaign) -> dict[str, Any]:
    found, effort = results.results_of(campaign), results.effort_of(campaign)
    accuracy, last_entry = found.accuracy, campaign.log.last()
    failures = found.states[State.CLEAN_FAILURE] + found.states[State.BROKEN]
    return {
        "name": campaign.name,
        "status": campaign.status,
        "headline": wording.headline(campaign, found),
        "limits": wording.limits(campaign, found),
        "cases": found.cases,
        "states": found.states,
        "solver_attested": found.solver_attested,
        "clean_accuracy": accuracy.share(found.clean_correct),
        "robust_accuracy": {
            "floor": accuracy.share(accuracy.floor),
            "ceiling": accuracy.share(accuracy.ceiling),
            "uncontested_ceiling": accuracy.share(accuracy.uncontested_ceiling),
        },
        "failure_rate": accuracy.share(failures),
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
        }


def candidate_rows(campaign: Campaign) -> Iterator[dict[str, Any]]:
    candidates = Candidate.objects.filter(case__campaign=campaign).select_related("case", "attempt")
    for candidate in candidates.order_by("case__index", "pk").iterator():
        yield {
            "case": candidate.case.index,
            "method": candidate.attempt.method,
            "artifact": artifact_path(campaign, candidate.artifact_id),
            "parameters": json.dumps(candidate.parameters),
            "feasible": json.dumps(candidate.feasible),
            "failing": json.dumps(candidate.failing),
            "distance": candidate.distance,
            "prediction": candidate.prediction,
        }
