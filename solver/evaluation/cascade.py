"""The path of a case under a provable threat: linear bounds, then attacks, then the complete method."""

from collections.abc import Callable, Sequence

from solver.access import Access
from solver.attacks import Attack
from solver.attacks.planning import AttackPlan, missing_gradients, require_access
from solver.errors import InputError
from solver.evaluation.attacking import QUICK, Attacker
from solver.evaluation.proving import NO_CERTIFICATES, Prover
from solver.evidence import Case, Findings
from solver.protocol import Protocol, SearchSpec
from solver.questions import Objective
from solver.referee import Referee
from solver.threats.ball import Ball
from solver.threats.provable import Provable

BESIDE_PROOF = (
    "The verifier settles each case, so one short run at each class that its bounds leave open is enough."
)
NO_GRADIENTS = "The system cannot be differentiated, so these attacks only query it."


class Cascade:
    def __init__(
        self, protocol: Protocol, threat: Provable, referee: Referee, shape: tuple[int, ...], plan: AttackPlan
    ) -> None:
        self.threat = threat
        self.referee = referee
        self.plan = plan
        self.search = protocol.search.model_copy(update={"methods": protocol.methods})
        self.wants_best_witness = protocol.search.objective is not Objective.FEASIBILITY
        self.notices: list[str] = []
        self.prover: Prover | None = None
        if "verify" in protocol.methods:
            try:
                self.prover = Prover(threat, referee, shape, protocol.search.objective)
            except InputError as error:
                self.notices.append(f"{NO_CERTIFICATES} {error.message}")
        self._require_something_to_run(plan.asked_for(protocol.methods))
        if self.wants_best_witness and not self.prover:
            self.notices.append(
                f"Witnesses will be the first ones found, not the {protocol.search.objective}."
            )

    def _require_something_to_run(self, planned: list[Attack]) -> None:
        # Finding out imports torch, which takes seconds, and whatever can be verified can be differentiated.
        in_doubt = planned and self.threat.access is Access.GRADIENTS and not self.prover
        if in_doubt and (why := missing_gradients(self.referee.system)):
            self.notices.append(f"Gradient attacks cannot run. {why}")
        if not (self.prover or self._runnable(planned)):
            raise InputError(" ".join(self.notices) or "There is no attack to run.", "search.methods")

    def in_effect(self) -> AttackPlan:
        """The part of the plan that the protocol's methods will run on this system."""
        methods, plan = self.search.methods or (), self.plan
        adaptive = self._adaptive_in_effect() if "attack" in methods else AttackPlan()
        compares = plan.compares and "attack" in methods and "baseline" not in methods and not self.prover
        baseline = self._runnable(plan.baseline) if compares or "baseline" in methods else []
        return adaptive.model_copy(update={"baseline": tuple(baseline), "compares": compares})

    def _adaptive_in_effect(self) -> AttackPlan:
        if self.prover and not self.search.attacks:
            return AttackPlan(attacks=(QUICK,), reasons=(BESIDE_PROOF,))
        attacks = tuple(self._adaptive(self.plan))
        return AttackPlan(
            attacks=attacks, reasons=self.plan.reasons if attacks == self.plan.attacks else (NO_GRADIENTS,)
        )

    def screen(self, cases: list[Case], cancelled: Callable[[], bool]) -> list[Findings]:
        if self.prover is None:
            return self.attack(cases, self.search, self.plan, cancelled)
        bounded = self.prover.bound(cases)
        unproved = [(case, rivals) for case, (_, rivals) in zip(cases, bounded, strict=True) if rivals]
        attacker = (
            self._attack_unproved(cases, unproved, cancelled) if isinstance(self.threat, Ball) else None
        )
        unsettled = {
            case.index
            for case, _ in unproved
            if self.wants_best_witness or not (attacker and attacker.broke(case))
        }
        return [
            Findings(
                case.index,
                made + (attacker.attempts[case.index] if attacker else []),
                unsettled=case.index in unsettled,
            )
            for case, (made, _) in zip(cases, bounded, strict=True)
        ]

    def attack(
        self, cases: list[Case], search: SearchSpec, plan: AttackPlan, cancelled: Callable[[], bool]
    ) -> list[Findings]:
        """Attacks alone, as `search` and `plan` say rather than the protocol."""
        require_access(plan.attacks, self.threat.access)
        attacker, methods = self._attacker(cases, search, cancelled), search.methods or ("attack",)
        if "attack" in methods:
            attacker.run(self._adaptive(plan), cases)
        if "baseline" in methods:
            attacker.run(self._runnable(plan.baseline), cases, baseline=True)
        elif plan.compares:
            attacker.run(self._runnable(plan.baseline), list(filter(attacker.broke, cases)), baseline=True)
        return [Findings(case.index, attacker.attempts[case.index]) for case in cases]

    def _attack_unproved(
        self, cases: list[Case], unproved: list[tuple[Case, list[int]]], cancelled: Callable[[], bool]
    ) -> Attacker:
        attacker, methods = self._attacker(cases, self.search, cancelled), self.search.methods or ()
        if "attack" in methods and (self.search.attacks or missing_gradients(self.referee.system)):
            attacker.run(self._adaptive(self.plan), [case for case, _ in unproved])
        elif "attack" in methods:
            attacker.probe(unproved)
        if "baseline" in methods:
            attacker.run(self._runnable(self.plan.baseline), cases, baseline=True)
        return attacker

    def _attacker(self, cases: list[Case], search: SearchSpec, cancelled: Callable[[], bool]) -> Attacker:
        assert isinstance(self.threat, Ball), "only norm balls are attacked"
        return Attacker(self.threat, self.referee, cases, search, cancelled)

    def _adaptive(self, plan: AttackPlan) -> list[Attack]:
        if plan.without_gradients and missing_gradients(self.referee.system):
            return list(plan.without_gradients)
        return self._runnable(plan.attacks)

    def _runnable(self, attacks: Sequence[Attack]) -> list[Attack]:
        system = self.referee.system
        return [
            each for each in attacks if each.access is not Access.GRADIENTS or not missing_gradients(system)
        ]
