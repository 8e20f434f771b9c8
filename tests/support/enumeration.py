"""Exact optima of a question with few variables, from one convex program for each pattern of the ReLUs."""

import math

import numpy as np
from scipy import optimize, signal, sparse

from solver.questions import Blur


class Enumeration:
    """The image is `self.image` @ [w, 1]. Every affine function is a row over the variables w and a final 1."""

    def __init__(self, network, original, domain):
        self.original = original.ravel()
        self.ball = (math.inf, math.inf) if isinstance(domain, Blur) else (domain.norm, domain.radius)
        self.image, self.limits, rows = (_kernels if isinstance(domain, Blur) else _pixels)(original, domain)
        change = self.image - np.c_[np.zeros_like(self.image[:, :-1]), self.original]
        self.change = change[change.any(axis=1)]
        self.patterns = list(self._walk(network, [self.image], rows))

    def _walk(self, network, sources, rows):
        """Each pattern that some point has, as its rows (all at most 0) and its outputs."""
        is_last = len(sources) > len(network.layers)
        affine = network.output if is_last else network.layers[len(sources) - 1]
        units = np.c_[np.zeros((len(affine), len(self.limits))), affine.bias]
        units += sum(sparse.csr_array(matrix) @ sources[source] for source, matrix in affine.weights.items())
        if is_last:
            yield rows, units
            return
        for on, narrower in self._sides(units, [], rows):
            yield from self._walk(network, [*sources, units * np.array(on)[:, None]], narrower)

    def _sides(self, units, on, rows):
        if len(on) == len(units):
            yield on, rows
            return
        unit = units[len(on)]
        ends = unit[:-1, None] * self.limits
        if ends.min(axis=1).sum() + unit[-1] >= 0 or ends.max(axis=1).sum() + unit[-1] <= 0:
            yield from self._sides(units, [*on, ends.mean(axis=1).sum() + unit[-1] > 0], rows)
            return
        for side in (False, True):
            narrower = np.vstack([rows, -unit if side else unit])
            if _linear(np.zeros(len(self.limits)), narrower, self.limits) is not None:
                yield from self._sides(units, [*on, side], narrower)

    def greatest_lead(self, targets):
        return -self._least(targets, -1e3, None)

    def least_distance(self, targets, margin, norm):
        return self._least(targets, margin, norm)

    def _least(self, targets, margin, norm):
        return min(
            self._optimum(rows, np.delete(outputs, targets, axis=0) - outputs[target], margin, norm)
            for rows, outputs in self.patterns
            for target in targets
        )

    def _optimum(self, rows, behind, margin, norm):
        """Over w, the size of each pixel's change, the largest of those sizes, and the lead."""
        count, pixels = len(self.limits), len(self.change)
        columns = np.eye(count + pixels + 3)
        sizes, largest, lead, one = columns[count:-3], *columns[-3:]
        lift, (ball_norm, radius) = np.vstack([columns[:count], one]), self.ball
        change = self.change @ lift
        rows = [rows @ lift, behind @ lift + lead, change - sizes, -change - sizes, sizes - largest]
        rows += [sizes.sum(axis=0) - radius * one] if ball_norm == 1 else []
        limits = [*self.limits, *[(0, min(radius, 9))] * (pixels + 1), (margin, 1e3)]
        cost = {None: -lead, 1: sizes.sum(axis=0)}.get(norm, largest)[:-1]
        start = _linear(cost, np.vstack(rows), limits)
        if start is None or 2 not in (norm, ball_norm):
            return math.inf if start is None else cost @ start
        return _curved(None if norm == 2 else cost, np.vstack(rows), limits, change, self.ball, start)


def _pixels(original, domain):
    varies = (domain.upper > domain.lower).ravel()
    image = np.c_[np.eye(original.size)[:, varies], original.ravel() * ~varies]
    return image, np.c_[domain.lower.ravel(), domain.upper.ravel()][varies], np.zeros((0, image.shape[1]))


def _kernels(original, domain):
    """Odd sizes only. The last weight is 1 less the others."""
    taps = np.eye(domain.height * domain.width).reshape(-1, 1, domain.height, domain.width)
    seen = np.array([signal.correlate(original, tap, "same", "direct").ravel() for tap in taps]).T
    count = len(taps) - 1
    return (
        np.c_[seen[:, :-1] - seen[:, -1:], seen[:, -1]],
        np.tile([0.0, 1.0], (count, 1)),
        np.r_[np.ones(count), -1][None],
    )


def _linear(cost, rows, limits):
    result = optimize.milp(
        cost, bounds=optimize.Bounds(*np.transpose(limits)), constraints=(rows[:, :-1], -np.inf, -rows[:, -1])
    )
    return result.x if result.status == 0 else None


def _curved(cost, rows, limits, change, ball, start):
    """Without a `cost`, the Euclidean length of the change is minimised."""

    def square(point):
        return np.sum((change @ np.r_[point, 1]) ** 2)

    def slope(point):
        return 2 * (change @ np.r_[point, 1]) @ change[:, :-1]

    conditions = [
        {"type": "ineq", "fun": lambda point: -rows @ np.r_[point, 1], "jac": lambda _: -rows[:, :-1]}
    ]
    if ball[0] == 2:
        conditions.append(
            {
                "type": "ineq",
                "fun": lambda point: ball[1] ** 2 - square(point),
                "jac": lambda point: -slope(point),
            }
        )
    function, gradient = (square, slope) if cost is None else (cost.__matmul__, lambda _: cost)
    result = optimize.minimize(
        function, start, jac=gradient, bounds=limits, constraints=conditions, method="SLSQP", tol=1e-13
    )
    if min(np.min(condition["fun"](result.x)) for condition in conditions) < -1e-7:
        return math.inf
    return math.sqrt(result.fun) if cost is None else result.fun
