"""What diagnostics found, as plain data. Reading it needs no torch."""

from enum import StrEnum
from typing import Any, Literal

from solver.cost import Cost
from solver.protocol import SearchSpec
from solver.records import Record


class Sign(StrEnum):
    DEAD_GRADIENTS = "dead-gradients"
    ONE_STEP = "one-step"
    BLACK_BOX = "black-box"
    UNBOUNDED = "unbounded"
    EPSILON = "epsilon"
    STILL_MOVING = "still-moving"
    LOST_ITERATE = "lost-iterate"
    SURROGATE = "surrogate"
    NOISY_GRADIENTS = "noisy-gradients"

    @property
    def fault(self) -> str:
        """The sign, as a statement."""
        return _WORDS[self][0]

    @property
    def health(self) -> str:
        """What is true of a sound attack instead."""
        return _WORDS[self][1]


_WORDS = {
    Sign.DEAD_GRADIENTS: ("The gradients are zero or not finite", "Gradients are finite and not zero"),
    Sign.ONE_STEP: ("One step beats many", "Many steps do at least as well as one"),
    Sign.BLACK_BOX: ("A black-box search does better", "A black-box search does no better"),
    Sign.UNBOUNDED: ("An unbounded attack stays under 100%", "An unbounded attack succeeds"),
    Sign.EPSILON: ("Success does not grow with epsilon", "Success grows with epsilon"),
    Sign.STILL_MOVING: ("The loss is still moving at the last step", "The loss settles before the last step"),
    Sign.LOST_ITERATE: ("An iterate succeeded but was not kept", "Iterates that succeed are kept"),
    Sign.SURROGATE: (
        "The surrogate is fooled and the real system is not",
        "What fools the surrogate fools the real system",
    ),
    Sign.NOISY_GRADIENTS: (
        "Independent gradient estimates disagree",
        "Independent gradient estimates agree in direction",
    ),
}


class Verdict(StrEnum):
    FOUND = "found"
    PASSED = "passed"
    SKIPPED = "skipped"


class Culprit(Record):
    place: str
    """Its key in the campaign file, such as "system.stages.1"."""
    name: str
    """A noun phrase."""


class Remedy(Record):
    title: str
    search: dict[str, Any]
    """The `[search]` keys to change. None removes one."""

    def applied_to(self, search: SearchSpec) -> SearchSpec:
        changed = search.model_dump(mode="json") | self.search
        return SearchSpec.model_validate({key: value for key, value in changed.items() if value is not None})

    def is_part_of(self, search: SearchSpec) -> bool:
        """Whether a run under `search` does all that this asks."""
        wanted = self.applied_to(search)
        has_methods = set(wanted.methods or ()) <= set(search.methods or wanted.methods or ())
        return has_methods and wanted.model_copy(update={"methods": search.methods}) == search


class Check(Record):
    sign: Sign
    verdict: Verdict
    evidence: str
    """The numbers, in a sentence; or why the check could not run."""
    culprit: Culprit | None = None
    explanation: str = ""
    remedy: Remedy | None = None

    def as_limit(self) -> str:
        """For a report, while it is unanswered."""
        where = f" (at fault: {self.culprit.name})" if self.culprit else ""
        return f"The attack may be failing, which would make the ceiling too high. {self.sign.fault}{where}."


class LossCurve(Record):
    attack: str
    steps: tuple[int, ...]
    losses: tuple[float, ...]
    """The median over the sample of the best loss so far. The attack tries to raise it."""


class Success(Record):
    epsilon: float
    cases: int
    fooled: int


class Steadiness(Record):
    """How far independent estimates of one gradient differ, each averaged over `draws`."""

    draws: int
    variance: float
    """Their mean squared distance from their mean."""
    agreement: float
    """The mean cosine between two of them."""


class Diagnosis(Record):
    format: Literal[1] = 1
    attacks: tuple[str, ...] = ()
    cases: tuple[int, ...] = ()
    """The sample."""
    checks: tuple[Check, ...]
    loss_curves: tuple[LossCurve, ...] = ()
    epsilon: float | None = None
    """The declared radius."""
    success: tuple[Success, ...] = ()
    draws: int | None = None
    """How many the attack averages for each step, on a random system."""
    steadiness: tuple[Steadiness, ...] = ()
    cost: Cost = Cost()

    def with_verdict(self, verdict: Verdict) -> list[Check]:
        return [check for check in self.checks if check.verdict is verdict]

    @property
    def findings(self) -> list[Check]:
        return self.with_verdict(Verdict.FOUND)
