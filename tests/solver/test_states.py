import pytest

from solver.states import State, Tally, derive_state
from solver.statistics.accuracy import robust_accuracy


@pytest.mark.parametrize(
    ("evidence", "state"),
    [
        (Tally(), "pending"),
        (Tally(finished=True), "unbroken"),
        (Tally(finished=True, errored=True), "error"),
        (Tally(finished=True, proved=True), "certified"),
        (Tally(finished=True, clean_fails=True), "clean_failure"),
        (Tally(failing=1, valid=1), "broken"),
        (Tally(finished=True, errored=True, failing=9, valid=1, invalid=8), "broken"),
        (Tally(finished=True, failing=1), "contested"),
        (Tally(finished=True, failing=40, invalid=10), "contested"),
        (Tally(finished=True, failing=10, invalid=10), "unbroken"),
        (Tally(finished=True, proved=True, failing=1, valid=1), "conflict"),
        (Tally(finished=True, proved=True, failing=1, invalid=1), "conflict"),
        (Tally(finished=True, proved=True, clean_fails=True), "conflict"),
    ],
)
def test_the_first_state_that_applies_wins(evidence, state):
    assert derive_state(evidence) == state


def test_only_proofs_raise_the_floor_and_only_witnesses_lower_the_ceiling():
    correct = {State.CERTIFIED: 50, State.BROKEN: 20, State.CONTESTED: 10, State.UNBROKEN: 5, State.ERROR: 2}
    accuracy = robust_accuracy(100, correct | {State.CONFLICT: 1}, unscored=3)
    assert (accuracy.floor, accuracy.uncontested_ceiling, accuracy.ceiling) == (50, 61, 71)
