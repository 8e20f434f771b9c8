"""Runs attacks in order, and hands what they find to the referee."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from solver.attacks import Attack
from solver.attacks.descent import GradientAttack
from solver.attacks.efforts import Result
from solver.attacks.gateway import Gateway
from solver.attacks.ledger import Ledger, Limits, Stop
from solver.attacks.pgd import Pgd
from solver.attacks.planning import followed_stages
from solver.attacks.pursuit import Pursuit
from solver.attacks.running import pursue, pursuit_of
from solver.budget import Cancellation
from solver.cost import Cost
from solver.errors import InputError
from solver.evidence import Attempt, Candidate, Case, Outcome, attempt_with, finite
from solver.protocol import SearchSpec
from solver.referee import Referee
from solver.system.surrogates import surrogate_name
from solver.threats.ball import Ball

QUICK = Pgd(steps=20, rivals=9, random_start=False)
"""Few cases fall to a longer attack, and the complete method finds those sooner than it would."""
LONGEST_NAME = 44
UNTOUCHED = "untouched original"
NON_FINITE = "A gradient or an output was NaN or infinite, so a failed attack says nothing about this case."
REASONS = {
    Stop.CAP: "The case reached its cap on passes.",
    Stop.TIME: "The case's time ran out.",
    Stop.CANCELLED: "The run was cancelled.",
}


class Attacker:
    """One run of attacks on some cases. Each case has one ledger for all of them."""

    def __init__(
        self,
        threat: Ball,
        referee: Referee,
        cases: list[Case],
        search: SearchSpec,
        cancelled: Callable[[], bool],
    ) -> None:
        self.threat = threat
        self.referee = referee
        limits = Limits(search.max_passes, search.time_limit, Cancellation(cancelled))
        self.gateway = Gateway(
            referee.system, threat, referee.failure, seed=referee.sampling.seed, limits=limits
        )
        self.ledgers = {case.index: Ledger() for case in cases}
        self.attempts: dict[int, list[Attempt]] = {case.index: [] for case in cases}

    def probe(self, open_rivals: list[tuple[Case, list[int]]]) -> None:
        """One short run at each rival that bounds left open, which they have ranked already."""
        pursuits = [Pursuit(case, rivals, self.ledgers[case.index]) for case, rivals in open_rivals]
        self._run(QUICK, QUICK.kind, pursuits, survey=False, baseline=False)

    def run(self, attacks: Sequence[Attack], cases: list[Case], baseline: bool = False) -> None:
        """It starts from nothing, so the baseline learns nothing from the attacks before it."""
        pursuits = [
            replace(pursuit_of(case, self.gateway), ledger=self.ledgers[case.index]) for case in cases
        ]
        survey = any(attack.needs_survey for attack in attacks)
        for attack, name in zip(attacks, method_names(attacks, baseline), strict=True):
            suited = [pursuit for pursuit in pursuits if self._suits(attack, pursuit)]
            finished = self._run(attack, name, suited, survey, baseline)
            pursuits = [pursuit for pursuit in pursuits if pursuit not in finished]
        for case in cases if self.referee.system.is_random else ():
            self.attempts[case.index] = self.attempts[case.index] or [self._untouched(case)]

    def broke(self, case: Case) -> bool:
        """On a random system, by the selection draws. Only the measurement can confirm that."""
        candidates = (each for attempt in self.attempts[case.index] for each in attempt.candidates)
        return any(each.is_witness or _rate(each) >= self.referee.failure.probability for each in candidates)

    def _suits(self, attack: Attack, pursuit: Pursuit) -> bool:
        """A case whose label is the only target can fail only by being rejected."""
        if pursuit.rivals:
            return pursuit.is_near(attack.near)
        rejection_fails = (
            self.referee.system.guard is not None and self.referee.failure.rejection == "failure"
        )
        return rejection_fails and not attack.ignores_guard

    def _untouched(self, case: Case) -> Attempt:
        """Expected accuracy needs a candidate for every case, even one with nothing to aim at."""
        candidate = self.referee.submit(case, self.threat.project(case.original, case.original))
        details: dict[str, Any] = {"surrogates": [], "lead": None}
        return attempt_with(UNTOUCHED, [candidate], Outcome.INCONCLUSIVE, details=details)

    def _run(
        self, attack: Attack, name: str, pursuits: list[Pursuit], survey: bool, baseline: bool
    ) -> set[Pursuit]:
        """Returns those on which nothing is left to do."""
        finished, settings = set(), self._settings(attack)
        for pursuit, result in zip(
            pursuits, pursue(attack, self.gateway, pursuits, name, survey), strict=True
        ):
            attempt = self._judged(pursuit.case, name, result)
            details = settings | _figures(result)
            self.attempts[pursuit.case.index].append(replace(attempt, baseline=baseline, details=details))
            if result.stop or any(each.is_witness or _rate(each) == 1 for each in attempt.candidates):
                finished.add(pursuit)
        return finished

    def _judged(self, case: Case, name: str, result: Result) -> Attempt:
        spent: dict[str, Any] = {"seconds": result.seconds, "cost": result.cost}
        try:
            offered = [
                self.referee.submit(case, self.threat.project(case.original, each))
                for each in self._offers(result)
            ]
        except InputError as error:
            return Attempt(name, Outcome.ERROR, reason=error.message, **spent)
        offered.sort(key=lambda each: (_rate(each), each.margin or 0.0), reverse=True)
        outcome, reason = _ending(result)
        attempt = attempt_with(name, offered, outcome, **spent)
        return replace(
            attempt,
            candidates=offered[:1],
            unsaved_validation=sum((each.cost for each in offered[1:]), Cost()),
            reason="" if attempt.failing else reason,
        )

    def _offers(self, result: Result) -> list[np.ndarray]:
        if self.referee.system.is_random:
            return list({point.tobytes(): point for point in (result.point, *result.alternatives)}.values())
        return [result.point] if result.failed or result.fooled else []

    def _settings(self, attack: Attack) -> dict[str, Any]:
        surrogates = []
        if isinstance(attack, GradientAttack):
            stages = followed_stages(self.referee.system, attack.detector)
            chosen = ((stage, surrogate_name(stage, attack.surrogate)) for stage in stages)
            surrogates = [{"stage": stage.kind, "surrogate": name} for stage, name in chosen if name]
        return {"attack": attack.model_dump(mode="json", exclude_none=True), "surrogates": surrogates}


def method_names(attacks: Sequence[Attack], baseline: bool) -> Iterator[str]:
    """Short, and different for each attack of a run."""
    seen = Counter[str]()
    for attack in attacks:
        name = ("baseline " if baseline else "") + attack.name()[:LONGEST_NAME]
        seen[name] += 1
        yield name if seen[name] == 1 else f"{name} ({seen[name]})"


def _rate(candidate: Candidate) -> float:
    selection = candidate.selection
    return selection.failures / selection.draws if selection and candidate.feasible else 0.0


def _ending(result: Result) -> tuple[Outcome, str]:
    if result.saw_non_finite:
        return Outcome.ERROR, NON_FINITE
    if result.stop:
        return Outcome.INCONCLUSIVE if result.stop is Stop.CAP else Outcome.TIMEOUT, REASONS[result.stop]
    return (
        Outcome.INCONCLUSIVE,
        "The search's copy of the model failed, but the real system did not." * result.fooled,
    )


def _figures(result: Result) -> dict[str, Any]:
    gradients = {"gradients": asdict(result.health)} if result.health.taken else {}
    return {
        "lead": finite(result.lead),
        "first_success": result.first_success,
        "stop": result.stop and result.stop.value,
        **gradients,
    }
