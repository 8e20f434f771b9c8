"""The solver's records as rows, and back."""

from dataclasses import asdict
from typing import Any

from django.db.models import Q, Sum

from evalsite.artifacts import store
from evalsite.campaigns.models import Attempt, Candidate, Case, Job
from solver import evidence
from solver.generation.collector import OUT_OF_TIME
from solver.threats import Parameters


def note_clean_run(case: Case, clean: evidence.Clean) -> None:
    case.clean_outcome, case.clean_fails = clean.outcome.value, clean.fails
    case.prediction, case.outputs, case.suspicion = clean.prediction, clean.outputs, clean.suspicion
    case.measurement, case.verdict = _plain(clean.measurement), _plain(clean.verdict)
    case.clean_forward, case.clean_draws = clean.cost.forward, clean.cost.draws


def attempt_row(job: Job, case: Case, attempt: evidence.Attempt, hashes: dict[bytes, str]) -> Attempt:
    validation = attempt.validation
    return Attempt(
        job=job,
        amendment_id=job.amendment_id,
        case=case,
        certificate_id=None if attempt.certificate is None else hashes[attempt.certificate],
        solver_attested=attempt.solver_attested or attempt.lacks_certificate,
        validation_forward=validation.forward,
        validation_draws=validation.draws,
        **vars(attempt.cost),
        **_fields(
            attempt, without=("candidates", "certificate", "solver_attested", "cost", "unsaved_validation")
        ),
    )


def candidate_row(attempt: Attempt, candidate: evidence.Candidate, sha256: str) -> Candidate:
    return Candidate(
        case=attempt.case,
        attempt=attempt,
        artifact_id=sha256,
        checks=[asdict(check) for check in candidate.checks],
        verdict=_plain(candidate.verdict),
        selection=_plain(candidate.selection),
        measurement=_plain(candidate.measurement),
        **_fields(candidate, without=("content", "checks", "verdict", "selection", "measurement", "cost")),
    )


def measured_candidates(campaign_id: int, indexes: list[int]) -> dict[int, list[evidence.Candidate]]:
    """By case, the candidates that have already had a random system's fresh draws."""
    found: dict[int, list[evidence.Candidate]] = {index: [] for index in indexes}
    rows = Candidate.objects.filter(
        case__campaign=campaign_id, case__index__in=indexes, measurement__isnull=False
    )
    for row in rows.select_related("case"):
        found[row.case.index].append(
            evidence.Candidate(
                store.read(row.artifact_id),
                row.parameters,
                [evidence.Check(**check) for check in row.checks],
                row.feasible,
                row.failing,
                margin=row.margin,
                selection=row.selection and evidence.Measurement(**row.selection),
            )
        )
    return found


def decided_parameters(campaign_id: int, indexes: list[int]) -> dict[int, list[Parameters]]:
    """By case, the stored candidates that the referee has decided. On a random system, those that it measured."""
    found: dict[int, list[Parameters]] = {index: [] for index in indexes}
    stored = Candidate.objects.filter(case__campaign=campaign_id, case__index__in=indexes)
    # A replayed one was counted apart from the search's, so the search must still store its own copy.
    searched = ~Q(attempt__method=evidence.IMPORTED)
    decided = stored.filter(Q(selection__isnull=True) & searched | Q(measurement__isnull=False))
    for index, parameters in decided.values_list("case__index", "parameters"):
        found[index].append(parameters)
    return found


def passes_before_time_ran_out(campaign_id: int, indexes: list[int]) -> dict[int, int]:
    """For each case whose frozen search was cut short by the clock, the forward passes that it had made."""
    frozen = Attempt.objects.filter(case__campaign=campaign_id, case__index__in=indexes, amendment=None)
    cut_short = frozen.filter(case__in=frozen.filter(reason=OUT_OF_TIME).values("case"))
    return dict(cut_short.order_by().values_list("case__index").annotate(Sum("forward")))


def _fields(record: object, without: tuple[str, ...]) -> dict[str, Any]:
    return {name: value for name, value in vars(record).items() if name not in without}


def _plain(record: evidence.Measurement | evidence.Verdict | None) -> dict[str, Any] | None:
    return asdict(record) if record else None
