"""The path of a case under a provable threat: linear bounds, then attacks, then the complete method."""

from collections.abc import Callable

from solver.attacks.planning import AttackPlan
from solver.errors import InputError
from solver.evaluation.attacking import ROUNDS, Aim, Attacker
from solver.evaluation.proving import Prover
from solver.evidence import Attempt, Case, Findings, Outcome
from solver.protocol import Protocol, SearchSpec
from solver.questions import Objective
from solver.referee import Referee
from solver.threats.ball import Ball
from solver.threats.provable import Provable


class Cascade:
    def __init__(
        self, protocol: Protocol, threat: Provable, referee: Referee, shape: tuple[int, ...], plan: AttackPlan
    ) -> None:
        self.referee = referee
        self.wants_best_witness = protocol.search.objective is not Objective.FEASIBILITY
        self.notices: list[str] = []
        self.prover: Prover | None = None
        self.attacker: Attacker | None = None
        if "verify" in protocol.methods:
            try:
                self.prover = Prover(threat, referee, shape, protocol.search.objective)
            except InputError as error:
                self.notices.append(f"No case can be certified. {error.message}")
        if "attack" in protocol.methods and isinstance(threat, Ball):
            try:
                self.attacker = Attacker(threat, referee, protocol.seed)
            except InputError as error:
                self.notices.append(f"Gradient attacks cannot run. {error.message}")
        if not (self.prover or self.attacker):
            raise InputError(" ".join(self.notices), "search.methods")
        if self.wants_best_witness and not self.prover:
            self.notices.append(
                f"Witnesses will be the first ones found, not the {protocol.search.objective}."
            )

    def screen(self, cases: list[Case], cancelled: Callable[[], bool]) -> list[Findings]:
        attempts: dict[int, list[Attempt]] = {case.index: [] for case in cases}
        unproved = self._bound(cases, attempts)
        unbroken = self._attack(unproved, attempts, cancelled)
        left = unproved if self.wants_best_witness else unbroken
        unsettled = {aim.case.index for aim in left} if self.prover else set()
        return [Findings(index, made, unsettled=index in unsettled) for index, made in attempts.items()]

    def attack(
        self, cases: list[Case], search: SearchSpec, plan: AttackPlan, cancelled: Callable[[], bool]
    ) -> list[Findings]:
        """Attacks alone, as `search` and `plan` say rather than the protocol."""
        attempts: dict[int, list[Attempt]] = {case.index: [] for case in cases}
        self._attack([Aim(case, self._likeliest_first(case)) for case in cases], attempts, cancelled)
        return [Findings(index, made) for index, made in attempts.items()]

    def _bound(self, cases: list[Case], attempts: dict[int, list[Attempt]]) -> list[Aim]:
        """The cases that linear bounds leave open, each with its open rivals."""
        if self.prover is None:
            aims = [Aim(case, self._likeliest_first(case)) for case in cases]
        else:
            aims = []
            for case, (made, still_open) in zip(cases, self.prover.bound(cases), strict=True):
                attempts[case.index] += made
                aims.append(Aim(case, still_open))
        return [aim for aim in aims if aim.rivals]

    def _attack(
        self, aims: list[Aim], attempts: dict[int, list[Attempt]], cancelled: Callable[[], bool]
    ) -> list[Aim]:
        """The aims that no round broke."""
        # Few cases fall to a longer attack, and the complete method finds those sooner than it would.
        for round_ in ROUNDS[:1] if self.prover else ROUNDS:
            if self.attacker and not cancelled():
                for aim, attempt in zip(aims, self.attacker.attack(aims, round_), strict=True):
                    attempts[aim.case.index].append(attempt)
                aims = [aim for aim in aims if attempts[aim.case.index][-1].outcome is not Outcome.WITNESS]
        return aims

    def _likeliest_first(self, case: Case) -> list[int]:
        return sorted(
            self.referee.rivals(case), key=self.referee.clean(case).outputs.__getitem__, reverse=True
        )
