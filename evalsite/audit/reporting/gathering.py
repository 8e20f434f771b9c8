"""A report's facts, read from the database."""

import json
from dataclasses import asdict

from django.db.models import Count

from adjudication import studies
from adjudication.models import Study
from evalsite.audit.reporting import versions
from evalsite.audit.reporting.counts import Document, Group, case_counts
from evalsite.audit.reporting.document import document_from
from evalsite.audit.tables import artifact_path
from evalsite.campaigns import claims, diagnosing, limits, validity
from evalsite.campaigns.advantage import advantage_of
from evalsite.campaigns.expected import expected_accuracy
from evalsite.campaigns.ledger import Ledger, ledger_of
from evalsite.campaigns.models import Campaign
from evalsite.campaigns.outcome_counts import outcomes_of
from evalsite.campaigns.studying.findings.document import document_of, sampled_document
from evalsite.campaigns.studying.findings.figures import figures_from
from evalsite.campaigns.studying.findings.loading import evidence_of, sampled_from_states


def figures(campaign: Campaign) -> Document:
    """report.json, with nothing taken from a cache."""
    facts = measured(campaign) | current(campaign)
    facts["validity"] |= _sampled_cases(campaign)
    facts["outcomes"] = asdict(outcomes_of(campaign))
    if campaign.study:
        facts["study"] |= study_details(campaign, campaign.study)
    return plain(document_from(facts, campaign.protocol))


def plain(document: Document) -> Document:
    """As it would be read back from a file, so that a page and an audit start from the same values."""
    return dict(json.loads(json.dumps(document, allow_nan=False)))


def measured(campaign: Campaign) -> Document:
    """The facts that only new evidence can change."""
    expected = expected_accuracy(campaign)
    return {
        **_cases(campaign),
        "amendments": [
            {"summary": amendment.summary, "sha256": amendment.sha256, "document": amendment.document}
            for amendment in campaign.amendments.all()
        ],
        "expected_accuracy": asdict(expected) if expected else None,
        "within_claim": claims.within_claim(campaign),
        "attacks": campaign.particulars.in_effect.model_dump(mode="json"),
        "generic_suite": _advantage(campaign),
        "diagnostics": diagnosing.document_of(campaign),
        "funnel": _funnel(campaign),
        "cost": _cost(ledger_of(campaign)),
    }


def current(campaign: Campaign) -> Document:
    """The facts that can change with no new evidence."""
    assert campaign.launched, "only a launched campaign has a report"
    head = campaign.log.values_list("number", "sha256").last() or (0, None)
    facts = limits.facts_of(campaign)
    if study := campaign.study:
        facts["study"] |= asdict(studies.progress(study)) | {"design": asdict(study.design)}
    return {
        "name": campaign.name,
        "frozen_at": campaign.launched.isoformat(timespec="seconds"),
        "classes": campaign.class_names,
        **facts,
        "evidence": versions.evidence_of(campaign),
        "protocol_sha256": campaign.protocol_sha256,
        "log_entries": head[0],
        "log_head": head[1],
    }


def study_details(campaign: Campaign, study: Study) -> Document:
    """`findings` is what an audit can recompute from the bundle's `study/` folder."""
    return {"findings": document_of(figures_from(evidence_of(campaign, study)))}


def _cases(campaign: Campaign) -> Document:
    rows = campaign.cases.order_by().values_list(*Group._fields).annotate(count=Count("*"))
    amended = campaign.amendments.exists()
    counts = case_counts({Group(*row[:-1]): row[-1] for row in rows}, amended)
    sampled = sampled_document(sampled_from_states(campaign, "state"))
    frozen = sampled_document(sampled_from_states(campaign, "frozen_state")) if amended else sampled
    return counts | {"sampled": sampled, "frozen": counts["frozen"] | {"sampled": frozen}}


def _sampled_cases(campaign: Campaign) -> Document:
    return {"sampled_cases": list(campaign.cases.filter(sampled=True).values_list("index", flat=True))}


def _funnel(campaign: Campaign) -> Document:
    found = validity.figures_of(campaign)
    funnel = found.funnel
    return {
        **asdict(funnel.candidates),
        "cases": {"searched": funnel.searched, **asdict(funnel.cases), "unknown": funnel.unknown},
        "rates": asdict(found.rates),
    }


def _cost(ledger: Ledger) -> Document:
    parts = {"search": ledger.search, "validation": ledger.validation, "diagnostics": ledger.diagnostics}
    return {
        **asdict(ledger.total),
        "seconds": ledger.seconds,
        **{name: asdict(cost) for name, cost in parts.items()},
        "by_method": [asdict(line) for line in ledger.lines],
    }


def _advantage(campaign: Campaign) -> Document | None:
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
