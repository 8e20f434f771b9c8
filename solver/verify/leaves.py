"""The best slopes and multipliers for one branch, read from the duals of its linear program.

They are only a proposal, like those from gradient ascent: `branches.prove` works out what they are worth.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from solver.verify import highs
from solver.verify.ascent import lines_of
from solver.verify.box import Box
from solver.verify.branches import Branches
from solver.verify.sketch import Sketch

_PENALTY = 1e5  # the cost of breaking a split; with it even an empty branch has an optimum, and so duals
_FAR = 1e8
_TINY = 1e-8  # HiGHS refuses smaller coefficients

Solve = Callable[[highs.Program], highs.Solution]


@dataclass(frozen=True)
class Solved:
    branch: Branches
    point: np.ndarray  # [1, inputs] of the sketch: where the relaxation is least


def solve_branch(sketch: Sketch, branch: Branches, solve: Solve) -> Solved | None:
    """None if the solver gives no optimum. A ball counts as its box."""
    outputs = np.flatnonzero(branch.shares[0])
    solution = solve(_program(sketch, branch, outputs))
    if solution.point is None or solution.duals is None:
        return None
    on_units, shares = solution.duals[: len(sketch)], np.zeros(branch.shares.shape)
    shares[0, outputs] = solution.duals[len(sketch) : len(sketch) + len(outputs)]
    on_relus = shares[0] @ sketch.outputs.on_relus + on_units @ sketch.units.on_relus
    sides = branch.sides[0]
    slopes = np.divide(on_units, on_relus, out=np.zeros(len(sketch)), where=on_relus > 0)
    duals = np.where(sides == 0, slopes, sides * ((sides > 0) * on_relus - on_units))
    point = solution.point[None, : len(sketch.centre)].astype(np.float32)
    return Solved(replace(branch, duals=duals[None], shares=shares), point)


def _program(sketch: Sketch, branch: Branches, outputs: np.ndarray) -> highs.Program:
    """The columns are the inputs, the ReLUs' outputs, their inputs, the greatest output, and the worst breach."""
    sides, count = branch.sides[0], len(sketch)
    lines = lines_of(sketch, sides, np.ones(count))
    one, scores = sparse.eye_array(count), sketch.outputs
    matrix = sparse.block_array(
        [
            [-sketch.units.on_inputs, -sketch.units.on_relus, one, None, None],
            [-scores.on_inputs[outputs], -scores.on_relus[outputs], None, np.ones((len(outputs), 1)), None],
            [None, one, _diagonal(-lines.lower), None, None],
            [None, one, _diagonal(-lines.upper), None, None],
            [None, None, _diagonal(sides), None, np.ones((count, 1))],
        ],
        format="csr",
        dtype=np.float64,
    )
    matrix.data[np.abs(matrix.data) <= _TINY] = 0
    matrix.eliminate_zeros()
    zero, endless, bias = np.zeros(count), np.full(count, np.inf), sketch.units.bias
    rows = Box(
        np.r_[bias, scores.bias[outputs], zero, -endless, zero],
        np.r_[bias, np.full(len(outputs), np.inf), endless, lines.gap, endless],
    )
    edges, far = np.ones(len(sketch.centre)), np.full(count, _FAR)
    columns = Box(np.r_[-edges, -far * (sides != 0), -far, -_FAR, 0], np.r_[edges, far, far, _FAR, _FAR])
    cost = np.r_[np.zeros(matrix.shape[1] - 2), 1, _PENALTY]
    return highs.Program(matrix, rows, columns, cost, np.zeros(len(cost), dtype=bool))


def _diagonal(entries: np.ndarray) -> sparse.coo_array:
    positions = np.arange(len(entries))
    return sparse.coo_array((entries, (positions, positions)), shape=(len(entries), len(entries)))
