"""Cases and their evidence as a bundle's records. A row here is a model, or a named tuple of its columns."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet

from adjudication.choices import from_columns
from evalsite.batching import batched
from evalsite.bundle_format import layout
from evalsite.bundle_format.reader import CaseFile
from evalsite.bundle_format.records import (
    AttemptRecord,
    CandidateRecord,
    CaseRecord,
    LabelRecord,
    measured_columns,
)
from evalsite.campaigns.models import Assessment, Attempt, Campaign, Candidate, ImportedLabel, Job

CASES_AT_ONCE = 250
UNASSESSED = Assessment(validity="")

# Columns that are fields of the model, under the same name.
_ELSEWHERE = {"case", "amendment", "number", "entry", "certificate"}
ATTEMPT_FIELDS = [name for name in AttemptRecord._fields if name not in _ELSEWHERE]
CANDIDATE_FIELDS = [
    *("parameters", "checks", "feasible", "failing", "fails_as_shown", "distance", "margin", "prediction"),
    *(
        "outputs",
        "rejected",
        "suspicion",
        "proxy",
        "flags",
        "selected",
        "inclusion",
        "selection",
        "measurement",
    ),
]
CASE_FIELDS = {
    **{name: name for name in ("label", "clean_outcome", "clean_fails", "sampled", "drawn", "finished")},
    **{f"clean_{name}": name for name in ("prediction", "outputs", "suspicion", "measurement", "verdict")},
    "case": "index",
    "source_sha256": "source",
    "clean_run_forward": "clean_forward",
    "clean_run_draws": "clean_draws",
}
"""By column. These are facts, and the following are derived from them."""
DERIVED_FIELDS = {
    **{name: name for name in ("state", "frozen_state", "basis", "failing_unjudged", "solver_attested")},
    "distance_floor": "distance_floor",
    "original_outcome": "outcome",
}


@dataclass(frozen=True)
class Names:
    """What a bundle calls the things that the database knows by their ids."""

    suffix: str
    amendments: Mapping[int | None, int]
    entries: Mapping[int | None, int | None]
    """By job."""


def names_in(campaign: Campaign, entries: Mapping[int | None, int | None]) -> Names:
    numbers: dict[int | None, int] = dict(campaign.amendments.values_list("pk", "number"))
    return Names(campaign.protocol.threat.encoding.suffix, numbers, entries)


def case_files(campaign: Campaign) -> Iterator[list[CaseFile]]:
    """In batches, in the order of their indexes."""
    cases = campaign.cases.order_by("index").values_list(named=True)
    batch = list(cases[:CASES_AT_ONCE])
    while batch:
        yield _files(campaign, batch)
        batch = list(cases.filter(index__gt=batch[-1].index)[:CASES_AT_ONCE])


def case_file(
    names: Names,
    case: Any,
    attempts: Sequence[Any],
    candidates: Sequence[Any],
    assessments: Mapping[int, Any],
    labels: Sequence[Any] = (),
) -> CaseFile:
    made = {each.id: _attempt(names, case, number, each) for number, each in enumerate(attempts, 1)}
    stored = {
        each.id: _candidate(names, number, made[each.attempt_id], each, assessments.get(each.id, UNASSESSED))
        for number, each in enumerate(candidates, 1)
    }
    said = [_label(names, case, each) for each in labels]
    return CaseFile(_case(names, case, stored), list(made.values()), list(stored.values()), said)


def _files(campaign: Campaign, cases: list[Any]) -> list[CaseFile]:
    ids = [case.id for case in cases]
    attempts, candidates, labels = (
        _by_case(model.objects.filter(case__in=ids)) for model in (Attempt, Candidate, ImportedLabel)
    )
    assessed = Assessment.objects.filter(candidate__case__in=ids).values_list(named=True)
    assessments = {each.candidate_id: each for each in assessed}
    jobs = {each.job_id for found in attempts.values() for each in found} | {
        each.clean_job_id for each in cases
    }
    names = names_in(campaign, _entries(jobs))
    return [
        case_file(names, case, attempts[case.id], candidates[case.id], assessments, labels[case.id])
        for case in cases
    ]


def _entries(jobs: set[int | None]) -> dict[int | None, int | None]:
    return {
        job: entry
        for batch in batched(filter(None, jobs))
        for job, entry in Job.objects.filter(pk__in=batch).values_list("pk", "entry")
    }


def _by_case(rows: QuerySet[Any]) -> dict[int, list[Any]]:
    found = defaultdict(list)
    for row in rows.order_by("pk").values_list(named=True):
        found[row.case_id].append(row)
    return found


def _case(names: Names, case: Any, candidates: dict[int, CandidateRecord]) -> CaseRecord:
    shown = candidates.get(case.witness_id or case.chosen_id)
    return CaseRecord(
        **{column: getattr(case, field) for column, field in (CASE_FIELDS | DERIVED_FIELDS).items()},
        artifact=shown.artifact if shown else "",
        distance=shown.distance if shown else None,
        margin=shown.margin if shown else None,
        reading_order=[candidates[witness].number for witness in case.queue],
        clean_entry=names.entries.get(case.clean_job_id),
        **measured_columns(shown.measurement if shown else case.measurement),
        **measured_columns(case.measurement, "clean_"),
    )


def _attempt(names: Names, case: Any, number: int, attempt: Any) -> AttemptRecord:
    return AttemptRecord(
        **{name: getattr(attempt, name) for name in ATTEMPT_FIELDS},
        case=case.index,
        number=number,
        entry=names.entries.get(attempt.job_id) or 0,
        amendment=names.amendments.get(attempt.amendment_id),
        certificate=layout.certificate_path(attempt.certificate_id) if attempt.certificate_id else "",
    )


def _candidate(
    names: Names, number: int, attempt: AttemptRecord, row: Any, assessment: Any
) -> CandidateRecord:
    return CandidateRecord(
        **{name: getattr(row, name) for name in CANDIDATE_FIELDS},
        case=attempt.case,
        number=number,
        attempt=attempt.number,
        entry=attempt.entry,
        method=attempt.method,
        amendment=attempt.amendment,
        artifact=layout.artifact_path(row.artifact_id, names.suffix),
        witness=row.feasible and row.failing,
        stratum=_stratum(row),
        rule_verdict=row.verdict,
        rule_score=(row.verdict or {}).get("score"),
        selection_draws=(row.selection or {}).get("draws"),
        selection_failures=(row.selection or {}).get("failures"),
        verdict=assessment.validity,
        verdict_source=assessment.source,
        new_label=assessment.label,
        outcome=assessment.outcome,
        reading_inclusion=assessment.inclusion,
        **measured_columns(row.measurement),
    )


def _stratum(candidate: Any) -> str:
    return "selected" if candidate.inclusion is None else "both" if candidate.selected else "random"


def _label(names: Names, case: Any, label: Any) -> LabelRecord:
    artifact, choice = (
        layout.artifact_path(label.artifact_id, names.suffix),
        from_columns(label.answer, label.unusable),
    )
    return LabelRecord(case.index, artifact, names.amendments[label.amendment_id], choice)
