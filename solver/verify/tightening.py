"""Ranges of the ReLUs' inputs by the three methods of Tjeng, Xiao and Tedrake (2019), for one case."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from solver.verify import mip, outer
from solver.verify.box import Box
from solver.verify.highs import Runner
from solver.verify.network import Network
from solver.verify.program import Basis, Program, proved_bound
from solver.verify.propagation import Bounds, interval, propagate
from solver.verify.reduction import TooLarge, reduce
from solver.verify.relaxation import adaptive

_CUT_ROUNDS = 3
_SOLVER_SLACK = 1e-5  # taken off a bound that HiGHS reports: ten times its feasibility tolerance


@dataclass(frozen=True)
class Tightened:
    bounds: Bounds
    solver_attested: bool = False  # some range rests on HiGHS's word


def by_intervals(network: Network, region: Bounds) -> Tightened:
    bounds = region.before(0)
    for layer in network.layers:
        bounds = bounds.then(interval(layer, bounds))
    return Tightened(bounds)


def by_programs(
    network: Network, region: Bounds, run: Runner, checkpoint: Callable[[], None], *, integral: bool
) -> Tightened:
    """Linear bounds, then an LP for each unit that is still unstable, then if `integral` a MIP.

    `run.options["time_limit"]` is for each solve. Units that `run.budget` leaves no time for keep their range.
    """
    bounds, attested = propagate(network, region, adaptive, checkpoint), False
    for depth, layer in enumerate(network.layers):
        units = np.flatnonzero(bounds.layers[depth].unstable[0])
        # Linear bounds are already exact for a layer that reads only the input.
        if not any(layer.weights) or not len(units) or run.budget.spent:
            continue
        prefix = Network(network.input_shape, network.layers[:depth], layer.rows(units))
        try:
            narrower = _Narrower(prefix, bounds.before(depth), run, checkpoint, integral)
        except TooLarge:
            break
        layers = [*bounds.layers]
        layers[depth] = narrower.narrow(layers[depth], units)
        bounds = propagate(network, replace(bounds, layers=tuple(layers)), adaptive, checkpoint)
        attested |= narrower.attested
    return Tightened(bounds, attested)


class _Narrower:
    """Bounds each output of `prefix`. The LPs differ only in their cost, so each starts from the last's basis."""

    def __init__(
        self, prefix: Network, bounds: Bounds, run: Runner, checkpoint: Callable[[], None], integral: bool
    ) -> None:
        reduced = reduce(prefix, bounds, np.eye(len(prefix.output)), checkpoint)
        self.program = mip.encode_layers(reduced)
        self.weights, self.offsets = mip.linear_form(reduced, reduced.network.output)
        self.run, self.integral = run, integral and bool(self.program.integral.any())
        self.basis: Basis | None = None
        self.attested = False

    def narrow(self, ranges: Box, units: np.ndarray) -> Box:
        """`ranges` [1, layer's units], in which `units` are the prefix's outputs."""
        lower, upper = ranges.lower.copy(), ranges.upper.copy()
        for output, unit in enumerate(units):
            if self.run.budget.spent:
                break
            cost = np.zeros_like(self.program.cost)
            cost[: self.weights.shape[1]] = self.weights[[output]].toarray()
            upper[0, unit] = -self._least(-cost, -self.offsets.upper[output], -upper[0, unit])
            if upper[0, unit] > 0:  # the other end of a unit that is always off does not matter
                lower[0, unit] = self._least(cost, self.offsets.lower[output], lower[0, unit])
        return Box(lower, upper)

    def _least(self, cost: np.ndarray, offset: float, known: float) -> float:
        """A lower bound on cost @ x + offset that is no worse than the one `known`."""
        program = replace(self.program, cost=cost)
        proved = max(known, np.nextafter(self._by_lp(program) + offset, -np.inf))
        if proved >= 0 or not self.integral:
            return proved
        claimed = self._one_solve()(program).bound + offset
        claimed -= _SOLVER_SLACK * max(abs(claimed), 1)
        self.attested |= bool(claimed > proved)
        return claimed if claimed > proved else proved

    def _by_lp(self, program: Program) -> float:
        solved, solution = outer.cut(
            program.relaxed(), self._one_solve(), basis=self.basis, rounds=_CUT_ROUNDS
        )
        self.basis = solution.basis if len(solved.rows) == len(program.rows) else None
        return -np.inf if solution.duals is None else proved_bound(solved, solution.duals)

    def _one_solve(self) -> Runner:
        options = dict(self.run.options)
        seconds = float(options.pop("time_limit", np.inf))
        return Runner(self.run.budget.capped(seconds), options)
