"""All the evidence about a case, with each stored candidate's verdict."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from evalsite.campaigns.deriving import verdicts
from evalsite.campaigns.deriving.verdicts import Rated, Testimony
from solver.evidence import IMPORTED, Outcome, counted_proof
from solver.questions import Objective
from solver.states import State, Tally, Validity, derive_state
from solver.validity.reading import Reading

if TYPE_CHECKING:
    from evalsite.campaigns.models import Attempt, Candidate, Case


@dataclass(frozen=True)
class Dossier:
    case: Case
    attempts: list[Attempt]
    stored: list[Rated]
    """In the order stored."""
    regenerations: frozenset[int]
    """The amendments that only stored more of what the frozen search had counted."""
    testimony: Testimony

    @property
    def state(self) -> State:
        return derive_state(self.tally)

    @property
    def original(self) -> Reading | None:
        """What readers made of the untouched original. None until they have settled it."""
        return verdicts.reading_of_original(self.case, self.testimony)

    @cached_property
    def witnesses(self) -> list[Rated]:
        """The saved ones, best first: the mildest, unless the question was for the worst."""
        found = [rated for rated in self.stored if rated.candidate.is_witness]
        found.sort(key=lambda rated: rated.candidate.distance or 0)
        if self.solves(Objective.WORST) and not self.solves(Objective.CLOSEST):
            found.sort(key=lambda rated: -(rated.candidate.margin or 0))
        return found

    @property
    def regenerated(self) -> list[Attempt]:
        return [attempt for attempt in self.attempts if attempt.amendment_id in self.regenerations]

    @property
    def fault(self) -> Attempt | None:
        """What failed in the latest job. An attack or an import that then led nowhere does not make up for it."""
        work = [each for each in self.attempts if each.method != IMPORTED]
        latest = [each for each in work if each.job_id == work[-1].job_id]
        deciding = [each for each in latest if not each.baseline] or latest
        return next((each for each in deciding if each.outcome == Outcome.ERROR), None)

    @property
    def proof(self) -> Attempt | None:
        return counted_proof(self.ending_in(Outcome.PROVED))

    def ending_in(self, outcome: Outcome) -> list[Attempt]:
        return [attempt for attempt in self.attempts if attempt.outcome == outcome]

    def judged(self, *validities: Validity) -> list[Candidate]:
        return [rated.candidate for rated in self.witnesses if rated.validity in validities]

    def solves(self, objective: Objective) -> list[Attempt]:
        return [attempt for attempt in self.attempts if attempt.objective == objective]

    def total(self, count: str) -> int:
        return sum(getattr(attempt, count) for attempt in self.attempts)

    def as_frozen(self) -> Dossier:
        """Without the searches of amendments. Later judgments still count, of regenerated witnesses too."""
        frozen = {None, *self.regenerations}
        attempts = {attempt.pk: attempt for attempt in self.attempts if attempt.amendment_id in frozen}
        stored = [rated for rated in self.stored if rated.candidate.attempt_id in attempts]
        return replace(self, attempts=list(attempts.values()), stored=stored)

    @cached_property
    def tally(self) -> Tally:
        return Tally(
            clean_fails=self.case.clean_fails,
            proved=bool(self.ending_in(Outcome.PROVED)),
            failing=self.total("failing"),
            dismissed=self.total("dismissed"),
            valid=len(self.judged(Validity.VALID)),
            invalid=len(self.judged(Validity.INVALID)),
            undecided=len(self.judged(Validity.UNCERTAIN, Validity.UNJUDGED)),
            finished=self.case.finished,
            errored=self.fault is not None,
        )
