"""A reduced network as a mixed-integer program (Tjeng, Xiao and Tedrake 2019).

Every rounding error widens a row, so no true point is cut off.
"""

import numpy as np
from scipy import sparse

from solver.verify.box import Box
from solver.verify.envelopes import with_envelopes
from solver.verify.network import Affine
from solver.verify.norms import with_ball
from solver.verify.products import Matrix
from solver.verify.program import Program, join, over, terms
from solver.verify.propagation import Bounds, interval
from solver.verify.reduction import Reduced


def encode(reduced: Reduced, outputs: np.ndarray, ceiling: float) -> Program:
    """Minimise the greatest of some outputs, among the points where it is at most `ceiling`.

    The columns are those of `encode_layers`, with the objective before the binaries.
    """
    target = reduced.network.output.rows(np.asarray(outputs))
    ranges = interval(target, reduced.bounds)
    floor, top = min(ranges.lower.max(), ceiling), min(ranges.upper.max(), ceiling)
    program, (objective,) = _with_units(reduced).with_columns(Box(np.array([floor]), np.array([top])))
    weights, offsets = linear_form(reduced, target)
    skipped = sparse.csr_array((len(target), objective - weights.shape[1]))
    program = program.with_rows(
        sparse.hstack([-weights, skipped, np.ones((len(target), 1))]), offsets.lower, np.inf
    )
    return _completed(program, reduced).minimising(objective)


def encode_layers(reduced: Reduced) -> Program:
    """No cost. The columns are the inputs, the ReLUs' outputs, their inputs, their binaries, then the ball's own."""
    return _completed(_with_units(reduced), reduced)


def linear_form(reduced: Reduced, affine: Affine) -> tuple[Matrix, Box]:
    """Weights on the first columns, and the range of what `affine` adds to their product."""
    blocks = [
        sparse.csr_array(affine.weights.get(source, (len(affine), width)))
        for source, width in enumerate(reduced.network.widths)
    ]
    error = affine.drift * reduced.bounds.reach.item()
    return sparse.hstack(blocks, format="csr"), Box(affine.bias - error, affine.bias + error)


def within_ball(program: Program, bounds: Bounds) -> Program:
    """The first columns must be the inputs."""
    if (ball := bounds.ball) is None:
        return program
    return with_ball(program, np.arange(ball.centre.size), ball.centre[0], ball.norm, ball.radii[0])


def _completed(program: Program, reduced: Reduced) -> Program:
    return within_ball(with_envelopes(_with_switches(program, reduced), reduced), reduced.bounds)


def _units(reduced: Reduced) -> tuple[Box, np.ndarray, np.ndarray]:
    """The range of each ReLU's input, the column of its output, and the column of its input."""
    ranges = join([reduced.bounds.inputs[:, :0], *reduced.bounds.layers])
    outputs = reduced.network.widths[0] + np.arange(len(ranges))
    return ranges, outputs, outputs + len(ranges)


def _with_units(reduced: Reduced) -> Program:
    ranges, _, _ = _units(reduced)
    program = over(join([reduced.bounds.inputs, ranges.rectified(), ranges]))
    if not len(ranges):
        return program
    weights, offsets = zip(*(linear_form(reduced, layer) for layer in reduced.network.layers), strict=True)
    definitions, sides = (
        sparse.hstack([-sparse.vstack(weights), sparse.eye_array(len(ranges))]),
        join([*offsets]),
    )
    return program.with_rows(definitions, sides.lower, sides.upper)


def _with_switches(program: Program, reduced: Reduced) -> Program:
    """With z in lower..upper and a binary `on`: h >= z, h <= z - lower * (1 - on), and h <= upper * on."""
    ranges, outputs, inputs = _units(reduced)
    program, on = program.with_columns(Box(np.zeros(len(ranges)), np.ones(len(ranges))), integral=True)
    program = program.with_rows(terms((outputs, 1), (inputs, -1)), 0, np.inf)
    program = program.with_rows(
        terms((outputs, 1), (inputs, -1), (on, -ranges.lower)), -np.inf, -ranges.lower
    )
    return program.with_rows(terms((outputs, 1), (on, -ranges.upper)), -np.inf, 0)
