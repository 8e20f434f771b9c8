"""The rows of a bundle's tables. Each field is a column of that name. There can be very many, so they are tuples."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any, NamedTuple

from typing_extensions import TypedDict  # pydantic cannot check the standard library's before Python 3.12

from adjudication.choices import Choice
from adjudication.settling import Basis
from solver.evidence import Outcome
from solver.states import State


class Measurement(TypedDict):
    """As `solver.evidence.Measurement`."""

    draws: int
    failures: int
    correct: int
    rejected: int
    low: float
    high: float
    risk: float
    earlier: int


MEASURED = {
    "draws": "draws",
    "failures": "failures",
    "failure_low": "low",
    "failure_high": "high",
    "correct": "correct",
    "draws_reused": "earlier",
}
"""For each column about a random system, its field in a measurement."""


def measured_columns(measurement: Mapping[str, Any] | None, prefix: str = "") -> dict[str, Any]:
    return {prefix + column: (measurement or {}).get(field) for column, field in MEASURED.items()}


class RuleVerdict(TypedDict):
    """As `solver.evidence.Verdict`."""

    validity: str
    label: int | None
    score: float | None


class Check(TypedDict):
    name: str
    passed: bool


def original_item(case: int) -> str:
    return f"original-{case}"


def candidate_item(case: int, number: int) -> str:
    return f"candidate-{case}-{number}"


class CaseRecord(NamedTuple):
    case: int
    label: int
    clean_outcome: str
    state: State
    basis: str
    artifact: str
    distance: float | None
    failing_unjudged: int
    clean_prediction: int | None
    solver_attested: bool
    margin: float | None
    distance_floor: float | None
    frozen_state: State
    original_outcome: str
    draws: int | None
    failures: int | None
    failure_low: float | None
    failure_high: float | None
    correct: int | None
    draws_reused: int | None
    clean_draws: int | None
    clean_failures: int | None
    clean_failure_low: float | None
    clean_failure_high: float | None
    clean_correct: int | None
    clean_draws_reused: int | None
    source_sha256: str
    sampled: bool
    drawn: bool | None
    reading_order: list[int]
    """If it was drawn, the numbers of its witnesses in the frozen order."""
    finished: bool
    clean_entry: int | None
    """The log entry that stored the clean run."""
    clean_fails: bool
    clean_outputs: list[float]
    clean_suspicion: float | None
    clean_measurement: Measurement | None
    clean_verdict: RuleVerdict | None
    clean_run_forward: int
    clean_run_draws: int

    @property
    def item(self) -> str:
        return original_item(self.case)


class AttemptRecord(NamedTuple):
    case: int
    method: str
    baseline: bool
    amendment: int | None
    outcome: Outcome
    forward: int
    backward: int
    draws: int
    validation_forward: int
    validation_draws: int
    seconds: float
    details: dict[str, Any]
    number: int
    """Among its case's attempts, from 1."""
    entry: int
    """The log entry that stored it. Each job has one, so entries tell jobs apart and put them in order."""
    generated: int
    feasible: int
    failing: int
    suspects: int
    dismissed: int
    ruled: int
    valid: int
    valid_failing: int
    bound: float | None
    solver_attested: bool
    certificate: str
    """Its path, or empty."""
    reason: str
    objective: str
    status: str
    objective_value: float | None
    objective_bound: float | None


class CandidateRecord(NamedTuple):
    case: int
    method: str
    amendment: int | None
    artifact: str
    parameters: list[dict[str, Any]]
    feasible: bool
    failing: bool
    witness: bool
    distance: float | None
    margin: float | None
    prediction: int | None
    rejected: bool
    suspicion: float | None
    outputs: list[float]
    verdict: str
    verdict_source: str
    new_label: int | None
    outcome: str
    rule_score: float | None
    stratum: str
    inclusion: float | None
    reading_inclusion: float | None
    proxy: float | None
    flags: list[str]
    selection_draws: int | None
    selection_failures: int | None
    draws: int | None
    failures: int | None
    failure_low: float | None
    failure_high: float | None
    correct: int | None
    draws_reused: int | None
    number: int
    """Among its case's candidates, from 1."""
    attempt: int
    """The number of the attempt that stored it."""
    entry: int
    checks: list[Check]
    fails_as_shown: bool | None
    selected: bool
    rule_verdict: RuleVerdict | None
    selection: Measurement | None
    measurement: Measurement | None

    @property
    def item(self) -> str:
        return candidate_item(self.case, self.number)


class LabelRecord(NamedTuple):
    """People's label for an imported candidate. Of those for one artifact of one case, the last counts."""

    case: int
    artifact: str
    amendment: int
    choice: Choice


class DevelopmentRecord(NamedTuple):
    case: int
    label: int
    source_sha256: str


class AmendmentRecord(NamedTuple):
    number: int
    summary: str
    regeneration: bool
    """It only stored more of what the frozen search had counted."""
    sha256: str
    at: datetime
    document: dict[str, Any]


class JobRecord(NamedTuple):
    number: int
    kind: str
    amendment: int | None
    status: str
    entry: int | None
    """The log entry that stored its results or its diagnosis."""
    seconds: float | None
    error: str
    cases: list[int]


class DiagnosisRecord(NamedTuple):
    job: int
    amendment: int | None
    entry: int
    at: datetime
    document: dict[str, Any]


class EntryRecord(NamedTuple):
    """An entry of the log. Its hash covers its people only through `seal`, so that a name can be withheld."""

    number: int
    at: datetime
    event: str
    actor: str
    subject: str
    """The person whom it was done to."""
    facts: dict[str, Any]
    salt: str
    """Opens the seal. It is withheld if either person is a reader."""
    seal: str
    previous: str
    sha256: str


class ReaderRecord(NamedTuple):
    reader: str
    origin: str
    adjudicator: bool
    qualified: bool | None
    excluded: bool
    active: bool
    edition_confirmed: int
    training_attempt: int
    quota: int | None


class ItemRecord(NamedTuple):
    item: str
    purpose: str
    expected: int | None
    source_sha256: str
    artifact_sha256: str
    stimulus_sha256: str
    reference_sha256: str
    seats: int
    settled: bool
    disputed: bool


class JudgmentRecord(NamedTuple):
    item: str
    reader: str
    round: str
    choice: Choice
    blind: bool
    elsewhere: bool
    artifact_sha256: str
    stimulus_sha256: str
    reference_sha256: str
    classes_sha256: str
    mode: str
    edition: int
    instructions_sha256: str
    seconds: float | None
    at: datetime
    comment: str
    training_attempt: int
    reused: dict[str, Any] | None
    """Where it was first given, if that was in another campaign."""


class ResolutionRecord(NamedTuple):
    item: str
    choice: Choice
    basis: Basis
    adjudicator: str
    at: datetime
    reason: str


class SkipRecord(NamedTuple):
    item: str
    reader: str
    at: datetime
    comment: str


class LabelFileRecord(NamedTuple):
    """A file of judgments from another tool. Its name is left out, since it may be a rater's."""

    number: int
    sha256: str
    human: bool
    blank: int
    at: datetime
