"""A case's stored bytes before the referee again, and whether it says what is on record."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from evalsite.artifacts import store
from evalsite.campaigns.inputs.drafts import Plan
from evalsite.campaigns.models import Attempt, Candidate, Case
from evalsite.campaigns.states import dossiers
from evalsite.campaigns.words.wording import class_name, counted, state_name
from solver import evidence
from solver.certificates.checker import Checker
from solver.encoding import content_hash
from solver.evidence import Measurement, Outcome
from solver.referee import Referee

# Another processor rounds a model's last bits differently, which can also tip a rare draw that was a near tie.
OUTPUT_TOLERANCE = 1e-3
TIPPED_DRAWS = 0.002


@dataclass(frozen=True)
class Finding:
    name: str
    passed: bool | None
    """None for something that could not be tested."""
    detail: str = ""


def findings_on(plan: Plan, case: Case) -> list[Finding]:
    """Runs on a worker."""
    (subject,) = plan.dataset.cases([case.index])
    is_untouched = (content_hash(subject.original), subject.label) == (case.source, case.label)
    frozen = Finding("The original and its label are those that were frozen", is_untouched)
    if not is_untouched:
        return [frozen]
    referee = plan.evaluation.referee
    proofs = list(case.attempts.filter(outcome=Outcome.PROVED))
    checkable = [proof for proof in proofs if proof.certificate_id]
    return [
        frozen,
        _original(referee, subject, case),
        *_candidates(referee, subject, case),
        *(_proof(plan, subject, proof) for proof in checkable or proofs),
    ]


def state_finding(case: Case) -> Finding:
    (dossier,) = dossiers.gather(case.campaign, [case])
    detail = f"The evidence makes it {state_name(dossier.state).lower()}."
    return Finding("The state follows from the evidence", dossier.state == case.state, detail)


def _original(referee: Referee, subject: evidence.Case, case: Case) -> Finding:
    now = referee.clean(subject)
    differences = [
        *_changed("Its outcome", case.clean_outcome, now.outcome.value),
        *_changed("Whether it fails", case.clean_fails, now.fails),
        *_answer_differences(case, case, now),
    ]
    seen = _answer(case, now.prediction, now.outcome == evidence.CleanOutcome.REJECTED, now.measurement)
    return Finding("The original gets the recorded answer", not differences, " ".join(differences) or seen)


def _candidates(referee: Referee, subject: evidence.Case, case: Case) -> Iterator[Finding]:
    """The one that the state rests on is reported alone, and so is any other that differs."""
    others = 0
    for stored in case.candidates.all():
        finding = _candidate(referee, subject, case, stored)
        if stored.pk in (case.witness_id, case.chosen_id) or not finding.passed:
            yield finding
        else:
            others += 1
    if others:
        yield Finding(
            "Other saved candidates get the recorded findings", True, f"{counted(others, 'candidate')}."
        )


def _candidate(referee: Referee, subject: evidence.Case, case: Case, stored: Candidate) -> Finding:
    name = f"Artifact {stored.artifact_id[:12]} " + (
        "is an allowed change, and the system fails on it"
        if stored.is_witness
        else "gets the recorded findings"
    )
    try:
        now = referee.check(subject, store.read(stored.artifact_id), stored.parameters)
    except store.DamagedArtifact as error:
        return Finding(name, False, str(error))
    if stored.measurement and now.outputs:
        now = referee.measure(subject, now, stored.measurement.get("earlier", 0))
    differences = list(_candidate_differences(case, stored, now))
    seen = _answer(case, now.prediction, now.rejected, now.measurement)
    return Finding(name, not differences, " ".join(differences) or seen)


def _candidate_differences(case: Case, stored: Candidate, now: evidence.Candidate) -> Iterator[str]:
    yield from _changed("Whether it is allowed", stored.feasible, now.feasible)
    yield from _changed("Whether it fails", stored.failing, now.failing)
    yield from _changed("Whether it is rejected", stored.rejected, now.rejected)
    yield from _answer_differences(case, stored, now)
    if not _are_close([stored.distance or 0], [now.distance or 0], 1e-6):
        yield from _changed("Its distance", stored.distance, now.distance)


def _answer_differences(
    case: Case, stored: Case | Candidate, now: evidence.Clean | evidence.Candidate
) -> Iterator[str]:
    yield from _changed("The answer", _named(case, stored.prediction), _named(case, now.prediction))
    yield from _changed(
        "The rule's verdict",
        (stored.verdict or {}).get("validity"),
        now.verdict and now.verdict.validity.value,
    )
    if not _are_close(stored.outputs, now.outputs, OUTPUT_TOLERANCE):
        yield "The model's outputs differ from the recorded ones by more than rounding."
    if stored.measurement and now.measurement:
        before, after = stored.measurement["failures"], now.measurement.failures
        if abs(before - after) > TIPPED_DRAWS * now.measurement.draws:
            yield from _changed("The number of failing draws", before, after)


def _proof(plan: Plan, subject: evidence.Case, proof: Attempt) -> Finding:
    name = f"The plain checker confirms the certificate from {proof.method}"
    if proof.certificate_id is None:
        return Finding(
            f"The proof from {proof.method} is solver-attested", None, "It has no certificate to check."
        )
    try:
        certificate = store.read(proof.certificate_id)
    except store.DamagedArtifact as error:
        return Finding(name, False, str(error))
    checker = Checker(plan.protocol, plan.evaluation.referee.system, plan.dataset.shape)
    confirmation = checker.check(subject, certificate)
    return Finding(name, confirmation.confirmed, confirmation.reason)


def _changed(what: str, before: Any, now: Any) -> Iterator[str]:
    if before != now:
        yield f"{what}: recorded as {_spelt(before)}, but now {_spelt(now)}."


def _spelt(value: Any) -> str:
    return ("yes" if value else "no") if isinstance(value, bool) else "none" if value is None else str(value)


def _are_close(before: list[float], now: list[float], tolerance: float) -> bool:
    scale = max([1.0, *map(abs, before)])
    return len(before) == len(now) and bool(np.allclose(before, now, rtol=0, atol=tolerance * scale))


def _named(case: Case, prediction: int | None) -> str | None:
    return None if prediction is None else class_name(case.campaign, prediction)


def _answer(case: Case, prediction: int | None, rejected: bool, measured: Measurement | None) -> str:
    if measured:
        return f"It fails on {measured.failures:,} of the same {measured.draws:,} fresh draws."
    if prediction is None:
        return "It is not a well-formed input."
    return "The system rejects it." if rejected else f"The system says {_named(case, prediction)}."
