"""The one sentence that a report opens with."""

from collections.abc import Callable

from evalsite.campaigns.deriving.counts import Document
from evalsite.campaigns.words.wording import counted, listed
from solver.protocol import Protocol
from solver.states import State

Writer = Callable[[int, list[State]], str]
"""Spells the number of cases that are in some states."""

OPEN = {
    State.UNBROKEN: "with no valid failure found",
    State.CONTESTED: "with a failure that may have changed the label",
    State.PENDING: "not finished",
    State.ERROR: "in error",
    State.CONFLICT: "with conflicting evidence",
}
STATUS = {
    "running": "So far, against",
    "paused": "So far, against",
    "cancelled": "In a campaign that was cancelled, against",
}


def sentence(facts: Document, protocol: Protocol) -> str:
    return setting(facts, protocol) + outcome(facts, protocol, lambda count, _: f"{count:,}")


def setting(facts: Document, protocol: Protocol) -> str:
    """Which system and which threat. Only this part holds text from users."""
    start = STATUS.get(facts["status"], "Against")
    return f"{start} {protocol.threat.describe()}, {protocol.system.describe()} "


def outcome(facts: Document, protocol: Protocol, write: Writer) -> str:
    """What is proved, what is broken and what is open."""
    states, cases = facts["states"], counted(facts["cases"], "case")

    def number(*wanted: State) -> str:
        count = sum(states[state] for state in wanted)
        return write(count, [state for state in wanted if states[state]]) if count else "none"

    narrowed = f" from being {event}" if (event := protocol.failure.describe()) else ""
    verdicts = [
        f"is proved safe{narrowed} on {number(State.CERTIFIED)} of {cases}",
        f"is broken on {number(State.BROKEN)}",
    ]
    if wrong := states[State.CERTIFIED] - facts["correct"][State.CERTIFIED]:
        verdicts[0] += f" (but is not right on {wrong:,} of those)"
    if states[State.CLEAN_FAILURE]:
        verdicts.append(f"fails on {number(State.CLEAN_FAILURE)} even untouched")
    kinds = [state for state in OPEN if states[state]]
    verb = "remain" if sum(states[state] for state in kinds) > 1 else "remains"
    reasons = [f"{number(state)} {OPEN[state]}" if len(kinds) > 1 else OPEN[state] for state in kinds]
    why = f" ({listed(reasons)})" if reasons else ""
    return f"{listed(verdicts)}, while {number(*OPEN)} {verb} open{why}."
