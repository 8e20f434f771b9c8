"""A reduced network as a mixed-integer program (Tjeng, Xiao and Tedrake 2019)."""

import numpy as np
from scipy import sparse

from solver.verify.box import Box
from solver.verify.highs import Program
from solver.verify.network import Affine
from solver.verify.products import Matrix
from solver.verify.propagation import interval
from solver.verify.reduction import Reduced

_TINY = 1e-8  # HiGHS silently drops coefficients of 1e-9 or less
_ROUND_UP = 1 + 1e-6


def encode(reduced: Reduced, outputs: np.ndarray, ceiling: float) -> Program:
    """Minimise the greatest of some outputs, among the points where it is at most `ceiling`.

    The columns are the inputs, the ReLUs' outputs, the ReLUs' inputs, the objective, and a binary for each ReLU.
    Every rounding error widens a row, so no true point is cut off.
    """
    network, bounds = reduced.network, reduced.bounds
    target = network.output.rows(np.asarray(outputs))
    units = _join([bounds.inputs[:, :0], *bounds.layers])
    count = len(units.lower)
    floor = min(interval(target, bounds).lower.max(), ceiling)
    tail = Box(np.r_[floor, np.zeros(count)], np.r_[ceiling, np.ones(count)])
    columns = _join([bounds.inputs, units.rectified(), units, tail])

    affines = [*network.layers, target]
    weights = sparse.vstack([_side_by_side(affine, network.widths) for affine in affines])
    defined = sparse.block_diag([sparse.eye_array(count), np.ones((len(target), 1))])
    definitions = sparse.hstack([-weights, defined, sparse.csr_array((count + len(target), count))])
    bias = np.concatenate([affine.bias for affine in affines])
    error = np.concatenate([affine.drift for affine in affines]) * bounds.reach.item()
    switches, switch_ranges = _relu_rows(units, network.widths[0])
    rows = _join(
        [Box(bias - error, np.r_[(bias + error)[:count], np.full(len(target), np.inf)]), switch_ranges]
    )
    matrix, rows = _fold_tiny(sparse.vstack([definitions, switches], format="csr"), rows, columns)

    position = np.arange(matrix.shape[1]) - (matrix.shape[1] - count - 1)
    return Program(matrix, rows, columns, cost=(position == 0) * 1.0, integral=position > 0)


def _join(boxes: list[Box]) -> Box:
    lower = np.concatenate([box.lower.ravel() for box in boxes])
    return Box(lower, np.concatenate([box.upper.ravel() for box in boxes]))


def _side_by_side(affine: Affine, widths: list[int]) -> Matrix:
    blocks = [
        affine.weights.get(source, np.zeros((len(affine), width))) for source, width in enumerate(widths)
    ]
    return sparse.csr_array(np.hstack(blocks))


def _relu_rows(units: Box, inputs: int) -> tuple[Matrix, Box]:
    """With z in lower..upper and a binary `on`: h >= z, h <= z - lower * (1 - on), and h <= upper * on."""
    count = len(units.lower)
    one, skip, objective = (
        sparse.eye_array(count),
        sparse.csr_array((count, inputs)),
        sparse.csr_array((count, 1)),
    )
    matrix = sparse.block_array(
        [
            [skip, one, -one, objective, None],
            [skip, one, -one, objective, sparse.diags_array(-units.lower)],
            [skip, one, None, objective, sparse.diags_array(-units.upper)],
        ]
    )
    zero, endless = np.zeros(count), np.full(count, np.inf)
    return matrix, Box(np.r_[zero, -endless, -endless], np.r_[endless, -units.lower, zero])


def _fold_tiny(matrix: Matrix, rows: Box, columns: Box) -> tuple[Matrix, Box]:
    """Remove tiny coefficients, and widen each row by the most that they could have contributed."""
    tiny = matrix.copy()
    tiny.data = np.where(np.abs(matrix.data) <= _TINY, matrix.data, 0)
    spill = abs(tiny) @ columns.magnitude * _ROUND_UP
    lower = np.where(spill > 0, np.nextafter(rows.lower - spill, -np.inf), rows.lower)
    upper = np.where(spill > 0, np.nextafter(rows.upper + spill, np.inf), rows.upper)
    kept = matrix - tiny
    kept.eliminate_zeros()
    return kept, Box(lower, upper)
