"""The path of a case under a norm-ball threat: linear bounds, then attacks, then a complete method."""

from collections.abc import Callable

from solver.budget import Budget
from solver.errors import InputError
from solver.evaluation.attacking import ROUNDS, Aim, Attacker
from solver.evaluation.proving import Prover
from solver.evidence import Attempt, Case, Findings, Outcome
from solver.protocol import Protocol
from solver.referee import Referee
from solver.threats.linf import LInf


class Cascade:
    def __init__(self, protocol: Protocol, threat: LInf, referee: Referee, shape: tuple[int, ...]) -> None:
        self.referee = referee
        self.notices: list[str] = []
        self.prover: Prover | None = None
        self.attacker: Attacker | None = None
        if "verify" in protocol.methods:
            try:
                self.prover = Prover(threat, referee, shape)
            except InputError as error:
                self.notices.append(f"No case can be certified. {error.message}")
        if "attack" in protocol.methods:
            try:
                self.attacker = Attacker(threat, referee, protocol.seed)
            except InputError as error:
                self.notices.append(f"Gradient attacks cannot run. {error.message}")
        if not (self.prover or self.attacker):
            raise InputError(" ".join(self.notices), "search.methods")

    def screen(self, cases: list[Case], cancelled: Callable[[], bool]) -> list[Findings]:
        attempts: dict[int, list[Attempt]] = {case.index: [] for case in cases}
        aims = self._bound(cases, attempts)
        for round_ in ROUNDS:
            if self.attacker and not cancelled():
                for aim, attempt in zip(aims, self.attacker.attack(aims, round_), strict=True):
                    attempts[aim.case.index].append(attempt)
                aims = [aim for aim in aims if attempts[aim.case.index][-1].outcome is not Outcome.WITNESS]
        still_open = {aim.case.index: aim.rivals for aim in aims} if self.prover else {}
        return [
            Findings(index, made, open_rivals=still_open.get(index, [])) for index, made in attempts.items()
        ]

    def settle(self, case: Case, rivals: list[int], budget: Budget) -> Findings:
        assert self.prover, "rivals are left open only for the prover"
        return Findings(case.index, [self.prover.decide(case, rivals, budget)])

    def _bound(self, cases: list[Case], attempts: dict[int, list[Attempt]]) -> list[Aim]:
        """The cases that linear bounds leave open, each with its open rivals, likeliest first."""
        class_count = self.referee.system.model.class_count
        rivals = [self.referee.failure.rivals(case.label, class_count) for case in cases]
        if self.prover is None:
            return [
                Aim(case, self._likeliest_first(case, classes))
                for case, classes in zip(cases, rivals, strict=True)
            ]
        aims = []
        for case, (attempt, still_open) in zip(cases, self.prover.bound(cases, rivals), strict=True):
            attempts[case.index].append(attempt)
            aims += [Aim(case, still_open)] if still_open else []
        return aims

    def _likeliest_first(self, case: Case, rivals: list[int]) -> list[int]:
        return sorted(rivals, key=self.referee.clean(case).outputs.__getitem__, reverse=True)
