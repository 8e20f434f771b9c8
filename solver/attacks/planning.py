"""Choosing attacks to suit a system."""

from typing import TYPE_CHECKING

from solver.attacks import AnyAttack
from solver.records import Record

if TYPE_CHECKING:
    from solver.protocol import Protocol
    from solver.system import System


class AttackPlan(Record):
    attacks: tuple[AnyAttack, ...] = ()
    """What the "attack" method runs, in order."""
    baseline: tuple[AnyAttack, ...] = ()
    """The generic suite."""
    reasons: tuple[str, ...] = ()
    """Why these were chosen, a sentence each."""


def plan_attacks(protocol: "Protocol", system: "System") -> AttackPlan:
    return AttackPlan(attacks=protocol.search.attacks or ())
