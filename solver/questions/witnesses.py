"""Turning points that reach the target in real arithmetic into witnesses that the caller accepts."""

import math
from collections.abc import Callable
from functools import cached_property

import numpy as np

from solver.budget import Budget
from solver.questions.climbing import climb, crossing
from solver.questions.options import Objective
from solver.questions.patterns import Descent
from solver.questions.question import Point
from solver.questions.space import Space

# Leads beyond the margin, relative to the size of the outputs. The first few are float32's rounding.
_PUSHES = (0.0, 3e-7, 2e-6, 1e-5, 1e-4, 1e-3, 4e-3, 0.016, 0.064, 0.25)
_MAX_REFUSALS = 30  # the caller may store every point that it is offered
_DESCENT_SHARE = 0.4  # of the time left, so that a long descent still leaves time to offer its result


class Witnesses:
    """The best point accepted so far, and the last one refused."""

    def __init__(self, space: Space, accept: Callable[[Point], bool], budget: Budget) -> None:
        self.space, self.accept, self.budget = space, accept, budget
        self.best: Point | None = None
        self.cost = math.inf
        self.refused: Point | None = None
        self._refusals: set[bytes] = set()
        self._first_push = 0

    @cached_property
    def _nearing(self) -> Descent:
        return Descent(self.space, nearest=True)

    @cached_property
    def _deepening(self) -> Descent:
        return Descent(self.space, nearest=False)

    def offer(self, variables: np.ndarray) -> bool:
        """Whether there is now a witness that is at least as good as this point."""
        cost, key = self.space.cost(variables), variables.tobytes()
        if cost >= self.cost:
            return True
        if key in self._refusals or len(self._refusals) >= _MAX_REFUSALS:
            return False
        point = self.space.point(variables)
        if self.accept(point):
            self.best, self.cost = point, cost
        else:
            self.refused = point
            self._refusals.add(key)
        return self.best is point

    def secure(self, variables: np.ndarray) -> bool:
        """Offer a point that reaches the target, and after a refusal points that lie further past the boundary."""
        objective = self.space.question.objective
        if objective == Objective.CLOSEST:
            return self._push(variables)
        return self.offer(variables) or (
            objective == Objective.FEASIBILITY and self._offer_deepest(variables)
        )

    def nearest(self, start: np.ndarray, level: float) -> np.ndarray | None:
        """A local optimum of the distance among the points with a lead of `level`."""
        return self._nearing.descend(start, level, self.budget.share(_DESCENT_SHARE))

    def deepest(self, start: np.ndarray) -> np.ndarray:
        """A local optimum of the lead."""
        climbed = climb(self.space, self.space.whole, start, math.inf, self.budget)
        level = self.space.lead(climbed) - self.space.scale
        found = self._deepening.descend(climbed, level, self.budget.share(_DESCENT_SHARE))
        return climbed if found is None else max(found, climbed, key=self.space.lead)

    def _offer_deepest(self, variables: np.ndarray) -> bool:
        if len(self._refusals) >= _MAX_REFUSALS:
            return False
        return self.offer(
            climb(self.space, self.space.whole, variables, math.inf, self.budget)
        ) or self.offer(self.deepest(variables))

    def _push(self, variables: np.ndarray) -> bool:
        """Starts from the push that last worked, since the caller's rounding stays the same."""
        for index in range(self._first_push, len(_PUSHES)):
            level = self.space.question.margin + _PUSHES[index] * self.space.scale
            pushed = self._at_level(variables, level) if index else variables
            if pushed is None:
                break
            if self.offer(pushed):
                self._first_push = index
                return True
        return self.best is not None or self._offer_deepest(variables)

    def _at_level(self, variables: np.ndarray, level: float) -> np.ndarray | None:
        if self.space.lead(variables) >= level:
            return variables
        if (pushed := self.nearest(variables, level)) is not None:
            return pushed
        deep = climb(self.space, self.space.whole, variables, level, self.budget)
        deep = deep if self.space.lead(deep) >= level else self.deepest(deep)
        if self.space.lead(deep) < level:
            return None
        start = crossing(self.space, variables, deep, level)
        pushed = self.nearest(start, level)
        return start if pushed is None else pushed
