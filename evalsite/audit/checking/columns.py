"""The derived columns of `cases.csv` and `candidates.csv`, as the evidence gives them."""

from collections.abc import Iterator
from typing import Any

from evalsite.audit.checking.account import Account, Kind
from evalsite.audit.checking.differences import differences
from evalsite.audit.checking.restoring import Derived
from evalsite.bundle_format import layout
from evalsite.bundle_format.reader import CaseFile
from evalsite.bundle_format.records import measured_columns


def check_columns(file: CaseFile, found: Derived, account: Account) -> None:
    index = file.case.case
    for told in _misfits(file.case, case_columns(found)):
        account.add(Kind.TABLE, layout.CASES.path, f"Its {told}", index)
    for record, columns in zip(file.candidates, candidate_columns(found), strict=True):
        for told in _misfits(record, columns):
            account.add(Kind.TABLE, layout.CANDIDATES.path, f"Candidate {record.number}'s {told}", index)


def case_columns(found: Derived) -> dict[str, Any]:
    case: Any = found.dossier.case
    shown = case.witness or case.chosen
    named = "state", "frozen_state", "basis", "failing_unjudged", "solver_attested", "distance_floor"
    return {
        **{name: getattr(case, name) for name in named},
        "artifact": shown.artifact if shown else "",
        "distance": shown and shown.distance,
        "margin": shown and shown.margin,
        "original_outcome": case.outcome,
        **measured_columns((shown or case).measurement),
        **measured_columns(case.measurement, "clean_"),
    }


def candidate_columns(found: Derived) -> Iterator[dict[str, Any]]:
    attempts = {attempt.pk: attempt for attempt in found.dossier.attempts}
    for rated, assessed in zip(found.dossier.stored, found.assessments, strict=True):
        candidate, attempt = rated.candidate, attempts[rated.candidate.attempt_id]
        yield {
            "method": attempt.method,
            "amendment": attempt.amendment_id,
            "entry": attempt.job_id,
            "witness": candidate.is_witness,
            "verdict": assessed.validity,
            "verdict_source": assessed.source,
            "new_label": assessed.label,
            "outcome": assessed.outcome,
            "reading_inclusion": assessed.inclusion,
            "rule_score": (candidate.verdict or {}).get("score"),
            "stratum": "selected"
            if candidate.inclusion is None
            else "both"
            if candidate.selected
            else "random",
            **{f"selection_{name}": (candidate.selection or {}).get(name) for name in ("draws", "failures")},
            **measured_columns(candidate.measurement),
        }


def _misfits(record: object, columns: dict[str, Any]) -> Iterator[str]:
    claimed = {name: getattr(record, name) for name in columns}
    return (each.told() for each in differences(claimed, columns)) if claimed != columns else iter(())
