"""Upper limits on the ReLUs when the inputs lie in a simplex, as a blur's weights do.

On a simplex, a convex function is at most the mixture of its values at the corners (Behl et al. 2021). A ReLU
of the first layer is convex. A deeper one has an input P - N with both parts convex, so relu + N = max(P, N)
is convex too. For a max pool this gives the exact envelope, where big-M rows leave a wide gap.
"""

import numpy as np
from scipy import linalg, sparse

from solver.verify.network import Network
from solver.verify.program import Program
from solver.verify.reduction import Reduced

_MAX_INPUTS, _MAX_UNITS = 256, 2_000  # the rows are dense
_ROUNDING = 1e-9  # far more than the relative error of the sums here


def with_envelopes(program: Program, reduced: Reduced) -> Program:
    """The first columns must be the inputs, then the ReLUs' outputs. Without a simplex nothing is added."""
    network, ball = reduced.network, reduced.bounds.ball
    inputs, units = network.widths[0], sum(network.widths[1:])
    if ball is None or ball.norm != 1 or ball.centre.any() or reduced.bounds.inputs.lower.any():
        return program
    if not (0 < units <= _MAX_UNITS and inputs <= _MAX_INPUTS and 0 < ball.radii[0] < np.inf):
        return program
    radius, on_relus = ball.radii[0], _on_relus(network)
    at_corners = _relus_at(network, radius * np.eye(inputs + 1, inputs, k=-1))
    reach = max(reduced.bounds.reach.item(), at_corners.max(), radius)
    # The network stands for the true one only up to its drift, both at the corners and in between.
    errors = _propagated(on_relus, np.concatenate([layer.drift for layer in network.layers]) * reach)
    convex = _convex_sums(on_relus)
    heights = convex @ at_corners.T
    slopes = (heights[:, 1:] - heights[:, :1]) / radius
    slack = convex @ (2 * errors + _ROUNDING * reach)
    limited = program.with_rows(
        sparse.csr_array(np.hstack([-slopes, convex])), -np.inf, heights[:, 0] + slack
    )
    return limited if limited.is_well_scaled() else program


def _on_relus(network: Network) -> np.ndarray:
    """[units, units], strictly lower triangular: the weight of each ReLU's output in each later one's input."""
    starts = np.cumsum([0, *network.widths[1:]])
    weights = np.zeros((starts[-1], starts[-1]))
    for depth, layer in enumerate(network.layers):
        for source in filter(None, layer.weights):
            block = sparse.csr_array(layer.weights[source]).toarray()
            weights[starts[depth] : starts[depth + 1], starts[source - 1] : starts[source]] = block
    return weights


def _relus_at(network: Network, points: np.ndarray) -> np.ndarray:
    """[N, units] at `points` [N, inputs]."""
    values = [points]
    for layer in network.layers:
        values.append(np.maximum(layer.evaluate(values), 0))
    return np.hstack(values[1:])


def _propagated(on_relus: np.ndarray, own: np.ndarray) -> np.ndarray:
    """Row by row, total = own + |on_relus| @ total."""
    return linalg.solve_triangular(-np.abs(on_relus), own, lower=True, unit_diagonal=True, check_finite=False)


def _convex_sums(on_relus: np.ndarray) -> np.ndarray:
    """[units, units]: relu + N for each unit, where N takes each earlier ReLU's own N, and its output if subtracted."""
    return np.eye(len(on_relus)) + _propagated(on_relus, np.maximum(-on_relus, 0))
