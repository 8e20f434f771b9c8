import pytest

from solver.evidence import Verdict
from solver.outcomes import TITLES, Answer, InputOutcome, outcome_of
from solver.states import Validity

LABEL, NEW, OTHER = 0, 1, 2
KEPT, CHANGED, UNUSABLE = Verdict(Validity.VALID), Verdict(Validity.INVALID, NEW), Verdict(Validity.INVALID)
TABLE = [
    (KEPT, Answer(OTHER, rejected=False, failing=True), "kept_failed"),
    (KEPT, Answer(LABEL, rejected=True, failing=True), "kept_failed"),
    (KEPT, Answer(LABEL, rejected=False, failing=False), "kept_right"),
    (KEPT, Answer(LABEL, rejected=True, failing=False), "kept_rejected"),
    (KEPT, Answer(OTHER, rejected=False, failing=False), "kept_wrong"),
    (CHANGED, Answer(NEW, rejected=False, failing=True), "changed_followed"),
    (CHANGED, Answer(LABEL, rejected=False, failing=False), "changed_not_followed"),
    (CHANGED, Answer(OTHER, rejected=False, failing=True), "changed_not_followed"),
    (CHANGED, Answer(NEW, rejected=True, failing=False), "changed_rejected"),
    (UNUSABLE, Answer(OTHER, rejected=True, failing=True), "unusable_rejected"),
    (UNUSABLE, Answer(LABEL, rejected=False, failing=False), "unusable_answered"),
    (Verdict(Validity.UNCERTAIN), Answer(LABEL, rejected=False, failing=False), "uncertain"),
    (Verdict(Validity.UNJUDGED), Answer(OTHER, rejected=False, failing=True), "unjudged"),
]


@pytest.mark.parametrize(("verdict", "answer", "expected"), TABLE)
def test_each_verdict_with_each_answer(verdict, answer, expected):
    assert outcome_of(verdict, answer, LABEL) == expected


def test_every_outcome_can_occur_and_has_a_title():
    assert {expected for *_, expected in TABLE} == set(TITLES) == set(InputOutcome)
