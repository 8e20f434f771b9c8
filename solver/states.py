"""The one function that turns a case's evidence into its state."""

from dataclasses import dataclass
from enum import StrEnum


class State(StrEnum):
    """In order of precedence."""

    CONFLICT = "conflict"
    CLEAN_FAILURE = "clean_failure"
    BROKEN = "broken"
    CONTESTED = "contested"
    CERTIFIED = "certified"
    PENDING = "pending"
    ERROR = "error"
    UNBROKEN = "unbroken"


MEANINGS = {
    State.CONFLICT: "Has both a proof and a witness. One of them is wrong, so it counts as neither.",
    State.CLEAN_FAILURE: "The system already fails on the untouched input.",
    State.BROKEN: "An allowed change makes the real system fail, and the change is valid.",
    State.CONTESTED: "An allowed change makes the system fail, but it may also have changed the true label.",
    State.CERTIFIED: "Proved: no allowed change makes the system fail.",
    State.PENDING: "Not finished.",
    State.ERROR: "The work failed. Nothing is known.",
    State.UNBROKEN: "No valid failure was found, but nothing is proved.",
}


class Validity(StrEnum):
    """Whether a witness kept the label of its original."""

    VALID = "valid"
    INVALID = "invalid"
    UNCERTAIN = "uncertain"
    UNJUDGED = "unjudged"


@dataclass(frozen=True)
class Tally:
    """A case's evidence, reduced to what its state depends on."""

    clean_fails: bool = False
    proved: bool = False
    failing: int = 0
    """Feasible, failing candidates, whether saved or not."""
    dismissed: int = 0
    """Those of them that are not saved as witnesses, and that the rule or the referee has refused."""
    valid: int = 0
    invalid: int = 0
    undecided: int = 0
    """The saved witnesses are valid, invalid or undecided, which is to say unjudged or uncertain."""
    finished: bool = False
    errored: bool = False

    @property
    def saved(self) -> int:
        return self.valid + self.invalid + self.undecided

    @property
    def unsaved(self) -> int:
        """Failures that were only counted, and that nothing has ruled out."""
        return max(0, self.failing - self.dismissed - self.saved)


def derive_state(tally: Tally) -> State:
    applies = {
        State.CONFLICT: tally.proved and (tally.failing > 0 or tally.saved > 0 or tally.clean_fails),
        State.CLEAN_FAILURE: tally.clean_fails,
        State.BROKEN: tally.valid > 0,
        State.CONTESTED: tally.undecided > 0 or tally.unsaved > 0,
        State.CERTIFIED: tally.proved,
        State.PENDING: not tally.finished,
        State.ERROR: tally.errored,
        State.UNBROKEN: True,
    }
    return next(state for state in State if applies[state])
