"""Which attacks are examined, in what shortened form, and on how many cases."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from solver.access import Access
from solver.attacks import Attack
from solver.attacks.descent import GradientAttack
from solver.attacks.planning import AttackPlan, missing_gradients
from solver.attacks.querying import QueryAttack
from solver.protocol import Protocol
from solver.system import System
from solver.threats.ball import Ball

MOST_CASES = 20
FEWEST_CASES = 4
ALLOWANCE = 200
"""The sample's size times its dearness stays under this, until the sample is at its least."""
SMALL_IMAGE = 3 * 32 * 32
MOST_RIVALS = 2

SomeAttack = TypeVar("SomeAttack", bound=Attack)


@dataclass(frozen=True)
class Subject:
    protocol: Protocol
    system: System
    plan: AttackPlan
    shape: tuple[int, ...]

    @property
    def threat(self) -> Ball:
        assert isinstance(self.protocol.threat, Ball), "only norm balls are attacked"
        return self.protocol.threat

    @property
    def diameter(self) -> float:
        """The radius at which the ball holds every image."""
        return float(math.prod(self.shape) ** (1 / self.threat.ball_norm.order))

    @property
    def radius(self) -> float:
        return min(self.threat.radius, self.diameter)

    @cached_property
    def planned(self) -> list[Attack]:
        """What the campaign runs, in order."""
        attacks = self.plan.asked_for(self.protocol.methods)
        is_differentiable = self.threat.access is Access.GRADIENTS and not missing_gradients(self.system)
        return [attack for attack in attacks if is_differentiable or attack.access is not Access.GRADIENTS]

    @cached_property
    def gradient_attacks(self) -> list[GradientAttack]:
        return [attack for attack in self.planned if isinstance(attack, GradientAttack)]

    @property
    def attacks(self) -> list[Attack]:
        """Those under examination. Where there are gradient attacks, the others would only hide their faults."""
        return [*self.gradient_attacks] or self.planned

    @property
    def is_adaptive_default(self) -> bool:
        return "attack" in self.protocol.methods and not self.protocol.search.attacks

    @property
    def draws(self) -> int:
        return max(attack.draws for attack in self.attacks) if self.system.is_random else 1

    @property
    def passes_per_look(self) -> int:
        """About the most that one step or query costs. A rejection rule may run the model a second time."""
        answers = 1 if self.gradient_attacks else self.system.draws_per_answer
        return self.draws * answers * (2 if self.system.guard else 1)

    @property
    def sample_size(self) -> int:
        values = max(map(math.prod, self.system.shapes(self.shape)))
        dearness = self.passes_per_look * max(1, values / SMALL_IMAGE)
        return max(FEWEST_CASES, min(MOST_CASES, int(ALLOWANCE / dearness)))


def length_of(attack: Attack) -> int:
    """Its steps or queries."""
    return attack.steps if isinstance(attack, GradientAttack) else getattr(attack, "queries", 1)


def with_length(attack: SomeAttack, length: int) -> SomeAttack:
    if isinstance(attack, GradientAttack | QueryAttack):
        return changed(attack, **{"steps" if isinstance(attack, GradientAttack) else "queries": length})
    return attack


def shortened(attack: Attack, length: int, rivals: int = MOST_RIVALS) -> Attack:
    """One start, the likeliest rivals, and at most `length` steps or queries."""
    if isinstance(attack, GradientAttack):
        attack = changed(attack, restarts=1, rivals=attack.rivals and min(attack.rivals, rivals))
        attack = changed(attack, bare_steps=min(attack.bare_steps, length))
    return with_length(attack, min(length, length_of(attack)))


def changed(attack: SomeAttack, **fields: Any) -> SomeAttack:
    return attack.model_copy(update=fields)
