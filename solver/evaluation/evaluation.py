from collections.abc import Callable, Mapping
from dataclasses import replace
from types import MappingProxyType

from solver.attacks.planning import AttackPlan, plan_attacks
from solver.budget import never
from solver.errors import InputError
from solver.evaluation.cascade import Cascade
from solver.evaluation.choosing import measure_best
from solver.evaluation.generating import capped, generate, uncounted
from solver.evaluation.lighting import LightingProver
from solver.evaluation.particulars import Particulars
from solver.evaluation.proving import NO_CERTIFICATES, Prover
from solver.evidence import IMPORTED, Attempt, Candidate, Case, Clean, Findings, Outcome, attempt_with
from solver.measuring import Sampling
from solver.protocol import Protocol, SearchSpec
from solver.questions import Point
from solver.records import files_within
from solver.referee import Referee
from solver.system import System
from solver.threats import Parameters
from solver.threats.provable import Provable
from solver.threats.semantic import Semantic
from solver.validity.assessor import open_assessor
from solver.validity.independence import require_independent
from solver.validity.spec import Oracle

CLEAN_RUN = "clean run"
IMPORTED_BATCH = "imported batch"


class Evaluation:
    """One protocol, ready to run. Building it raises InputError if none of its methods can work on this system."""

    def __init__(
        self,
        protocol: Protocol,
        system: System,
        shape: tuple[int, ...],
        particulars: Particulars | None = None,
        files: Mapping[str, bytes] = MappingProxyType({}),
    ) -> None:
        """`files` holds the protocol's attached files, by their places."""
        self.protocol = protocol
        self.particulars = particulars or Particulars(plan=plan_attacks(protocol, system))
        sampling = Sampling(protocol.seed, self.particulars.cases, protocol.search.selection_draws)
        threat = protocol.threat.opened(files_within(files, "threat"))
        require_independent(protocol.validity, system.model, shape, files)
        assessor = open_assessor(protocol.rule, protocol.validity.proxy, files)
        has_readers = protocol.oracle is Oracle.HUMAN
        self.referee = Referee(system, threat, protocol.failure, sampling, assessor, has_readers)
        self.cascade = (
            Cascade(protocol, threat, self.referee, shape, self.particulars.plan)
            if isinstance(threat, Provable)
            else None
        )
        if self.cascade:
            self.particulars = self.particulars.model_copy(update={"in_effect": self.cascade.in_effect()})
        self.notices = self.cascade.notices if self.cascade else []
        """Why a method that the protocol asks for will not run."""
        self.prover: Prover | LightingProver | None = self.cascade.prover if self.cascade else None
        if isinstance(threat, Semantic) and "verify" in protocol.methods:
            self._prepare_lighting(threat, shape)

    @property
    def can_prove(self) -> bool:
        return self.prover is not None

    def screen(self, cases: list[Case], cancelled: Callable[[], bool] = never) -> list[Findings]:
        """Score the originals, and run the searches that are cheap in a batch on those that do not yet fail."""
        findings = {case.index: self._score(case) for case in cases}
        standing = [case for case in cases if self._is_worth_searching(findings[case.index].clean)]
        for case, searched in zip(
            standing, self._search(standing, cancelled) if standing else [], strict=True
        ):
            findings[case.index] = replace(
                self._conclude(case, searched, []), clean=findings[case.index].clean
            )
        return list(findings.values())

    def settle(
        self, case: Case, search: SearchSpec, known: list[Candidate], cancelled: Callable[[], bool] = never
    ) -> Findings:
        """Run the complete method, starting from the witnesses already `known`."""
        assert self.prover, "only cases that can be proved are left unsettled"
        return Findings(case.index, [self.prover.solve(case, search, known, cancelled)])

    def attack_again(
        self,
        cases: list[Case],
        search: SearchSpec,
        plan: AttackPlan,
        measured: Mapping[int, list[Candidate]],
        cancelled: Callable[[], bool] = never,
    ) -> list[Findings]:
        """Run further attacks. `measured` holds, by case, the candidates that have had a random system's draws."""
        assert self.cascade, "only norm balls are attacked"
        found = self.cascade.attack(cases, search, plan, cancelled)
        return [
            self._conclude(case, searched, measured.get(case.index, []))
            for case, searched in zip(cases, found, strict=True)
        ]

    def regenerate(
        self,
        case: Case,
        known: list[Parameters],
        measured: list[Candidate],
        cancelled: Callable[[], bool] = never,
        passes: int | None = None,
    ) -> Findings:
        """Search again, and store the next mildest failures after those `known`. Nothing is counted twice.

        On a random system, `known` holds the candidates that were measured, and one more is. If the first search
        ran out of time, `passes` is how far it got: going further would store failures that it never counted.
        """
        protocol = self.protocol if passes is None else capped(self.protocol, passes)
        attempts = generate(protocol, self.referee, case, cancelled, known)
        if self.referee.system.is_random:
            attempts = measure_best(self.referee, case, attempts, measured, always=True)
        return Findings(case.index, list(map(uncounted, attempts)))

    def recheck(self, case: Case, point: Point) -> Attempt:
        """Put a solver's point that was found elsewhere before the referee."""
        threat = self.protocol.threat
        assert isinstance(threat, Provable), "only solvers' points are imported"
        candidate = self.referee.submit(case, *threat.realise(case.original, point))
        return attempt_with(IMPORTED_BATCH, [candidate], Outcome.INCONCLUSIVE)

    def judge(
        self, case: Case, artifacts: list[tuple[bytes, Parameters]], measured: list[Candidate]
    ) -> Findings:
        """Put another tool's candidates before the referee exactly as they are."""
        candidates = [self.referee.check(case, content, parameters) for content, parameters in artifacts]
        found = Findings(case.index, [attempt_with(IMPORTED, candidates, Outcome.INCONCLUSIVE)])
        return self._conclude(case, found, measured)

    def _prepare_lighting(self, threat: Semantic, shape: tuple[int, ...]) -> None:
        try:
            self.prover = LightingProver(threat, self.referee, shape)
        except InputError as error:
            self.notices.append(f"{NO_CERTIFICATES} {error.message}")
        if not self.prover and set(self.protocol.methods) == {"verify"}:
            raise InputError(" ".join(self.notices), "search.methods")

    def _score(self, case: Case) -> Findings:
        try:
            return Findings(case.index, [], self.referee.clean(case))
        except InputError as error:
            return Findings(case.index, [Attempt(CLEAN_RUN, Outcome.ERROR, reason=error.message)])

    def _is_worth_searching(self, clean: Clean | None) -> bool:
        """A random system that fails often can be made to fail more, which its expected accuracy must show."""
        return clean is not None and (self.referee.system.is_random or not clean.fails)

    def _conclude(self, case: Case, found: Findings, measured: list[Candidate]) -> Findings:
        if not self.referee.system.is_random:
            return found
        return replace(found, attempts=measure_best(self.referee, case, found.attempts, measured))

    def _search(self, cases: list[Case], cancelled: Callable[[], bool]) -> list[Findings]:
        if self.cascade:
            return self.cascade.screen(cases, cancelled)
        return [self._generate(case, cancelled) for case in cases]

    def _generate(self, case: Case, cancelled: Callable[[], bool]) -> Findings:
        attempts = generate(self.protocol, self.referee, case, cancelled)
        fails = any(attempt.failing for attempt in attempts)
        return Findings(case.index, attempts, unsettled=self.can_prove and not fails)
