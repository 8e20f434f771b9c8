"""Stands between one case's searches and the system: counts every candidate, and stores a capped number."""

import json
import math
import time
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from solver.access import Access
from solver.budget import Budget
from solver.cost import Meter
from solver.evidence import Attempt, Candidate, Case, Outcome, Verdict
from solver.generation.counting import DETAIL, Counts, counts_for
from solver.generation.keeping import Best, Key, Tried, doubt, is_valid, priority
from solver.protocol import SearchSpec
from solver.referee import Referee
from solver.states import Validity
from solver.streams import Purpose, stream_for
from solver.threats import Parameters

OUT_OF_TIME = "The time ran out before the end of the search."
AT_THE_CAP = "The case reached its cap on passes."


@dataclass(frozen=True, slots=True)
class Seen:
    """What a search learns of one candidate. One that is infeasible, or past the cap, is never run."""

    feasible: bool = False
    failing: bool = False
    lead: float = -np.inf
    """The failure's margin, to be pushed up. Without access to scores, it is the share of answers that fail."""
    verdict: Verdict | None = None
    share: float = 0.0
    """Of the system's answers, those that failed."""


@dataclass
class _Work:
    meter: Meter = field(default_factory=Meter)
    counts: Counter[str] = field(default_factory=Counter)
    seconds: float = 0.0
    stopped: str = ""
    has_erred: bool = False
    by_strength: Counts | None = None

    @property
    def ending(self) -> Outcome:
        if self.has_erred:
            return Outcome.ERROR
        return Outcome.TIMEOUT if self.stopped == OUT_OF_TIME else Outcome.INCONCLUSIVE


class Collector:
    def __init__(
        self,
        referee: Referee,
        case: Case,
        search: SearchSpec,
        budget: Budget,
        known: Collection[Parameters] = (),
    ) -> None:
        """The failures in `known` are stored already, so others take their place."""
        self.referee, self.case, self.search, self.budget = referee, case, search, budget
        self.known = set(map(_key, known))
        self.seen: dict[str, tuple[Parameters, Seen]] = {}
        self._is_random = referee.system.is_random
        # A few draws flatter mild candidates by luck, so a random system keeps some places for the largest margins.
        self.surest = Best(math.ceil(search.keep / 4) if self._is_random else 0)
        self.mildest, self.sample = Best(search.keep - self.surest.size), Best(0 if known else search.sample)
        self.draws = search.screening_draws if self._is_random else 1
        self.work: dict[str, _Work] = {}
        self._lots, self._draws = self.stream("sample"), self.stream("draws")

    def stream(self, name: str) -> np.random.Generator:
        return stream_for(self.referee.sampling.seed, self.case.index, Purpose.SEARCH, name)

    def begin(self, method: str) -> None:
        self.method, self._since = method, time.monotonic()
        has_rule = self.referee.assessor.judge is not None
        self.work[method] = _Work(by_strength=counts_for(self.referee.threat, method, has_rule))

    def end(self) -> None:
        self.work[self.method].seconds = time.monotonic() - self._since

    def fail(self, reason: str) -> None:
        """What the method found before its error is still stored."""
        self.work[self.method].stopped, self.work[self.method].has_erred = reason, True

    @property
    def is_spent(self) -> bool:
        """A search asks this before each batch that it still wants to try, and stops if so."""
        work = self.work[self.method]
        if self.seen and not work.stopped and self.budget.spent:
            work.stopped = OUT_OF_TIME
        return bool(work.stopped)

    def tried(self) -> list[tuple[Parameters, Seen]]:
        """Everything so far, by any method."""
        return list(self.seen.values())

    def offer(self, parameters: list[Parameters], inputs: np.ndarray) -> list[Seen]:
        """Try rendered inputs, as their encoding holds them. Parameters that were tried before count only once."""
        keys = list(map(_key, parameters))
        first_rows = {key: row for row, key in reversed(list(enumerate(keys))) if key not in self.seen}
        if rows := sorted(first_rows.values()):
            found = self._try(
                [parameters[row] for row in rows], self.referee.threat.encoding.round(inputs[rows])
            )
            self.seen.update(
                (keys[row], (parameters[row], seen)) for row, seen in zip(rows, found, strict=False)
            )
        return [self.seen[key][1] if key in self.seen else Seen() for key in keys]

    def probe(self, changed: np.ndarray) -> Seen:
        """Run one input from outside the threat, to guide a search. It costs passes, but is never a candidate."""
        if not len(self._affordable(np.ones(1, dtype=bool))):
            return Seen()
        referee, meter = self.referee, self.work[self.method].meter
        (share,), (margin,) = referee.screen(self.case, changed[None], self._draws, self.draws, meter)
        return Seen(lead=float(share if referee.threat.access is Access.LABELS else margin))

    def is_known(self, parameters: Parameters) -> bool:
        return _key(parameters) in self.known

    def attempts(self) -> list[Attempt]:
        """One for each method, with the referee's word on every candidate that is stored."""
        selected, sample = (
            dict.fromkeys([*self.mildest.kept, *self.surest.kept]),
            dict.fromkeys(self.sample.kept),
        )
        inclusion = len(sample) / max(1, sum(work.counts["feasible"] for work in self.work.values()))
        stored = {
            tried: replace(
                self.referee.submit(self.case, tried.input, tried.parameters),
                selected=tried in selected,
                inclusion=inclusion if tried in sample else None,
            )
            for tried in selected | sample
        }
        return [
            self._attempt(method, {tried: each for tried, each in stored.items() if tried.method == method})
            for method in self.work
        ]

    def _affordable(self, feasible: np.ndarray) -> np.ndarray:
        """Cut short before the first candidate that would exceed the cap. Infeasible ones cost nothing."""
        if self.search.max_passes is None:
            return feasible
        used = sum(work.meter.cost.forward for work in self.work.values())
        system = self.referee.system
        price = self.draws * system.draws_per_answer * system.passes_per_draw(self.case.original)
        affordable = feasible[np.cumsum(feasible) * price <= self.search.max_passes - used]
        if len(affordable) < len(feasible):
            self.work[self.method].stopped = AT_THE_CAP
        return affordable

    def _try(self, parameters: list[Parameters], inputs: np.ndarray) -> list[Seen]:
        """What became of each, up to the cap."""
        feasible = self._affordable(self.referee.threat.admits(self.case.original, inputs, parameters))
        rows, found = np.flatnonzero(feasible).tolist(), [Seen()] * len(feasible)
        for row, seen in zip(rows, self._run([parameters[row] for row in rows], inputs[rows]), strict=True):
            found[row] = seen
            self._keep(parameters[row], inputs[row], seen)
        work = self.work[self.method]
        work.counts.update(generated=len(found), feasible=len(rows))
        if work.by_strength:
            amounts = [_amounts(1, found[row].failing, found[row].verdict) for row in rows]
            work.by_strength.add([parameters[row] for row in rows], amounts)
        return found

    def _run(self, parameters: list[Parameters], inputs: np.ndarray) -> list[Seen]:
        if not parameters:
            return []
        referee, meter = self.referee, self.work[self.method].meter
        shares, margins = referee.screen(self.case, inputs, self._draws, self.draws, meter)
        verdicts = referee.assessor.verdicts(self.case, referee.threat, parameters, inputs)
        leads = shares if referee.threat.access is Access.LABELS else margins
        return [
            Seen(True, share >= referee.failure.probability, lead, verdict, share)
            for share, lead, verdict in zip(shares.tolist(), leads.tolist(), verdicts, strict=True)
        ]

    def _keep(self, parameters: Parameters, changed: np.ndarray, seen: Seen) -> None:
        """The least few of a lot drawn for every candidate are a uniform sample of them all."""
        self._count(seen)
        bids = [(self.sample, (self._lots.random(),)), *self._ranks(parameters, changed, seen)]
        if takers := [(best, key) for best, key in bids if best.wants(key)]:
            # A view of the input would pin its whole batch in memory.
            tried = Tried(self.method, parameters, np.array(changed), seen.verdict, seen.failing)
            for best, key in takers:
                best.add(key, tried)

    def _count(self, seen: Seen) -> None:
        counts = self.work[self.method].counts
        counts["failing"] += seen.failing
        if seen.verdict:
            counts["ruled"] += 1
            counts["valid"] += is_valid(seen.verdict)
            counts["valid_failing"] += seen.failing and is_valid(seen.verdict)
            counts["dismissed"] += seen.failing and seen.verdict.validity is Validity.INVALID

    def _ranks(self, parameters: Parameters, changed: np.ndarray, seen: Seen) -> list[tuple[Best, Key]]:
        """Empty unless it is worth storing. A random system's likeliest failures are, whether they failed or not."""
        if not (seen.failing or self._is_random) or self._is_accounted_for(parameters, seen):
            return []
        distance, doubted = (
            self.referee.threat.distance(self.case.original, changed, parameters),
            doubt(seen.verdict),
        )
        if not self._is_random:
            return [(self.mildest, (doubted, distance))]
        first = priority(seen.verdict, seen.failing)
        surest = *first, -seen.share, -seen.lead
        return [(self.surest, surest), (self.mildest, (*first, -1, distance) if seen.share == 1 else surest)]

    def _is_accounted_for(self, parameters: Parameters, seen: Seen) -> bool:
        """The first search counted what the rule dismissed. Storing that now would clear the case twice over."""
        is_dismissed = seen.verdict is not None and seen.verdict.validity is Validity.INVALID
        return bool(self.known) and (is_dismissed or _key(parameters) in self.known)

    def _attempt(self, method: str, stored: dict[Tried, Candidate]) -> Attempt:
        work, counts = self.work[method], self.work[method].counts
        attempt = Attempt(
            method,
            work.ending,
            work.seconds,
            list(stored.values()),
            generated=counts["generated"],
            feasible=counts["feasible"] - sum(not each.feasible for each in stored.values()),
            ruled=counts["ruled"],
            valid=counts["valid"],
            cost=work.meter.cost,
            details=self._by_strength(work, stored),
            reason=work.stopped,
        )
        if self._is_random:
            return replace(attempt, suspects=counts["failing"] - counts["dismissed"])
        return _with_failures(attempt, work, stored)

    def _by_strength(self, work: _Work, stored: dict[Tried, Candidate]) -> dict[str, Any]:
        """With the same corrections as the totals. On a random system the referee has decided nothing yet."""
        if not work.by_strength:
            return {}
        amounts = [
            _amounts(
                each.feasible - 1, 0 if self._is_random else each.is_witness - tried.failing, tried.verdict
            )
            for tried, each in stored.items()
        ]
        return {DETAIL: work.by_strength.plus([tried.parameters for tried in stored], amounts).record()}


def _with_failures(attempt: Attempt, work: _Work, stored: dict[Tried, Candidate]) -> Attempt:
    """The referee runs each stored candidate alone, and its word replaces the search's."""
    corrections = {tried: each.is_witness - tried.failing for tried, each in stored.items()}
    failing = work.counts["failing"] + sum(corrections.values())
    valid_corrections = sum(by for tried, by in corrections.items() if is_valid(tried.verdict))
    return replace(
        attempt,
        outcome=Outcome.WITNESS if failing else attempt.outcome,
        failing=failing,
        dismissed=work.counts["dismissed"] - sum(tried.is_dismissed for tried in stored),
        valid_failing=work.counts["valid_failing"] + valid_corrections,
    )


def _amounts(tried: int, failed: int, verdict: Verdict | None) -> tuple[int, int, int]:
    return tried, failed, failed and is_valid(verdict)


_key = json.JSONEncoder(sort_keys=True).encode
