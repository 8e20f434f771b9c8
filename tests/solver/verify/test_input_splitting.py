import itertools
import math

import numpy as np
import pytest
from scipy.optimize import linprog

from solver.budget import Budget
from solver.models import load_model
from solver.verify import Box, Verdict, decide, descent, overtaking, translate
from solver.verify.ball import Ball
from solver.verify.cell_bounds import bound_clauses, relax
from solver.verify.cells import Cells, share_of
from solver.verify.input_splitting import split_inputs, time_allowed
from solver.verify.propagation import Bounds, propagate
from solver.verify.relaxation import adaptive
from solver.verify.subspace import subspace_of
from tests.support.networks import LAYER_KINDS, LAYER_SHAPE, dense_network, network_with, random_layers

SQUARE = Box(-np.ones((1, 2)), np.ones((1, 2)))
MEMBERS = [np.array([0, 1, 2]), np.array([3])]


def carry_on():
    pass


def least_shortfall(weights, biases):
    """The least, over SQUARE and MEMBERS, of a clause's greatest output: one LP for each pattern of the ReLUs."""
    least = np.inf
    for pattern in itertools.product(*(itertools.product([0, 1], repeat=len(bias)) for bias in biases[:-1])):
        matrix, offset, sides, limits = np.float64(weights[0]), np.float64(biases[0]), [], []
        for on, weight, bias in zip(map(np.array, pattern), weights[1:], biases[1:], strict=True):
            sides.append(np.c_[(1 - 2 * on)[:, None] * matrix, np.zeros(len(on))])
            limits.append((2 * on - 1) * offset)
            matrix, offset = weight @ (on[:, None] * matrix), weight @ (on * offset) + bias
        for own in MEMBERS:
            rows = np.vstack([*sides, np.c_[matrix[own], -np.ones(len(own))]])
            bounds = [(-1, 1), (-1, 1), (None, None)]
            result = linprog([0, 0, 1], rows, np.concatenate([*limits, -offset[own]]), bounds=bounds)
            least = min(least, result.fun if result.status == 0 else np.inf)
    return least


def network_of(weights, biases):
    return translate(load_model(dense_network(weights, biases)).raw(), (np.shape(weights[0])[1],))


def shifted(network, shift):
    return network.scoring(np.eye(len(network.output)), np.full(len(network.output), shift))


def split(network, known, members, takes=True, seconds=math.inf):
    """The least of the bounds, and the points that were offered."""
    offered = []
    lower = split_inputs(
        network,
        propagate(network, known, adaptive),
        members,
        budget=Budget(seconds),
        offer=lambda point: offered.append(point) or takes,
        checkpoint=carry_on,
    )
    return lower.min(), offered


def slice_of(kind):
    """A network with a layer of this kind, and a flat box in which two of its inputs vary."""
    network = translate(load_model(network_with(kind)), LAYER_SHAPE)
    point = np.random.default_rng(0).random((1, math.prod(LAYER_SHAPE)))
    radius = np.isin(np.arange(point.size), [5, 26]) * 3.0
    return network, Box(point - radius, point + radius)


@pytest.mark.parametrize("seed", range(10))
def test_verdicts_agree_with_enumeration_on_both_sides_of_the_boundary(seed):
    weights, biases = random_layers([2, 3, 3, 4], seed)
    network, least = network_of(weights, biases), least_shortfall(weights, biases)
    lower, offered = split(shifted(network, 1e-4 - least), Bounds(SQUARE), MEMBERS)
    assert 0 < lower <= 1e-4 and not offered
    unsafe = shifted(network, -1e-4 - least)
    lower, (witness,) = split(unsafe, Bounds(SQUARE), MEMBERS)
    assert lower <= 0 and np.abs(witness).max() <= 1
    assert min(unsafe.evaluate(witness[None])[0, own].max() for own in MEMBERS) <= 1e-9


@pytest.mark.parametrize("kind", LAYER_KINDS)
def test_no_sampled_point_escapes_a_cell_s_bounds(kind):
    whole, box = slice_of(kind)
    space, rng = (
        subspace_of(whole, propagate(whole, Bounds(box), adaptive), carry_on),
        np.random.default_rng(1),
    )
    cells = Cells(space.bounds.inputs, space.bounds.layers, np.zeros((1, 1)), np.zeros(1, int))
    for axis in (0, 1, 0, 1):
        cells = cells.halved(np.full(len(cells), axis), 1)
    points = rng.uniform(cells.inputs.lower, cells.inputs.upper, (100, len(cells), 2))
    greatest = whole.evaluate(np.array([*map(space.embed, points.reshape(-1, 2))]))[:, :2].max(axis=1)
    greatest, network = (
        greatest.reshape(100, -1) - np.median(greatest),
        shifted(space.network, -np.median(greatest)),
    )
    with np.errstate(all="ignore"):
        relaxed = relax(network, cells, space.reach, None, carry_on)
        found = bound_clauses(network, relaxed, np.arange(len(cells)), np.tile([0, 1], (len(cells), 1)))
    remains = ((found.remaining.lower <= points) & (points <= found.remaining.upper)).all(axis=2)
    assert (found.lower <= greatest).all()
    assert remains[greatest <= 0].all()


@pytest.mark.parametrize("seed", range(6))
def test_a_deep_network_s_rarest_sampled_value_is_never_ruled_out(seed):
    network = network_of(*random_layers([3, 12, 12, 12, 12, 2], seed))
    cube = Box(-np.ones((1, 3)), np.ones((1, 3)))
    least = network.evaluate(np.random.default_rng(seed).uniform(-1, 1, (20_000, 3))).max(axis=1).min()
    lower, _ = split(shifted(network, -least), Bounds(cube), [np.array([0, 1])], takes=False)
    assert lower <= 0


@pytest.mark.parametrize(("norm", "greatest"), [(1, 1.0), (2, math.sqrt(2))])
def test_only_the_points_in_a_ball_count(norm, greatest):
    network = network_of([np.vstack([np.eye(2), -np.eye(2)]), -np.ones((1, 4))], [np.zeros(4), [0]])
    known = Bounds(SQUARE, (), Ball(SQUARE.lower, SQUARE.upper, np.zeros((1, 2)), norm, 1.0))
    assert split(shifted(network, greatest + 0.01), known, [np.array([0])])[0] > 0
    _, (witness,) = split(shifted(network, greatest - 0.01), known, [np.array([0])])
    assert np.linalg.norm(witness, norm) <= 1


@pytest.mark.parametrize("norm", [1, 2])
def test_a_cell_s_share_of_a_ball_loses_no_point(norm):
    rng = np.random.default_rng(0)
    ball = Ball(SQUARE.lower, SQUARE.upper, np.array([[0.2, -0.1]]), norm, 0.7)
    cells = Box(*np.sort(rng.uniform(-1, 1, (2, 200, 2)), axis=0))
    points, shares = rng.uniform(cells.lower, cells.upper, (500, 200, 2)), share_of(ball, cells)
    kept = np.linalg.norm(points - shares.centre, norm, axis=2) <= shares.radii
    kept &= ((shares.lower <= points) & (points <= shares.upper)).all(axis=2)
    assert kept[np.linalg.norm(points - ball.centre, norm, axis=2) <= 0.7].all()
    assert (shares.radii < 0).any()


@pytest.mark.parametrize("height", [0.0, 1e-14, -1.0])
def test_ties_and_refused_points_end_the_search_with_no_proof(height):
    network = network_of(
        [np.vstack([np.eye(2), -np.eye(2)]), np.ones((1, 4))], [[0.3, 0.1, -0.3, -0.1], [height]]
    )
    assert split(network, Bounds(SQUARE), [np.array([0])], takes=False)[0] <= 0


def test_a_passed_deadline_proves_nothing():
    network = shifted(network_of(*random_layers([2, 3, 4], 0)), 100)
    assert split(network, Bounds(SQUARE), MEMBERS, seconds=0) == (-np.inf, [])


def test_decide_branches_on_inputs_only_where_few_vary():
    network, box = slice_of("residual")
    points = np.random.default_rng(0).uniform(box.lower, box.upper, (20_000, box.lower.size))
    outputs = network.evaluate(points)
    lead = (outputs[:, 1] - outputs[:, 0]).max()
    shaped = Box(box.lower.reshape(1, *LAYER_SHAPE), box.upper.reshape(1, *LAYER_SHAPE))
    decision = decide(
        network, shaped, overtaking(0, [1], 3, lead + 0.02), time_limit=60, accept=lambda point: True
    )
    assert (decision.verdict, decision.method) == (Verdict.PROVED, "branching on inputs")
    assert time_allowed(Bounds(Box(np.zeros((1, 784)), np.ones((1, 784)))), 60) == 0


def test_descent_finds_what_sampling_cannot():
    centre = np.random.default_rng(0).uniform(-1, 1, 50)
    distance = network_of(
        [np.vstack([np.eye(50), -np.eye(50)]), np.ones((1, 100))], [np.r_[-centre, centre], [-2]]
    )
    box = Box(-np.ones((1, 50)), np.ones((1, 50)))
    points = descent.falsify(distance, box, np.array([[0]]), np.random.default_rng(0), carry_on)
    assert np.abs(points - centre).sum(axis=1).min() < 2
