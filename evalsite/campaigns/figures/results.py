"""A campaign's figures, for its pages and its report alike."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from django.db.models import Count

from adjudication import studies
from adjudication.models import Study
from adjudication.studies import StudyProgress
from evalsite.campaigns.deriving.expected import ExpectedAccuracy
from evalsite.campaigns.deriving.study.accuracy import Sampled
from evalsite.campaigns.deriving.study.document import sampled_document
from evalsite.campaigns.figures.expected import expected_accuracy
from evalsite.campaigns.figures.study.loading import sampled_from_states
from evalsite.campaigns.models import Awaits, Campaign
from solver.evidence import CleanOutcome
from solver.states import State
from solver.statistics.accuracy import RobustAccuracy, robust_accuracy


@dataclass(frozen=True)
class Results:
    states: dict[State, int]
    """Every state, in order of precedence, with its number of cases."""
    correct: dict[State, int]
    """The same, counting only the cases that are right when clean."""
    solver_attested: int
    accuracy: RobustAccuracy
    judged_in: Study | None
    awaiting: dict[str, int]
    """The contested cases that wait for readers, and those that wait for more failures to be saved."""
    expected: ExpectedAccuracy | None = None
    """Only for a random system."""
    sampled: Sampled | None = None
    """Only if readers get a random sample of the contested cases."""

    @cached_property
    def study(self) -> StudyProgress | None:
        """It reads every open item, so a list of campaigns should not pay for it."""
        return studies.progress(self.judged_in) if self.judged_in else None

    @property
    def cases(self) -> int:
        return self.accuracy.cases

    @property
    def clean_correct(self) -> int:
        return sum(self.correct.values())

    def as_facts(self) -> dict[str, Any]:
        """Under the keys of report.json."""
        standing = self.clean_correct - self.correct[State.BROKEN]
        return {
            "cases": self.cases,
            "states": self.states,
            "correct": self.correct,
            "unscored": self.accuracy.ceiling - standing,
            "solver_attested": self.solver_attested,
            "awaiting_regeneration": self.awaiting[Awaits.REGENERATION],
            "sampled": sampled_document(self.sampled),
        }


def results_of(campaign: Campaign) -> Results:
    """From all the evidence, that of amendments included."""
    return replace(_results(campaign, "state"), expected=expected_accuracy(campaign))


def frozen_results_of(campaign: Campaign) -> Results | None:
    """From the frozen protocol's work alone. None if there is no amendment, and so no difference."""
    return _results(campaign, "frozen_state") if campaign.amendments.exists() else None


def _results(campaign: Campaign, state_field: str) -> Results:
    states, correct = dict.fromkeys(State, 0), dict.fromkeys(State, 0)
    awaiting, unscored, attested = dict.fromkeys(map(str, Awaits), 0), 0, 0
    groups = (
        campaign.cases.order_by()
        .values_list(state_field, "clean_outcome", "solver_attested", "awaits")
        .annotate(Count("pk"))
    )
    for name, clean_outcome, solver_attested, awaits, count in groups:
        state = State(name)
        states[state] += count
        awaiting[awaits] += count
        correct[state] += count * (clean_outcome == CleanOutcome.CORRECT)
        unscored += count * (not clean_outcome)
        attested += count * (state is State.CERTIFIED and solver_attested)
    accuracy = robust_accuracy(sum(states.values()), correct, unscored)
    sampled = sampled_from_states(campaign, state_field)
    return Results(states, correct, attested, accuracy, campaign.study, awaiting, sampled=sampled)
