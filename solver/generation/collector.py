"""Stands between one case's searches and the system: counts every candidate, and stores a capped number."""

import json
import time
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field, replace

import numpy as np

from solver.access import Access
from solver.budget import Budget
from solver.cost import Meter
from solver.evidence import Attempt, Candidate, Case, Outcome, Verdict
from solver.generation.keeping import Best, Tried, doubt
from solver.protocol import SearchSpec
from solver.referee import Referee
from solver.states import Validity
from solver.streams import Purpose, stream_for
from solver.threats import Parameters

OUT_OF_TIME = "The time ran out before the end of the search."
AT_THE_CAP = "The case reached its cap on passes."


@dataclass(frozen=True)
class Seen:
    """What a search learns of one candidate. One that is infeasible, or past the cap, is never run."""

    feasible: bool = False
    failing: bool = False
    lead: float = -np.inf
    """The failure's margin, to be pushed up. Without access to scores, it is the share of answers that fail."""
    verdict: Verdict | None = None


@dataclass
class _Work:
    meter: Meter = field(default_factory=Meter)
    counts: Counter[str] = field(default_factory=Counter)
    seconds: float = 0.0
    stopped: str = ""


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
        self.mildest, self.sample = Best(search.keep), Best(0 if known else search.sample)
        self.draws = search.screening_draws if referee.system.is_random else 1
        self.work: dict[str, _Work] = {}
        self._lots, self._draws = self.stream("sample"), self.stream("draws")

    def stream(self, name: str) -> np.random.Generator:
        return stream_for(self.referee.sampling.seed, self.case.index, Purpose.SEARCH, name)

    def begin(self, method: str) -> None:
        self.method, self._since = method, time.monotonic()
        self.work[method] = _Work()

    def end(self) -> None:
        self.work[self.method].seconds = time.monotonic() - self._since

    @property
    def is_spent(self) -> bool:
        """A search asks this before each batch that it still wants to try, and stops if so."""
        work = self.work[self.method]
        if self.seen and self.budget.spent:
            work.stopped = OUT_OF_TIME
        return bool(work.stopped)

    def tried(self) -> list[tuple[Parameters, Seen]]:
        """Everything so far, by any method."""
        return list(self.seen.values())

    def offer(self, parameters: list[Parameters], inputs: np.ndarray) -> list[Seen]:
        """Try rendered inputs, as their encoding holds them. Parameters that were tried before count only once."""
        keys = list(map(_key, parameters))
        first_rows = {key: row for row, key in reversed(list(enumerate(keys))) if key not in self.seen}
        if rows := self._affordable(sorted(first_rows.values())):
            fresh = [parameters[row] for row in rows]
            for row, seen in zip(
                rows, self._try(fresh, self.referee.threat.encoding.round(inputs[rows])), strict=True
            ):
                self.seen[keys[row]] = parameters[row], seen
        return [self.seen[key][1] if key in self.seen else Seen() for key in keys]

    def attempts(self) -> list[Attempt]:
        """One for each method, with the referee's word on every candidate that is stored."""
        mildest, sample = self.mildest.kept, self.sample.kept
        inclusion = len(sample) / max(1, sum(work.counts["feasible"] for work in self.work.values()))
        stored = {
            tried: replace(
                self.referee.submit(self.case, tried.input, tried.parameters),
                selected=tried in mildest,
                inclusion=inclusion if tried in sample else None,
            )
            for tried in dict.fromkeys([*mildest, *sample])
        }
        return [
            self._attempt(method, {tried: each for tried, each in stored.items() if tried.method == method})
            for method in self.work
        ]

    def _affordable(self, rows: list[int]) -> list[int]:
        if self.search.max_passes is None:
            return rows
        used = sum(work.meter.cost.forward for work in self.work.values())
        system = self.referee.system
        price = self.draws * system.draws_per_answer * system.passes_per_draw(self.case.image)
        room = (self.search.max_passes - used) // price
        if room < len(rows):
            self.work[self.method].stopped = AT_THE_CAP
        return rows[:room]

    def _try(self, parameters: list[Parameters], inputs: np.ndarray) -> list[Seen]:
        referee, work, found = self.referee, self.work[self.method], [Seen()] * len(inputs)
        rows = np.flatnonzero(referee.threat.admits(self.case.image, inputs, parameters))
        work.counts.update(generated=len(inputs), feasible=len(rows))
        if not len(rows):
            return found
        allowed, inputs = [parameters[row] for row in rows], inputs[rows]
        shares, margins = referee.screen(self.case, inputs, self._draws, self.draws, work.meter)
        verdicts = referee.assessor.verdicts(self.case, referee.threat, allowed, inputs)
        leads = shares if referee.threat.access is Access.LABELS else margins
        for at, row in enumerate(rows):
            failing = bool(shares[at] >= referee.failure.probability)
            found[row] = Seen(True, failing, float(leads[at]), verdicts[at])
            self._keep(
                Tried(self.method, allowed[at], inputs[at], verdicts[at], failing), shares[at], leads[at]
            )
        return found

    def _keep(self, tried: Tried, share: float, lead: float) -> None:
        """The least few of a lot drawn for every candidate are a uniform sample of them all."""
        counts, lot = self.work[self.method].counts, (self._lots.random(),)
        counts["failing"] += tried.failing
        counts["dismissed"] += tried.is_dismissed
        counts["ruled"] += tried.verdict is not None
        counts["valid"] += tried.verdict is not None and tried.verdict.validity is Validity.VALID
        counts["valid_failing"] += tried.failing and tried.verdict is not None and not doubt(tried.verdict)
        rank = self._rank(tried, share, lead)
        takers = [
            (best, key) for best, key in ((self.sample, lot), (self.mildest, rank)) if key and best.wants(key)
        ]
        owned = (
            replace(tried, input=np.array(tried.input)) if takers else tried
        )  # or it would pin its whole batch
        for best, key in takers:
            best.add(key, owned)

    def _rank(self, tried: Tried, share: float, lead: float) -> tuple[float, ...]:
        """Empty unless it is worth storing. A random system's likeliest failures are, whether they failed or not."""
        is_random = self.referee.system.is_random
        if not (tried.failing or is_random) or (self.known and _key(tried.parameters) in self.known):
            return ()
        distance = self.referee.threat.distance(self.case.image, tried.input, tried.parameters)
        if is_random:
            return doubt(tried.verdict), -share, distance if share == 1 else -lead
        return doubt(tried.verdict), distance

    def _attempt(self, method: str, stored: dict[Tried, Candidate]) -> Attempt:
        work, counts = self.work[method], self.work[method].counts
        # The referee runs each stored candidate alone, and its word replaces the search's.
        failing = counts["failing"] + sum(each.is_witness - tried.failing for tried, each in stored.items())
        unsaved_dismissed = counts["dismissed"] - sum(tried.is_dismissed for tried in stored)
        is_random = self.referee.system.is_random
        ending = Outcome.TIMEOUT if work.stopped == OUT_OF_TIME else Outcome.INCONCLUSIVE
        return Attempt(
            method,
            Outcome.WITNESS if failing and not is_random else ending,
            work.seconds,
            list(stored.values()),
            generated=counts["generated"],
            feasible=counts["feasible"] - sum(not each.feasible for each in stored.values()),
            failing=0 if is_random else failing,
            suspects=counts["failing"] - counts["dismissed"] if is_random else 0,
            dismissed=0 if is_random else unsaved_dismissed,
            ruled=counts["ruled"],
            valid=counts["valid"],
            valid_failing=0 if is_random else counts["valid_failing"],
            cost=work.meter.cost,
            reason=work.stopped,
        )


def _key(parameters: Parameters) -> str:
    return json.dumps(parameters, sort_keys=True)
