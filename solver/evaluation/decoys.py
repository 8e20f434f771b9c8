"""Changes that do not fail, made to look like those that do, so that an item's look tells a reader nothing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from solver.budget import never
from solver.errors import InputError
from solver.evaluation.generating import capped, generate
from solver.evidence import Candidate, Case
from solver.protocol import Protocol
from solver.questions import Point
from solver.referee import Referee
from solver.streams import Purpose, stream_for
from solver.threats import Parameters, Threat
from solver.threats.blur import Blur
from solver.threats.provable import Provable
from solver.threats.semantic import Semantic

TRIES = 8
"""Of witnesses' changes, and again of other candidates'."""
SEARCH_PASSES = 200


@dataclass(frozen=True)
class Pattern:
    """A feasible candidate of some case, for a decoy to take after."""

    original: np.ndarray
    candidate: Candidate


def decoy_for(protocol: Protocol, referee: Referee, spare: Case, patterns: Sequence[Pattern]) -> bytes | None:
    """The artifact of a feasible change to `spare` that the system withstands. None if none was found."""
    stream = stream_for(protocol.seed, spare.index, Purpose.READING, "decoy")
    tried: Iterator[Candidate]
    if isinstance(referee.threat, Semantic | Provable):
        changes = (_taking_after(each, referee.threat, spare, stream) for each in _to_try(patterns, stream))
        tried = (referee.submit(spare, *change) for change in changes)
    else:
        tried = _searched(protocol, referee, spare)
    try:
        return next((each.content for each in tried if _will_do(referee, spare, each)), None)
    except InputError:  # the system has no answer for it, which says nothing of the campaign's cases
        return None


def _to_try(patterns: Sequence[Pattern], stream: np.random.Generator) -> Iterator[Pattern]:
    for failing in (True, False):
        alike = [each for each in patterns if each.candidate.failing == failing]
        yield from (alike[position] for position in stream.permutation(len(alike))[:TRIES])


def _taking_after(
    pattern: Pattern, threat: Threat, spare: Case, stream: np.random.Generator
) -> tuple[np.ndarray, Parameters]:
    parameters = pattern.candidate.parameters
    if isinstance(threat, Semantic):
        return threat.render(spare.original, parameters), parameters
    if isinstance(threat, Blur):
        return threat.render(spare.original, np.array(parameters[0]["kernel"])), parameters
    assert isinstance(threat, Provable)
    change = threat.encoding.from_bytes(pattern.candidate.content) - pattern.original
    # In place, the change would show the outline of its own case.
    shuffled = stream.permutation(change.ravel()).reshape(change.shape)
    return threat.realise(spare.original, Point(np.clip(spare.original + shuffled, 0, 1), None))


def _searched(protocol: Protocol, referee: Referee, spare: Case) -> Iterator[Candidate]:
    """One text's edits do not fit another, so these are the random sample of a short search of its own."""
    passes = min(protocol.search.max_passes or SEARCH_PASSES, SEARCH_PASSES)
    sampling = protocol.model_copy(update={"search": protocol.search.model_copy(update={"sample": TRIES})})
    for attempt in generate(capped(sampling, passes), referee, spare, never):
        yield from attempt.candidates


def _will_do(referee: Referee, spare: Case, candidate: Candidate) -> bool:
    encoding, rate = referee.threat.encoding, candidate.selection
    fails = rate.failures >= referee.failure.probability * rate.draws if rate else candidate.failing
    return candidate.feasible and not fails and candidate.content != encoding.to_bytes(spare.original)
