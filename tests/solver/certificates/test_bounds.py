import itertools
from fractions import Fraction

import numpy as np
import pytest
from scipy import optimize

from solver.certificates import bounds
from solver.certificates.reading import read_network
from solver.certificates.regions import Ball, Box
from solver.models import load_model
from solver.system import System
from tests.support.networks import dense_network, random_layers

exactly = np.vectorize(lambda number: Fraction(float(number)), otypes=[object])


def exact_layers(weights, biases, point):
    """Each layer before its ReLU, in rational arithmetic."""
    values = exactly(point)
    for matrix, bias in zip(weights, biases, strict=True):
        yield (units := exactly(matrix) @ values + exactly(bias))
        values = np.maximum(units, 0)


@pytest.mark.parametrize("radius", [0, 1e-15, 0.3])
@pytest.mark.parametrize("seed", range(8))
def test_bounds_hold_in_exact_arithmetic_whatever_the_advice(seed, radius):
    """On a point, a bound without its allowance for rounding would be wrong half the time."""
    (weights, biases), rng = random_layers((3, 5, 4, 6), seed), np.random.default_rng(seed)
    network = read_network(System(load_model(dense_network(weights, biases, (1, 1, 3)))), (1, 1, 3))
    centre, rows = rng.random(3), rng.normal(size=(6, 20))
    box = Box(centre - radius, centre + radius)
    wild = rng.normal(size=(3, 9, 20)) * 10.0 ** rng.integers(-3, 9, size=20)
    with np.errstate(all="ignore"):
        ranges = bounds.narrow(
            network, box, bounds.unknown(network), lambda _: bounds.plain_lines(rng.random(9), False)
        )
    for point in [centre, *map(np.array, itertools.product(*zip(box.lower, box.upper, strict=True)))][
        : 9 if radius else 1
    ]:
        *hidden, outputs = exact_layers(weights, biases, point)
        units = np.concatenate(hidden)
        sides = np.where(units > 0, 1, -1)[:, None] * rng.integers(2, size=(9, 20))
        lower = bounds.least(
            network, box, ranges, network.output, rows, bounds.Lines(rng.random(9) < 0.5, *wild, sides)
        )
        assert (exactly(ranges.lower) <= units).all() and (units <= exactly(ranges.upper)).all()
        assert (exactly(lower) <= outputs @ exactly(rows)).all()


@pytest.mark.parametrize("norm", [1, 2])
@pytest.mark.parametrize("seed", range(5))
def test_the_least_on_part_of_a_ball_is_that_of_an_optimiser(norm, seed):
    rng = np.random.default_rng(seed)
    centre, coefficients = rng.random(5), rng.normal(size=5) * [1, 1, 1, 1, seed % 2]
    ball = Ball(np.zeros(5), np.ones(5), centre, norm, 0.2 + 0.4 * seed).halves(0, centre[0] + 0.1)[1]
    # The variables are each input's rise and fall from the centre.
    rises = zip(np.maximum(ball.lower - centre, 0), ball.upper - centre, strict=True)
    limits = [*rises, *((0, fall) for fall in np.maximum(centre - ball.lower, 0))]
    found = optimize.minimize(
        lambda moves: coefficients @ (centre + moves[:5] - moves[5:]),
        np.array(limits)[:, 0],
        bounds=limits,
        constraints={"type": "ineq", "fun": lambda moves: ball.radius**norm - np.sum(moves**norm)},
        tol=1e-12,
    )
    with np.errstate(all="ignore"):
        assert ball.least(coefficients[:, None]) == pytest.approx(found.fun, abs=1e-6)


def test_a_cell_is_empty_only_if_it_misses_the_ball():
    ball = Ball(np.zeros(2), np.ones(2), np.zeros(2), 2, 0.625)
    touching = ball.halves(0, 0.375)[1].halves(1, 0.5)[1]
    assert not touching.is_empty
    assert touching.halves(1, 0.500001)[1].is_empty
