"""The attacks and budgets of the adaptive default, and of the generic baseline."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from solver.access import Access
from solver.attacks import Attack
from solver.attacks.aims import Evasion, Loss
from solver.attacks.apgd import Apgd
from solver.attacks.boundary import Boundary
from solver.attacks.pgd import Pgd
from solver.attacks.random_search import RandomSearch
from solver.attacks.square import Square
from solver.system.surrogates import NONE
from solver.threats.norms import Norm

GENERIC_DRAWS = 20
ONLY_IF_UNGUIDED = 0.0
"""A gate that lets through only the cases on which the searches before it had nothing to follow."""


@dataclass(frozen=True)
class Traits:
    """What the choice of attacks depends on."""

    access: Access
    norm: Norm
    surrogates: tuple[str, ...]
    guard_surrogates: tuple[str, ...]
    """The same, for searches that also follow the rejection rule."""
    is_obstructed: bool
    is_random: bool
    draws_per_answer: int
    is_guarded: bool
    guard_has_gradient: bool
    rejection_fails: bool

    @property
    def answers(self) -> int:
        """How many answers a query averages. An aggregated one is steadier already."""
        return max(1, 8 // self.draws_per_answer) if self.is_random else 1

    def queries(self, usual: int) -> int:
        """Fewer where each costs many passes."""
        return max(usual // 20, min(usual, 4 * usual // (self.answers * self.draws_per_answer)))


def generic(traits: Traits) -> Iterator[Attack]:
    """AutoAttack's standard suite without FAB, or its suite for random systems (Croce and Hein 2020)."""
    apgd = partial(Apgd, surrogate=NONE, detector=Evasion.IGNORE)
    if traits.access is Access.LABELS:
        yield Boundary(queries=traits.queries(5000))
    elif traits.access is Access.GRADIENTS and traits.is_random:
        yield from (apgd(loss=loss, draws=GENERIC_DRAWS) for loss in (Loss.CE, Loss.DLR))
    else:
        if traits.access is Access.GRADIENTS:
            yield from (apgd(loss=Loss.CE), apgd(loss=Loss.DLR, rivals=9))
        yield Square(queries=traits.queries(5000), detector="ignore")


def adaptive(traits: Traits) -> Iterator[Attack]:
    if traits.access is Access.LABELS:
        yield RandomSearch(queries=traits.queries(100), draws=traits.answers)
        yield Boundary(queries=traits.queries(5000), draws=traits.answers)
        return
    if traits.access is Access.GRADIENTS:
        yield from _with_draws(traits) if traits.is_random else _without_draws(traits)
    else:
        yield from _squares(traits, (1000, None), (5000, 0.5))
    yield Boundary(queries=traits.queries(2000), draws=traits.answers, near=ONLY_IF_UNGUIDED)
    if traits.access is Access.GRADIENTS and traits.is_obstructed and not traits.is_random:
        yield _from_the_bare_model()


def _from_the_bare_model() -> Attack:
    """It comes last, so that it takes no passes from the others and moves none of their gates."""
    return Pgd(
        bare_steps=20,
        steps=20,
        rivals=2,
        random_start=False,
        step_size=0.25,
        detector=Evasion.IGNORE,
        near=0.5,
    )


def _without_draws(traits: Traits) -> Iterator[Attack]:
    # A borrowed derivative says less about how near a case is, so the gates are wider.
    slack = 2 if traits.is_obstructed or traits.norm is Norm.L1 else 1
    apgd, pgd = (partial(kind, detector=Evasion.IGNORE) for kind in (Apgd, Pgd))
    yield pgd(steps=20, random_start=False)
    yield from _provoking(traits, 1)
    yield pgd(steps=10, rivals=9, random_start=False)
    yield from (pgd(steps=20, rivals=2, surrogate=name) for name in traits.surrogates[1:])
    yield from _squares(traits, (50, None))
    yield from _evading(traits, 1)
    yield apgd(loss=Loss.CE, steps=50, near=0.25 * slack)
    for name in traits.surrogates:
        yield apgd(rivals=3, surrogate=name, near=0.2 * slack)
    yield apgd(loss=Loss.DLR, rivals=3, near=0.1 * slack)
    yield from _restarts(traits, slack)
    yield from _squares(traits, (1000, 0.02 * slack), (5000, ONLY_IF_UNGUIDED))


def _restarts(traits: Traits, slack: float) -> Iterator[Attack]:
    """With true gradients a run soon settles on the peak that its start led to, so many short ones do best."""
    pgd = partial(Pgd, detector=Evasion.IGNORE, momentum=0.5)
    if traits.is_obstructed or traits.norm is Norm.L1:
        yield from (
            pgd(rivals=2, restarts=8, surrogate=name, near=0.06 * slack) for name in traits.surrogates
        )
    else:
        yield pgd(steps=15, rivals=3, restarts=16, near=0.25)
        yield pgd(steps=15, rivals=2, restarts=64, near=0.08)
        yield pgd(steps=20, rivals=1, restarts=384, near=0.025)


def _with_draws(traits: Traits) -> Iterator[Attack]:
    pgd = partial(Pgd, detector=Evasion.IGNORE, momentum=0.5)
    yield pgd(steps=20, draws=8, random_start=False)
    yield from _provoking(traits, 8)
    yield pgd(steps=10, draws=4, rivals=9, random_start=False)
    yield from _evading(traits, 8)
    for name in traits.surrogates:
        yield pgd(steps=50, draws=16, rivals=2, surrogate=name, near=0.4)
    yield from _squares(traits, (1000, ONLY_IF_UNGUIDED))


def _evading(traits: Traits, draws: int) -> Iterator[Attack]:
    """These only help where the classifier itself can be fooled, or nearly."""
    if traits.is_guarded and not (traits.guard_has_gradient or traits.rejection_fails):
        yield from _squares(traits, (2000, 0.1))
    if traits.guard_has_gradient and not traits.rejection_fails:
        pgd = partial(
            Pgd, steps=50 if traits.is_random else 100, draws=draws, rivals=3, momentum=0.5, near=0.1
        )
        for name in traits.guard_surrogates:
            yield pgd(detector=Evasion.JOINT, surrogate=name)
        yield pgd(detector=Evasion.SELECTIVE, step_size=0.25)
        yield pgd(detector=Evasion.ORTHOGONAL, step_size=0.25)


def _provoking(traits: Traits, draws: int) -> Iterator[Attack]:
    """The lead says nothing of how near a rejection is, so these have no gate."""
    if traits.rejection_fails and traits.guard_has_gradient:
        yield from (
            Pgd(steps=50, restarts=2, draws=draws, surrogate=name) for name in traits.guard_surrogates
        )
    if traits.rejection_fails:
        yield Square(queries=traits.queries(200 if traits.guard_has_gradient else 1000), draws=traits.answers)


def _squares(traits: Traits, *budgets: tuple[int, float | None]) -> Iterator[Attack]:
    if traits.rejection_fails and traits.access is Access.SCORES:
        yield Square(queries=traits.queries(1000), draws=traits.answers)
    for queries, near in budgets:
        yield Square(
            queries=traits.queries(queries),
            draws=traits.answers,
            near=near,
            detector="ignore" if traits.rejection_fails else "selective",
        )
