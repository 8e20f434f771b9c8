"""The runs that the checks read. Each is made once, when first needed.

Lengths and caps count looks: steps or queries, for one case. With a sample of 20 they come to under 50,000.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

from solver.access import Access
from solver.attacks import Attack
from solver.attacks.apgd import Apgd
from solver.attacks.random_search import RandomSearch
from solver.attacks.square import Square
from solver.diagnostics.bench import Answer, Bench, Showing
from solver.diagnostics.diagnosis import Steadiness
from solver.diagnostics.steadiness import steadiness_of
from solver.diagnostics.subject import Subject, changed, length_of, shortened, with_length
from solver.evidence import Case

DECLARED_LENGTH, DECLARED_CAP = 200, 600
SWEEP_LENGTH, SWEEP_CAP = 30, 140
SWEEP_QUERIES = 140
SECOND_CHANCES, SECOND_CHANCE_CAP = 4, 1500
BLACK_BOX_QUERIES = 250
BLACK_BOX_DRAWS = 4
CURVE_LENGTH, CURVE_LOOKS, CURVE_CASES = 500, 1000, 10
LONGER = 4
MOST_AIMS = 3

MULTIPLES = (0.5, 1, 2, 4)
WIDE = 0.4
"""A share of the diameter at which any working attack makes headway, however small the declared radius."""


@dataclass(frozen=True)
class Experiments:
    bench: Bench
    cases: list[Case]
    clean: dict[int, Answer]

    @property
    def subject(self) -> Subject:
        return self.bench.subject

    @cached_property
    def declared(self) -> list[Showing]:
        """The attacks at the declared radius."""
        return self._series(self.cases, self.subject.radius, DECLARED_LENGTH, DECLARED_CAP)

    @cached_property
    def sweep(self) -> dict[float, list[Showing]]:
        """Shorter runs, each on its own, from half the declared radius up to no limit at all."""
        radius, diameter = self.subject.radius, self.subject.diameter
        radii = [radius * multiple for multiple in MULTIPLES if radius * multiple < diameter]
        radii += [WIDE * diameter] if 1.5 * radii[-1] < WIDE * diameter else []
        length = SWEEP_LENGTH if self.subject.gradient_attacks else SWEEP_QUERIES
        return {each: self._series(self.cases, each, length, SWEEP_CAP) for each in [*radii, diameter]}

    def second_chance(self, cases: list[Case], radius: float) -> list[Showing]:
        """A fuller run on a few cases, so that a sweep's short runs raise no alarm by themselves."""
        return self._series(cases[:SECOND_CHANCES], radius, SECOND_CHANCE_CAP, SECOND_CHANCE_CAP)

    @cached_property
    def one_step(self) -> list[Showing]:
        """A single step to the edge of the ball, along each gradient that the attacks follow."""
        aims = list(dict.fromkeys(attack.aim for attack in self.subject.gradient_attacks))[:MOST_AIMS]
        step = partial(Apgd, steps=1, random_start=False, draws=self.subject.draws)
        steps = [
            step(loss=aim.loss, surrogate=aim.surrogate, detector=aim.detector, weight=aim.weight)
            for aim in aims
        ]
        return self.bench.run(steps, self.cases, self.subject.radius)

    @property
    def black_box_attack(self) -> Attack | None:
        """A search that knows less than those under examination, if there is one."""
        system = self.subject.system
        draws = max(1, BLACK_BOX_DRAWS // system.draws_per_answer) if system.is_random else 1
        queries = max(10, min(BLACK_BOX_QUERIES, BLACK_BOX_QUERIES * 8 // system.draws_per_answer))
        if self.subject.gradient_attacks:
            return Square(queries=queries, draws=draws)
        uses_scores = any(attack.access is Access.SCORES for attack in self.subject.attacks)
        return RandomSearch(queries=queries, draws=draws) if uses_scores else None

    @cached_property
    def black_box(self) -> list[Showing]:
        assert self.black_box_attack
        return self.bench.run([self.black_box_attack], self.cases, self.subject.radius)

    @property
    def longest(self) -> Attack:
        return max(reversed(self.subject.attacks), key=length_of)

    @cached_property
    def whole_runs(self) -> dict[Attack, list[Showing]]:
        """The first attack and the longest, each alone and carried on past any success."""
        attacks = dict.fromkeys([self.subject.attacks[0], self.longest])
        return {attack: self._whole_run(_alone(attack)) for attack in attacks}

    @cached_property
    def longer_run(self) -> list[Showing]:
        attack = with_length(_alone(self.longest), LONGER * length_of(self.longest))
        cases = [showing.case for showing in self.whole_runs[self.longest]]
        return self.bench.run([attack], cases, self.subject.radius)

    @cached_property
    def steadiness(self) -> list[Steadiness]:
        is_estimated = self.subject.system.is_random and self.subject.gradient_attacks
        return steadiness_of(self.bench, self.cases) if is_estimated else []

    def _whole_run(self, attack: Attack) -> list[Showing]:
        count = min(CURVE_CASES, CURVE_LOOKS // length_of(attack), math.ceil(self.subject.sample_size / 2))
        cap = self.subject.protocol.search.max_passes
        return self.bench.run([attack], self.cases[:count], self.subject.radius, cap, stop_early=False)

    def _series(self, cases: Sequence[Case], radius: float, length: int, looks: int) -> list[Showing]:
        attacks = list(dict.fromkeys(shortened(attack, length) for attack in self.subject.attacks))
        passes = looks * self.subject.passes_per_look
        return self.bench.run(
            attacks, cases, radius, min(passes, self.subject.protocol.search.max_passes or passes)
        )


def _alone(attack: Attack) -> Attack:
    return changed(shortened(attack, CURVE_LENGTH, rivals=1), near=None)
