"""A campaign's figures as plain data."""

from dataclasses import asdict
from typing import Any

from evalsite.audit.tables import artifact_path
from evalsite.campaigns import claims, diagnosing, held_out, results, validity, wording
from evalsite.campaigns.advantage import advantage_of
from evalsite.campaigns.ledger import Ledger, ledger_of
from evalsite.campaigns.limits import limits_of
from evalsite.campaigns.models import Campaign
from evalsite.campaigns.outcome_counts import outcomes_of
from evalsite.campaigns.studying.findings.cautions import cautions_of
from evalsite.campaigns.studying.findings.conduct import conduct_of
from evalsite.campaigns.studying.findings.document import document_of, sampled_document
from evalsite.campaigns.studying.findings.figures import figures_from
from evalsite.campaigns.studying.findings.loading import evidence_of
from solver.states import State


def figures(campaign: Campaign) -> dict[str, Any]:
    found = results.results_of(campaign)
    claim = claims.answer_of(campaign, found)
    frozen, last_entry = results.frozen_results_of(campaign), campaign.log.last()
    return {
        "name": campaign.name,
        "status": campaign.status,
        **_outcome(campaign, found),
        "limits": limits_of(campaign, found),
        "cases": found.cases,
        "solver_attested": found.solver_attested,
        "clean_accuracy": found.accuracy.share(found.clean_correct),
        "frozen": _outcome(campaign, frozen or found),
        "amendments": [
            {"summary": amendment.summary, "sha256": amendment.sha256, "document": amendment.document}
            for amendment in campaign.amendments.all()
        ],
        "expected_accuracy": asdict(found.expected) if found.expected else None,
        "claim": asdict(claim) if claim else None,
        "attacks": campaign.particulars.in_effect.model_dump(mode="json"),
        "generic_suite": _advantage(campaign),
        "preflight": campaign.preflight,
        "diagnostics": diagnosing.document_of(campaign),
        "held_out": asdict(held_out.usage_of(campaign)),
        **_validity(campaign),
        "cost": _cost(ledger_of(campaign)),
        "study": _study(campaign, found),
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
            "sampled": sampled_document(found.sampled),
        },
        "failure_rate": accuracy.share(found.states[State.CLEAN_FAILURE] + found.states[State.BROKEN]),
    }


def _study(campaign: Campaign, found: results.Results) -> dict[str, Any] | None:
    """`findings` is what an audit can recompute from the bundle's `study/` folder."""
    study = campaign.study
    if study is None or found.study is None:
        return None
    conduct = conduct_of(campaign, study)
    return {
        **asdict(found.study),
        "design": asdict(study.design),
        "locked": study.locked,
        "conduct": {name: count for name, count in vars(conduct).items() if name != "alpha"},
        "limits": cautions_of(campaign, study, conduct, found.sampled),
        "findings": document_of(figures_from(evidence_of(campaign, study))),
    }


def _validity(campaign: Campaign) -> dict[str, Any]:
    found, protocol = validity.figures_of(campaign), campaign.protocol
    funnel, proxy = found.funnel, protocol.validity.proxy
    return {
        "validity": {
            "oracle": protocol.oracle,
            "rule": validity.rule_in_words(campaign),
            "proxy": proxy.describe() if proxy else None,
            "labels_collected_elsewhere": found.labels_elsewhere,
            "sampled_cases": list(campaign.cases.filter(sampled=True).values_list("index", flat=True)),
        },
        "funnel": {
            **asdict(funnel.candidates),
            "cases": {"searched": funnel.searched, **asdict(funnel.cases), "unknown": funnel.unknown},
            "rates": asdict(found.rates),
        },
        "outcomes": asdict(outcomes_of(campaign)),
    }


def _cost(ledger: Ledger) -> dict[str, Any]:
    parts = {"search": ledger.search, "validation": ledger.validation, "diagnostics": ledger.diagnostics}
    return {
        **asdict(ledger.total),
        "seconds": ledger.seconds,
        **{name: asdict(cost) for name, cost in parts.items()},
        "by_method": [asdict(line) for line in ledger.lines],
    }


def _advantage(campaign: Campaign) -> dict[str, Any] | None:
    advantage = advantage_of(campaign)
    if advantage is None:
        return None
    missed = [
        {
            "case": witness.case.index,
            "artifact": artifact_path(campaign, witness.artifact_id),
            "feasible": witness.feasible,
            "distance": witness.distance,
            "outputs": witness.outputs,
            "method": witness.attempt.method,
            "surrogates": witness.attempt.details.get("surrogates", []),
        }
        for witness in advantage.witnesses
    ]
    return {"compared": advantage.compared, "missed": missed}
