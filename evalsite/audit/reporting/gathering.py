"""A report's facts, read from the database."""

import json
from collections.abc import Mapping
from dataclasses import asdict

from django.db.models import Count

from adjudication import studies
from evalsite.artifacts.store import DamagedArtifact
from evalsite.audit.reporting import case_lists, rendering
from evalsite.audit.reporting.document import document_from
from evalsite.audit.reporting.examples import EXAMPLES, STATES, example_from
from evalsite.bundle_format.layout import artifact_path
from evalsite.campaigns.deriving.counts import Document, Group, case_counts
from evalsite.campaigns.deriving.ledger import Ledger
from evalsite.campaigns.deriving.study.document import document_of, sampled_document
from evalsite.campaigns.deriving.study.figures import Figures, figures_from
from evalsite.campaigns.figures import claims, diagnoses, limits, validity, versions
from evalsite.campaigns.figures.advantage import advantage_of
from evalsite.campaigns.figures.curves import curves_of
from evalsite.campaigns.figures.expected import expected_accuracy
from evalsite.campaigns.figures.ledger import ledger_of
from evalsite.campaigns.figures.outcome_counts import outcomes_of
from evalsite.campaigns.figures.study.loading import evidence_of, sampled_from_states
from evalsite.campaigns.figures.study.protocol import record_of
from evalsite.campaigns.history import review_log
from evalsite.campaigns.models import Campaign, Case
from evalsite.campaigns.showing import gallery, pictures
from evalsite.campaigns.showing.gallery_query import ranges_of
from evalsite.campaigns.transcribing.people import pseudonyms


def figures(campaign: Campaign) -> Document:
    """report.json, with nothing taken from a cache of figures."""
    study = campaign.study
    found = figures_from(evidence_of(campaign, study)) if study else None
    return for_export(campaign, measured(campaign), details(campaign, found))


def for_export(campaign: Campaign, *parts: Document) -> Document:
    """With all that a page leaves out. Whoever has read in the study is named by their pseudonym."""
    sampled = campaign.cases.filter(sampled=True).values_list("index", flat=True)
    more = {
        "evidence": versions.evidence_of(campaign),
        "validity": {"sampled_cases": list(sampled)},
        "study": campaign.study and asdict(studies.progress(campaign.study)),
        "sign_offs": _sign_offs(campaign, pseudonyms(campaign)),
    }
    document = assembled(campaign, current(campaign), *parts, more)
    queries = rendering.linked_queries(document, campaign.protocol)
    return document | {"case_lists": {query: ranges_of(_first_cases(campaign, query)) for query in queries}}


def assembled(campaign: Campaign, *parts: Document) -> Document:
    facts = {key: value for part in parts for key, value in part.items()}
    for shared in ("validity", "study"):
        facts[shared] = {
            key: value for part in parts for key, value in (part.get(shared) or {}).items()
        } or None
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
        "diagnostics": diagnoses.document_of(campaign),
        "funnel": _funnel(campaign),
        "cost": _cost(ledger_of(campaign)),
        "curves": curves_of(campaign),
        "examples": _examples(campaign),
    }


def current(campaign: Campaign) -> Document:
    """The facts that can change with no new evidence."""
    assert campaign.launched, "only a launched campaign has a report"
    head = campaign.log.values_list("number", "sha256").last() or (0, None)
    return {
        "name": campaign.name,
        "frozen_at": campaign.launched.isoformat(timespec="seconds"),
        "classes": campaign.class_names,
        **limits.facts_of(campaign),
        "flagged": review_log.flagged_count(campaign),
        "sign_offs": _sign_offs(campaign, {}),
        "protocol_sha256": campaign.protocol_sha256,
        "log_entries": head[0],
        "log_head": head[1],
    }


def details(campaign: Campaign, found: Figures | None) -> Document:
    """The slowest facts, for which a page does not wait. An audit can recompute a study's `findings`."""
    study = campaign.study
    return {
        "generic_suite": _advantage(campaign),
        "outcomes": asdict(outcomes_of(campaign)),
        "study": study
        and found
        and {
            "design": asdict(study.design),
            "findings": document_of(found),
            "record": record_of(campaign, study),
        },
    }


def _examples(campaign: Campaign) -> list[Document]:
    cases = campaign.cases.filter(witness__isnull=False)
    first = [case for state in STATES for case in cases.filter(state=state)[:EXAMPLES]]
    return [_example(campaign, case) for case in first[:EXAMPLES]]


def _example(campaign: Campaign, case: Case) -> Document:
    assert case.witness, "only cases with one are shown"
    try:
        changed = pictures.decoded(campaign, case.witness)
    except DamagedArtifact:
        changed = None
    return example_from(campaign.protocol, case, case.witness, pictures.original_of(case), changed)


def _sign_offs(campaign: Campaign, names: Mapping[str, str]) -> list[Document]:
    return [
        {
            "by": names.get(entry.actor, entry.actor),
            "at": entry.at.isoformat(timespec="seconds"),
            **entry.facts,
        }
        for entry in campaign.log.filter(event=review_log.SIGN_OFF)
    ]


def _first_cases(campaign: Campaign, query: str) -> list[int]:
    indexes = gallery.matching(campaign, query).order_by("index").values_list("index", flat=True)
    return list(indexes[: case_lists.most_listed(query)])


def _cases(campaign: Campaign) -> Document:
    rows = campaign.cases.order_by().values_list(*Group._fields).annotate(count=Count("*"))
    amended = campaign.amendments.exists()
    counts = case_counts({Group(*row[:-1]): row[-1] for row in rows}, amended)
    sampled = sampled_document(sampled_from_states(campaign, "state"))
    frozen = sampled_document(sampled_from_states(campaign, "frozen_state")) if amended else sampled
    return counts | {"sampled": sampled, "frozen": counts["frozen"] | {"sampled": frozen}}


def _funnel(campaign: Campaign) -> Document:
    found = validity.figures_of(campaign)
    funnel = found.funnel
    return {
        **asdict(funnel.candidates),
        "cases": {"searched": funnel.searched, **asdict(funnel.cases), "unknown": funnel.unknown},
        "rates": asdict(found.rates),
    }


def _cost(ledger: Ledger) -> Document:
    parts = {
        "search": ledger.search,
        "validation": ledger.validation,
        "diagnostics": ledger.diagnostics,
        "sweeps": ledger.sweeps,
    }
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
            "artifact": artifact_path(witness.artifact_id, campaign.protocol.threat.encoding.suffix),
            "feasible": witness.feasible,
            "distance": witness.distance,
            "outputs": witness.outputs,
            "method": witness.attempt.method,
            "surrogates": witness.attempt.details.get("surrogates", []),
        }
        for witness in advantage.witnesses.iterator()
    ]
    return {"compared": advantage.compared, "missed": missed}
