from collections.abc import Callable
from dataclasses import replace

from solver.attacks.grid import search_grid
from solver.budget import Budget, never
from solver.errors import InputError
from solver.evaluation.cascade import Cascade
from solver.evidence import Attempt, Candidate, Case, Clean, Findings, Outcome, attempt_with
from solver.protocol import Protocol, SearchSpec
from solver.questions import Point
from solver.referee import Referee
from solver.system import System
from solver.threats.provable import Provable
from solver.threats.semantic import Semantic

CLEAN_RUN = "clean run"
IMPORTED = "imported batch"


class Evaluation:
    """One protocol, ready to run. Building it raises InputError if none of its methods can work on this system."""

    def __init__(self, protocol: Protocol, system: System, shape: tuple[int, ...]) -> None:
        self.protocol = protocol
        self.referee = Referee(system, protocol.threat, protocol.failure)
        threat = protocol.threat
        self.cascade = (
            Cascade(protocol, threat, self.referee, shape) if isinstance(threat, Provable) else None
        )

    @property
    def notices(self) -> list[str]:
        """Why a method that the protocol asks for will not run."""
        return self.cascade.notices if self.cascade else []

    def screen(self, cases: list[Case], cancelled: Callable[[], bool] = never) -> list[Findings]:
        """Score the originals, and run the searches that are cheap in a batch on those that do not yet fail."""
        findings = {case.index: self._score(case) for case in cases}
        standing = [case for case in cases if _stands(findings[case.index].clean)]
        for searched in self._search(standing, cancelled) if standing else []:
            findings[searched.index] = replace(searched, clean=findings[searched.index].clean)
        return list(findings.values())

    @property
    def can_prove(self) -> bool:
        return bool(self.cascade and self.cascade.prover)

    def settle(
        self, case: Case, search: SearchSpec, known: list[Candidate], cancelled: Callable[[], bool] = never
    ) -> Findings:
        """Run the complete method, starting from the witnesses already `known`."""
        assert self.cascade and self.cascade.prover, "only cases that can be proved are left unsettled"
        return Findings(case.index, [self.cascade.prover.solve(case, search, known, cancelled)])

    def recheck(self, case: Case, point: Point) -> Attempt:
        """Put a point that was found elsewhere before the referee."""
        threat = self.protocol.threat
        assert isinstance(threat, Provable), "only solvers' points are imported"
        candidate = self.referee.submit(case, *threat.realise(case.image, point))
        return attempt_with(IMPORTED, [candidate], Outcome.INCONCLUSIVE, forward=1)

    def _score(self, case: Case) -> Findings:
        try:
            return Findings(case.index, [], self.referee.clean(case))
        except InputError as error:
            return Findings(case.index, [Attempt(CLEAN_RUN, Outcome.ERROR, reason=error.message)])

    def _search(self, cases: list[Case], cancelled: Callable[[], bool]) -> list[Findings]:
        if self.cascade:
            return self.cascade.screen(cases, cancelled)
        threat, search = self.protocol.threat, self.protocol.search
        assert isinstance(threat, Semantic)
        return [
            Findings(
                case.index,
                [search_grid(self.referee, threat, case, search.keep, Budget(search.time_limit, cancelled))],
            )
            for case in cases
        ]


def _stands(clean: Clean | None) -> bool:
    return clean is not None and not clean.fails
