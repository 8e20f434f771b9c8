"""Edit the words that matter most, keeping the best edit of each, then undo the edits that are not needed.

The order of the words is found by deleting each in turn, as in TextFooler (Jin et al. 2020).
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count, islice, zip_longest

import numpy as np

from solver.access import Access
from solver.encoding import as_text, as_texts, text_of
from solver.generation.collector import Collector, Seen
from solver.generation.keeping import doubt
from solver.protocol import SearchSpec
from solver.threats import Parameters
from solver.threats.text import Step, Text
from solver.threats.words import respelt, words_of

TRIES_PER_VISIT = 3
PROBING_SHARE = 1 / 3
"""Of the query budget. In a text with more words than that, neighbours are deleted together."""
WANTED_FAILURES = 3
QUERIES_FOR_MORE = 10
"""Once there is a failure to show, others are worth only this many further queries."""
IDLE_SWEEPS = 20


def search(collector: Collector, threat: Text, spec: SearchSpec) -> None:
    asker = _Asker(collector, threat)
    if asker.editable:
        _Greedy(asker, collector.stream("greedy"), _by_importance(asker)).run(spec.keep)


class _Asker:
    """Puts each text to the system once, within the query budget."""

    def __init__(self, collector: Collector, threat: Text) -> None:
        self.collector, self.threat = collector, threat
        self.text = text_of(collector.case.original)
        self.words = words_of(self.text)
        self.editable = [at for at in range(len(self.words)) if self._is_editable(at)]
        self.answers: dict[str, Seen] = {}
        self.probed: dict[str, Seen] = {}

    @property
    def queries(self) -> int:
        return len(self.answers) + len(self.probed)

    @property
    def is_spent(self) -> bool:
        return self.queries >= self.threat.queries or self.collector.is_spent

    @property
    def has_unknown_failure(self) -> bool:
        tried = self.collector.tried()
        return any(_is_failure(seen) and not self.collector.is_known(steps) for steps, seen in tried)

    def without(self, positions: list[int]) -> Seen:
        """A deletion is no member of the threat, so it is never a candidate."""
        text = respelt(self.text, dict.fromkeys(positions, ""))
        if text not in self.probed and not self.is_spent:
            self.probed[text] = self.collector.probe(as_text(text))
        return self.probed.get(text, Seen())

    def after(self, steps: Parameters) -> Seen:
        text = text_of(self.threat.render(self.collector.case.original, steps))
        if text == self.text:
            return self.without([])
        if text not in self.answers and not self.is_spent:
            (self.answers[text],) = self.collector.offer([steps], as_texts([text]))
        return self.answers.get(text, Seen())

    def _is_editable(self, at: int) -> bool:
        return at not in self.threat.protected(self.text) and any(
            edit.is_slow or self.threat.steps(edit, self.text, at, self.words[at].spelling)
            for edit in self.threat.edits
        )


def _by_importance(asker: _Asker) -> list[int]:
    """The editable positions, by how near to failing their deletion brings the system. Long words win ties."""
    groups = max(1, min(len(asker.editable), int(asker.threat.queries * PROBING_SHARE)))
    leads: dict[int, float] = {}
    for group in np.array_split(asker.editable, groups):
        leads |= dict.fromkeys(group.tolist(), asker.without(group.tolist()).lead if groups > 1 else 0)
    return sorted(leads, key=lambda at: (-leads[at], -len(asker.words[at].spelling)))


@dataclass
class _Greedy:
    asker: _Asker
    stream: np.random.Generator
    order: list[int]
    steps: Parameters = field(default_factory=list)
    """The best edits so far, which do not yet make the system fail."""
    visits: dict[tuple[int, str], Iterator[Step]] = field(default_factory=dict)

    def run(self, most: int) -> None:
        """A regeneration retraces the first search, and goes further only if all of its failures are stored."""
        outcomes = self._sweeps()
        while self._gather(outcomes, most) and not self.asker.has_unknown_failure:
            pass

    def _gather(self, outcomes: Iterator[Parameters | None], most: int) -> bool:
        """Go on to a failure, and a little beyond it for others in other words. False if the search has ended."""
        found, stop = [], math.inf
        for failure in outcomes:
            if failure:
                found.append(frozenset(_positions(failure)))
                stop = min(stop, self.asker.queries + QUERIES_FOR_MORE)
            if len(set(found)) >= WANTED_FAILURES or len(found) >= most or self.asker.queries >= stop:
                return True
        return False

    def _sweeps(self) -> Iterator[Parameters | None]:
        """Visit the words again and again, with other edits each time, until nothing new is left to try."""
        idle = 0
        for sweep in count():
            queries = self.asker.queries
            for position in self._order(sweep):
                if self.asker.is_spent:
                    return
                failure = self._visit(position)
                yield failure and self._pruned(failure)
            idle = idle + 1 if self.asker.queries == queries else 0
            if idle == IDLE_SWEEPS:
                return

    @property
    def _is_blind(self) -> bool:
        return self.asker.threat.access is Access.LABELS

    def _order(self, sweep: int) -> list[int]:
        """Answers alone show no progress, so later sweeps try other sets of words by chance."""
        return self.stream.permutation(self.order).tolist() if sweep and self._is_blind else self.order

    def _visit(self, position: int) -> Parameters | None:
        """Try a few edits of one word. Return one that fails, or else keep the best if it is a gain."""
        base = self._with_room_for(position)
        leads: list[tuple[float, Parameters]] = []
        for step in self._next_steps(position, base):
            seen = self.asker.after(steps := [*base, step])
            if _is_failure(seen):
                return steps
            if seen.feasible and not doubt(seen.verdict):
                leads.append((seen.lead, steps))
        lead, best = max(leads, key=lambda pair: pair[0], default=(-math.inf, self.steps))
        if self._is_blind or lead > self.asker.after(self.steps).lead:
            self.steps = best
        return None

    def _with_room_for(self, position: int) -> Parameters:
        """The edits so far, less whatever must go before this word can have another."""
        own = [step for step in self.steps if step["word"] == position]
        if len(own) == self.asker.threat.edits_per_word:
            return _undone(self.steps, position)
        changed = _positions(self.steps)
        if own or len(changed) < self.asker.threat.most_words(self.asker.text):
            return self.steps
        choices = [[step for step in self.steps if step["word"] != other] for other in changed]
        return choices[0] if self._is_blind else max(choices, key=lambda steps: self.asker.after(steps).lead)

    def _next_steps(self, position: int, base: Parameters) -> Iterator[Step]:
        own = [step["after"] for step in base if step["word"] == position]
        key = position, own[-1] if own else self.asker.words[position].spelling
        if key not in self.visits:
            self.visits[key] = self._endless(*key)
        return islice(self.visits[key], 1 if self._is_blind else TRIES_PER_VISIT)

    def _endless(self, position: int, spelling: str) -> Iterator[Step]:
        """A word's edits, round and round. The kinds take turns, so that a large one does not crowd out the rest."""
        threat = self.asker.threat
        kinds = [threat.steps(edit, self.asker.text, position, spelling) for edit in threat.edits]
        shuffled = [[steps[at] for at in self.stream.permutation(len(steps))] for steps in kinds]
        mixed = [step for turn in zip_longest(*shuffled) for step in turn if step]
        while mixed:
            yield from mixed

    def _pruned(self, steps: Parameters) -> Parameters:
        """Undo edits until each one left is needed for the failure."""
        for position in _positions(steps):
            fewer = _undone(steps, position)
            if fewer and _is_failure(self.asker.after(fewer)):
                return self._pruned(fewer)
        return steps


def _is_failure(seen: Seen) -> bool:
    """One that a rule doubts is no reason to stop."""
    return seen.failing and not doubt(seen.verdict)


def _positions(steps: Parameters) -> list[int]:
    return list(dict.fromkeys(step["word"] for step in steps))


def _undone(steps: Parameters, position: int) -> Parameters:
    """Without the last edit of one word."""
    last = max(at for at, step in enumerate(steps) if step["word"] == position)
    return steps[:last] + steps[last + 1 :]
