"""The diagnostics in `report.json`. Their experiments are not run again, but no finding may be left out."""

from collections import defaultdict
from collections.abc import Iterator

from evalsite.bundle_format import layout
from evalsite.bundle_format.reader import Bundle
from evalsite.bundle_format.records import DiagnosisRecord
from evalsite.campaigns.deriving.counts import Document
from solver.cost import Cost
from solver.diagnostics import Check, Diagnosis
from solver.protocol import SearchSpec

DIAGNOSE, REVIEW = "diagnose", "review"
DONE, FAILED = "done", "failed"


def cost_of(bundle: Bundle) -> Cost:
    return sum(
        (Diagnosis.model_validate(each.document).cost for each in bundle.rows(layout.DIAGNOSES)), Cost()
    )


def facts_of(bundle: Bundle) -> Document:
    runs, entries, unanswered = dict(_finished_runs(bundle)), [], []
    for record in bundle.rows(layout.DIAGNOSES):
        findings = Diagnosis.model_validate(record.document).findings
        answered = [check for check in findings if _is_answered(check, record, runs)]
        signs = [check.sign.value for check in answered]
        entries.append({"amendment": record.amendment, "diagnosis": record.document, "answered": signs})
        unanswered += [check.as_limit() for check in findings if check not in answered]
    latest = {job.amendment: job for job in bundle.rows(layout.JOBS) if job.kind == DIAGNOSE}
    unanswered += [
        f"Diagnostics could not finish: {job.error}" for job in latest.values() if job.status == FAILED
    ]
    return {
        "diagnostics": {"format": 1, "diagnoses": entries} if entries else None,
        "unanswered_diagnostics": list(dict.fromkeys(unanswered)),
    }


def _finished_runs(bundle: Bundle) -> Iterator[tuple[int | None, SearchSpec]]:
    """The frozen search, and each amendment that added attacks, if it ran to its end."""
    statuses = defaultdict(set)
    for job in bundle.rows(layout.JOBS):
        if job.kind not in (DIAGNOSE, REVIEW):
            statuses[job.amendment].add(job.status)
    added = {
        each.number: SearchSpec.model_validate(each.document["search"])
        for each in bundle.rows(layout.AMENDMENTS)
        if "plan" in each.document
    }
    for number, search in (None, bundle.protocol.search), *added.items():
        if statuses[number] <= {DONE, FAILED} and statuses[number] != {FAILED}:
            yield number, search


def _is_answered(check: Check, record: DiagnosisRecord, runs: dict[int | None, SearchSpec]) -> bool:
    others = (search for number, search in runs.items() if number != record.amendment)
    return any(check.remedy and check.remedy.is_part_of(search) for search in others)
