"""What an evaluation finds out about a case."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Protocol, TypeVar

import numpy as np

from solver.cost import Cost
from solver.states import Validity


@dataclass(frozen=True)
class Case:
    index: int
    label: int
    original: np.ndarray
    """The untouched input: float32 [C, H, W] on 0..1, or for text an array of shape () that holds a string."""


@dataclass(frozen=True)
class Verdict:
    """An oracle's word on one input."""

    validity: Validity
    label: int | None = None
    """The class that an invalid input now belongs to. With none, it is unusable."""
    score: float | None = None
    """What a rule measured, such as the share of the object that is still in view."""


class CleanOutcome(StrEnum):
    CORRECT = "correct"
    WRONG = "wrong"
    REJECTED = "rejected"


@dataclass(frozen=True)
class Measurement:
    """A random system's answers to one input, with Clopper-Pearson limits on its chance of failing."""

    draws: int
    failures: int
    correct: int
    rejected: int
    low: float
    high: float
    risk: float
    """The most by which the limits' coverage falls short of 1."""
    earlier: int = 0
    """How many of the case's other candidates had met the same draws before."""


@dataclass(frozen=True)
class Clean:
    """What the system makes of the untouched original."""

    outcome: CleanOutcome
    fails: bool
    prediction: int
    outputs: list[float]
    suspicion: float | None = None
    measurement: Measurement | None = None
    cost: Cost = Cost()
    verdict: Verdict | None = None


@dataclass(frozen=True)
class Check:
    name: str
    passed: bool


@dataclass(frozen=True)
class Candidate:
    """A changed input as the referee saw it. Only the referee makes these."""

    content: bytes
    parameters: list[dict[str, Any]]
    checks: list[Check]
    feasible: bool
    failing: bool
    distance: float | None = None
    margin: float | None = None
    """How far the best rival's output is ahead. Below zero, it is behind."""
    prediction: int | None = None
    outputs: list[float] = field(default_factory=list)
    rejected: bool = False
    """By the system's rejection rule."""
    suspicion: float | None = None
    selection: Measurement | None = None
    """On the draws that choose among a case's candidates. It flatters the one chosen, so it decides nothing."""
    measurement: Measurement | None = None
    """On fresh draws. Only the chosen candidate has one."""
    verdict: Verdict | None = None
    """The rule's, where that is the oracle."""
    proxy: float | None = None
    flags: list[str] = field(default_factory=list)
    """Reasons to look at it with care, such as an edit that touches a negation."""
    selected: bool = True
    """Whether it was stored for failing. Rates over such candidates say nothing of the rest."""
    inclusion: float | None = None
    """If it is in the random sample of its case's feasible candidates, its chance of being there."""
    fails_as_shown: bool | None = None
    """For a float32 witness that people may judge, whether the 8-bit picture that they get fails too."""
    cost: Cost = Cost()

    @property
    def is_witness(self) -> bool:
        return self.feasible and self.failing


IMPORTED = "imported"
"""The method of an attempt that only put another tool's candidates before the referee."""


class Outcome(StrEnum):
    """How an attempt ended. Only PROVED is evidence of safety."""

    PROVED = "proved"
    WITNESS = "witness"
    INCONCLUSIVE = "inconclusive"
    TIMEOUT = "timeout"
    ERROR = "error"


@dataclass(frozen=True)
class Attempt:
    """One method's work on one case."""

    method: str
    outcome: Outcome
    seconds: float = 0.0
    candidates: list[Candidate] = field(default_factory=list)
    """The candidates to store, which may be fewer than those counted below."""
    generated: int = 0
    feasible: int = 0
    failing: int = 0
    suspects: int = 0
    """Random systems: candidates that failed in the search. They count once one of them has been confirmed."""
    dismissed: int = 0
    """Failing candidates, not stored as witnesses, that need no reader: the rule or the referee refused them."""
    ruled: int = 0
    """Feasible candidates that the rule judged, stored or not. `valid` kept their label, and of those
    `valid_failing` failed."""
    valid: int = 0
    valid_failing: int = 0
    cost: Cost = Cost()
    """The search's own. The referee's is `validation`."""
    baseline: bool = False
    """Whether this is part of the generic suite."""
    details: dict[str, Any] = field(default_factory=dict)
    """Plain data on how it ran, such as an attack's settings and the surrogate that each stage used."""
    bound: float | None = None
    """A proved lower bound on the label's lead over every other class."""
    solver_attested: bool = False
    """Whether a proof, or `objective_bound`, rests only on HiGHS's status."""
    certificate: bytes | None = None
    """What the plain checker needs to recheck a proof. Every proof has one, or else is `solver_attested`."""
    reason: str = ""

    # Only the complete method fills these in.
    objective: str = ""
    status: str = ""
    """By MathOptInterface's name."""
    objective_value: float | None = None
    objective_bound: float | None = None
    """The least possible distance under `closest`, or the greatest possible margin under `worst`."""

    unsaved_validation: Cost = Cost()
    """The referee's work on candidates that are not stored."""

    @property
    def lacks_certificate(self) -> bool:
        return self.outcome is Outcome.PROVED and self.certificate is None

    @property
    def validation(self) -> Cost:
        return sum((candidate.cost for candidate in self.candidates), self.unsaved_validation)


class Proof(Protocol):
    @property
    def solver_attested(self) -> bool: ...


AnyProof = TypeVar("AnyProof", bound=Proof)


def counted_proof(proofs: Sequence[AnyProof]) -> AnyProof | None:
    """Of a case's proofs, oldest first, the one that it rests on: the last that can be rechecked, or else the last."""
    preferred = [proof for proof in proofs if not proof.solver_attested] or proofs
    return preferred[-1] if preferred else None


def finite(number: float) -> float | None:
    """Databases and JSON cannot hold infinity or NaN."""
    return float(number) if math.isfinite(number) else None


def attempt_with(method: str, candidates: list[Candidate], otherwise: Outcome, **facts: Any) -> Attempt:
    """An attempt that stores every candidate it generated, and ends in `otherwise` unless one is a witness."""
    failing = sum(candidate.is_witness for candidate in candidates)
    valid = [each for each in candidates if each.verdict and each.verdict.validity is Validity.VALID]
    return Attempt(
        method,
        Outcome.WITNESS if failing else otherwise,
        candidates=candidates,
        generated=len(candidates),
        feasible=sum(candidate.feasible for candidate in candidates),
        failing=failing,
        ruled=sum(candidate.verdict is not None for candidate in candidates),
        valid=len(valid),
        valid_failing=sum(candidate.is_witness for candidate in valid),
        **facts,
    )


@dataclass(frozen=True)
class Findings:
    """The result of one piece of work on one case."""

    index: int
    attempts: list[Attempt]
    clean: Clean | None = None
    unsettled: bool = False
    """Whether the case needs the complete method, in a job of its own."""
