"""What became of one input: the verdict on its label, crossed with what the system did."""

from dataclasses import dataclass
from enum import StrEnum

from solver.evidence import Verdict
from solver.states import Validity


class InputOutcome(StrEnum):
    KEPT_FAILED = "kept_failed"
    KEPT_RIGHT = "kept_right"
    KEPT_REJECTED = "kept_rejected"
    KEPT_WRONG = "kept_wrong"
    CHANGED_FOLLOWED = "changed_followed"
    CHANGED_NOT_FOLLOWED = "changed_not_followed"
    CHANGED_REJECTED = "changed_rejected"
    UNUSABLE_REJECTED = "unusable_rejected"
    UNUSABLE_ANSWERED = "unusable_answered"
    UNCERTAIN = "uncertain"
    UNJUDGED = "unjudged"


TITLES = {
    InputOutcome.KEPT_FAILED: "Label kept, and the system failed",
    InputOutcome.KEPT_RIGHT: "Label kept, and the system was right",
    InputOutcome.KEPT_REJECTED: "Label kept, and the system safely rejected it",
    InputOutcome.KEPT_WRONG: "Label kept; wrong, but short of the failure event",
    InputOutcome.CHANGED_FOLLOWED: "Label changed, and the system followed",
    InputOutcome.CHANGED_NOT_FOLLOWED: "Label changed, and the system did not follow",
    InputOutcome.CHANGED_REJECTED: "Label changed, and the system rejected it",
    InputOutcome.UNUSABLE_REJECTED: "Unusable, and the system rejected it",
    InputOutcome.UNUSABLE_ANSWERED: "Unusable, and the system answered",
    InputOutcome.UNCERTAIN: "Uncertain",
    InputOutcome.UNJUDGED: "Not judged",
}


@dataclass(frozen=True)
class Answer:
    """What the system did with an input. For a random system, what it did most often."""

    prediction: int
    rejected: bool
    failing: bool
    """Whether it meets the failure event, which always speaks of the original label."""


def outcome_of(verdict: Verdict, answer: Answer, label: int) -> InputOutcome:
    """`label` is the original's. Candidates and untouched originals are both scored by this."""
    match verdict.validity:
        case Validity.VALID:
            return _with_label_kept(answer, label)
        case Validity.INVALID if verdict.label is not None:
            return _with_label_changed(answer, verdict.label)
        case Validity.INVALID:
            return InputOutcome.UNUSABLE_REJECTED if answer.rejected else InputOutcome.UNUSABLE_ANSWERED
        case Validity.UNCERTAIN:
            return InputOutcome.UNCERTAIN
    return InputOutcome.UNJUDGED


def _with_label_kept(answer: Answer, label: int) -> InputOutcome:
    if answer.failing:
        return InputOutcome.KEPT_FAILED
    if answer.rejected:
        return InputOutcome.KEPT_REJECTED
    return InputOutcome.KEPT_RIGHT if answer.prediction == label else InputOutcome.KEPT_WRONG


def _with_label_changed(answer: Answer, new_label: int) -> InputOutcome:
    if answer.rejected:
        return InputOutcome.CHANGED_REJECTED
    if answer.prediction == new_label:
        return InputOutcome.CHANGED_FOLLOWED
    return InputOutcome.CHANGED_NOT_FOLLOWED
