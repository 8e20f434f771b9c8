"""Programs whose rows are added as they turn out to be needed: cutting planes, and outer approximation."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from solver.verify.box import Box
from solver.verify.norms import with_cuts
from solver.verify.program import BASIC, Basis, Program, Solution, Status

Run = Callable[[Program, Basis | None], Solution]  # solves the linear part of a program
# Adds rows that a point breaks, or returns the same program.
Separate = Callable[[Program, np.ndarray], Program]

_MAX_ROUNDS = 200
_ROOT_ROUNDS = 8
_GAP = 1e-6


def cut(
    program: Program,
    run: Run,
    separate: Separate = with_cuts,
    basis: Basis | None = None,
    rounds: int = _MAX_ROUNDS,
) -> tuple[Program, Solution]:
    """The last LP that was solved, and its solution, which has a point only if that breaks no row (Kelley 1960)."""
    solution = run(program, basis)
    for rounds_left in range(rounds, -1, -1):
        if solution.status != Status.OPTIMAL or solution.point is None:
            return program, replace(solution, point=None)
        tighter = separate(program, solution.point)
        if tighter is program:
            return program, solution
        if rounds_left:
            program, solution = tighter, run(tighter, solution.basis)
    return program, replace(solution, status=Status.UNKNOWN, point=None)


def approximate(program: Program, run: Run, target: float) -> Solution:
    """Solve a program that has Euclidean limits, stopping early at a cost of `target` (Duran and Grossmann 1986).

    Each MIP is a relaxation. If its point breaks a limit, its binaries are fixed and the rest is solved by cuts,
    which gives a true point and keeps the next MIP from overrating those binaries again.
    """
    if not program.integral.any():
        _, solution = cut(program, run)
        return replace(
            solution, duals=None if solution.duals is None else solution.duals[: len(program.rows)]
        )
    program, _ = _learn(program, program.relaxed(), run, _ROOT_ROUNDS)
    best, least, bound = None, np.inf, -np.inf
    for _ in range(_MAX_ROUNDS):
        relaxed = run(program, None)
        if relaxed.point is None:
            return _without_new_point(relaxed, best, bound)
        bound, tighter = max(bound, relaxed.bound), with_cuts(program, relaxed.point)
        if tighter is program:
            is_better = program.cost @ relaxed.point <= least
            return Solution(relaxed.status, relaxed.point if is_better else best, bound)
        program, point = _learn(tighter, _fixed(tighter, relaxed.point), run, _MAX_ROUNDS)
        if point is not None and program.cost @ point < least:
            best, least = point, program.cost @ point
        if best is not None and least <= max(target, bound + _GAP * max(abs(least), 1)):
            return Solution(Status.TARGET_REACHED if least <= target else Status.OPTIMAL, best, bound)
    return Solution(Status.UNKNOWN, best, bound)


def _without_new_point(relaxed: Solution, best: np.ndarray | None, bound: float) -> Solution:
    """Infeasibility is not believed once a true point is known."""
    if relaxed.status == Status.INFEASIBLE:
        return relaxed if best is None else Solution(Status.UNKNOWN, best, bound)
    return Solution(relaxed.status, best, max(bound, relaxed.bound))


def _fixed(program: Program, point: np.ndarray) -> Program:
    lower = np.where(program.integral, point.round(), program.columns.lower)
    upper = np.where(program.integral, point.round(), program.columns.upper)
    return replace(program.relaxed(), columns=Box(lower, upper))


def _learn(program: Program, linear: Program, run: Run, rounds: int) -> tuple[Program, np.ndarray | None]:
    """`program` with the cuts that mattered in solving `linear`, which has the same rows; and the optimum."""
    solved, solution = cut(linear, run, rounds=rounds)
    if solution.basis is not None and solution.status != Status.INFEASIBLE:
        needed = (solution.basis.rows != BASIC) | (np.arange(len(solved.rows)) < len(program.rows))
        solved = solved.keeping(np.flatnonzero(needed))
    return replace(program, matrix=solved.matrix, rows=solved.rows), solution.point
