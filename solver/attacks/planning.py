"""Choosing attacks to suit a system."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from solver.access import Access
from solver.attacks import AnyAttack, Attack, suites
from solver.attacks.aims import Evasion
from solver.attacks.suites import Traits
from solver.errors import InputError
from solver.records import Record
from solver.system import System
from solver.system.stages import RandomStage, Stage
from solver.system.surrogates import PREFERRED, surrogate_name
from solver.threats.ball import Ball

if TYPE_CHECKING:
    from solver.protocol import Protocol


class AttackPlan(Record):
    attacks: tuple[AnyAttack, ...] = ()
    """What the "attack" method runs, in order."""
    without_gradients: tuple[AnyAttack, ...] = ()
    """What it runs instead if the model turns out to have no twin. By default, those of `attacks` that need none."""
    baseline: tuple[AnyAttack, ...] = ()
    """The generic suite."""
    reasons: tuple[str, ...] = ()
    """Why these were chosen, a sentence each."""
    compares: bool = False
    """Whether the baseline also runs on the cases that the attacks break, to show which it would have missed."""

    def asked_for(self, methods: Sequence[str]) -> list[Attack]:
        """Those that these methods run, in order."""
        return [*self.attacks * ("attack" in methods), *self.baseline * ("baseline" in methods)]


def plan_attacks(protocol: "Protocol", system: System) -> AttackPlan:
    """It reads the declarations alone, and needs no torch."""
    if not isinstance(protocol.threat, Ball):
        return AttackPlan()
    traits = _traits(protocol, protocol.threat, system)
    baseline = tuple(suites.generic(traits))
    if chosen := protocol.search.attacks:
        require_access(chosen, protocol.threat.access)
        return AttackPlan(attacks=chosen, baseline=baseline, reasons=("The protocol names its own attacks.",))
    adaptations = tuple(_adaptations(system, traits))
    return AttackPlan(
        attacks=tuple(suites.adaptive(traits)),
        without_gradients=tuple(suites.adaptive(replace(traits, access=Access.SCORES)))
        if traits.access is Access.GRADIENTS
        else (),
        baseline=baseline,
        reasons=(*adaptations, _approach(traits)),
        compares=bool(adaptations),
    )


def require_access(attacks: Sequence[Attack], access: Access) -> None:
    for position, attack in enumerate(attacks):
        if not access.includes(attack.access):
            message = (
                f'"{attack.kind}" needs {attack.access}, but the attacker has only {access}. '
                "Choose another attack, or change threat.access."
            )
            raise InputError(message, f"search.attacks.{position}")


def missing_gradients(system: System) -> str:
    """Why the system cannot be differentiated, or nothing if it can. This builds the twins, and imports torch."""
    guard = system.guard
    try:
        system.model.twin()
        if guard and guard.model and guard.detector.has_gradient:
            guard.model.twin()
    except InputError as error:
        return error.message
    return ""


def followed_stages(system: System, detector: Evasion = Evasion.JOINT) -> list[Stage]:
    """Those that a gradient passes through, the rejection rule's own included."""
    guard = system.guard
    if guard is None or detector is Evasion.IGNORE or not guard.detector.has_gradient:
        return list(system.stages)
    return [*system.stages, *(value for _, value in guard.detector if isinstance(value, Stage))]


def _traits(protocol: "Protocol", threat: Ball, system: System) -> Traits:
    guard = system.guard
    return Traits(
        access=threat.access,
        norm=threat.ball_norm,
        surrogates=_surrogates(system.stages),
        guard_surrogates=_surrogates(followed_stages(system)),
        is_obstructed=any(stage.obstructs for stage in system.stages),
        is_random=system.is_random,
        draws_per_answer=system.draws_per_answer,
        is_guarded=guard is not None,
        guard_has_gradient=bool(guard and guard.detector.has_gradient),
        rejection_fails=guard is not None and protocol.failure.rejection == "failure",
    )


def _surrogates(stages: Sequence[Stage]) -> tuple[str, ...]:
    """One name for each different way back through the stages."""
    ways: dict[tuple[str | None, ...], str] = {}
    for name in (PREFERRED, *(name for stage in stages for name in stage.surrogates())):
        ways.setdefault(tuple(surrogate_name(stage, name) for stage in stages), name)
    return tuple(ways.values())


def _adaptations(system: System, traits: Traits) -> Iterator[str]:
    has_gradients = traits.access is Access.GRADIENTS
    for stage in followed_stages(system):
        if isinstance(stage, RandomStage):
            yield (
                f"The {stage.kind} stage is random, so each step averages over several draws (EOT), and no single "
                "draw ends a search."
            )
        if has_gradients and stage.obstructs:
            yield _about_obstacle(stage)
    if system.aggregation and has_gradients:
        yield f"The answer is {system.aggregation.describe()}, so the loss combines its draws in the same way."
    if system.guard and traits.access is not Access.LABELS:
        yield f"The system rejects by {system.guard.detector.describe()}{_about_guard(traits)}."


def _about_obstacle(stage: Stage) -> str:
    opening = f"In the {stage.kind} stage, {stage.obstacle or 'the true derivative may be a poor guide'}"
    names = [f'"{name}"' for name in stage.surrogates()]
    if not names:
        return f"{opening}. It offers no surrogate, so wherever the gradient is zero, Square searches without it."
    choice = (
        f"the surrogate {names[0]}" if len(names) == 1 else f"the surrogates {' and '.join(names)} in turn"
    )
    if not stage.obstacle:
        return f"{opening}, so it is tried first, and then {choice} on the way back (BPDA)."
    return f"{opening}, so the real stage runs forward and {choice} on the way back (BPDA)."


def _about_guard(traits: Traits) -> str:
    follows = traits.guard_has_gradient and traits.access is Access.GRADIENTS
    if traits.rejection_fails:
        searches = "PGD and Square also try" if follows else "Square also tries"
        return f", and a rejection is a failure, so {searches} to cause one"
    if follows:
        return ", so joint, selective and orthogonal objectives seek a wrong answer that it accepts"
    return ", which gives no gradient, so a search goes on until it is accepted, and Square lowers the rule's score"


def _approach(traits: Traits) -> str:
    if traits.access is Access.LABELS:
        return (
            "The attacker sees only answers, so the searches are random points and walks along the boundary."
        )
    if traits.access is Access.SCORES:
        return "The attacker sees scores but no gradients, so Square searches, for longest where a case nearly fails."
    return (
        "Every case gets short attacks on the margin, which no scaling of the logits can hide. Longer ones go to the "
        "cases that come close to failing, and to those whose gradients prove useless."
    )
