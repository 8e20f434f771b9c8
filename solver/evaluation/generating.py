"""The path of a case under a threat of transforms or edits."""

from collections.abc import Callable, Collection
from importlib import import_module
from typing import Any

from solver.budget import Budget
from solver.cost import Cost
from solver.errors import InputError
from solver.evidence import Attempt, Case, Outcome
from solver.generation.collector import Collector
from solver.protocol import LONGEST_TIME_LIMIT, Protocol
from solver.referee import Referee
from solver.threats import Parameters


def generate(
    protocol: Protocol,
    referee: Referee,
    case: Case,
    cancelled: Callable[[], bool],
    known: Collection[Parameters] = (),
) -> list[Attempt]:
    """The methods share the case's time and its cap on stored candidates, and run in the threat's order."""
    collector = Collector(
        referee, case, protocol.search, Budget(protocol.search.time_limit, cancelled), known
    )
    for method in referee.threat.methods:
        if method in protocol.methods and method != "verify":
            _run(collector, method)
    return collector.attempts()


def _run(collector: Collector, method: str) -> None:
    """An input that the system cannot score ends this case's search, and no other case's."""
    collector.begin(method)
    try:
        import_module(f"solver.generation.{method}").search(
            collector, collector.referee.threat, collector.search
        )
    except InputError as error:
        collector.fail(error.message)
    collector.end()


def capped(protocol: Protocol, passes: int) -> Protocol:
    """The same search, ended by its count of passes rather than by the clock."""
    search = protocol.search.model_copy(update={"max_passes": passes, "time_limit": LONGEST_TIME_LIMIT})
    return protocol.model_copy(update={"search": search})


def uncounted(attempt: Attempt) -> Attempt:
    """A search that was run again, to store more of what it found. Its candidates have been counted once."""
    decided = [each for each in attempt.candidates if each.measurement or not each.selection]
    refused = sum(not each.is_witness for each in decided)
    outcome = Outcome.WITNESS if len(decided) > refused else Outcome.INCONCLUSIVE
    spent: dict[str, Any] = {"cost": attempt.cost, "reason": attempt.reason}
    passed_over = (each.cost for each in attempt.candidates if each.selection and not each.measurement)
    spent["unsaved_validation"] = sum(passed_over, Cost())
    return Attempt(attempt.method, outcome, attempt.seconds, decided, dismissed=refused, **spent)
