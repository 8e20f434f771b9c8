"""A distance as a column of a program: exact in norms 1 and inf, and by tangent cuts in norm 2.

Norm 2 takes the extended form of Vielma, Dunning, Huchette and Lubin (2017). A change d has a length of at
most t when there are shares s with d[i]**2 <= s[i] * t and sum(s) <= t. Each of these small cones has its own
tangents, so a few rounds of cuts do the work of exponentially many tangents to the whole ball.
"""

from dataclasses import replace

import numpy as np

from solver.verify.box import Box
from solver.verify.network import UNIT_ROUNDOFF
from solver.verify.program import Euclidean, Program, row, terms

_ROUND_UP = 1 + 1e-9  # far more than the rounding of a norm
_TOLERANCE = 2e-7  # twice that of HiGHS for a row, so that each new cut is one that it must act on


def with_ball(
    program: Program, columns: np.ndarray, centre: np.ndarray, norm: float, radius: float
) -> Program:
    """Only the points whose `columns` lie within `radius` of `centre`."""
    if radius >= _longest(program.columns[columns], centre, norm):
        return program
    return _with_length(program, columns, centre, norm, Box(np.array([radius]), np.array([radius])))[0]


def with_distance(
    program: Program, columns: np.ndarray, centre: np.ndarray, norm: float, limit: float
) -> tuple[Program, int]:
    """A new column, up to `limit`, that is at least the distance of `columns` from `centre`; and its index."""
    longest = min(limit, _longest(program.columns[columns], centre, norm))
    return _with_length(program, columns, centre, norm, Box(np.zeros(1), np.array([longest])))


def with_cuts(program: Program, point: np.ndarray) -> Program:
    """Cut off a point that breaks a Euclidean limit. If it breaks none, this is the same program."""
    for limit in program.euclidean:
        change = point[limit.columns] - limit.centre
        length = float(np.linalg.norm(change))
        if length > point[limit.length] + _TOLERANCE * max(length, 1):
            program = _with_tangents(program, limit, change / length, point)
    return program


def _longest(ranges: Box, centre: np.ndarray, norm: float) -> float:
    furthest: np.ndarray = np.maximum(ranges.upper - centre, centre - ranges.lower)
    return float(np.linalg.norm(furthest, norm)) * _ROUND_UP


def _with_length(
    program: Program, columns: np.ndarray, centre: np.ndarray, norm: float, lengths: Box
) -> tuple[Program, int]:
    program, (length,) = program.with_columns(lengths)
    limit = {1: _limit_sum, 2: _limit_squares, np.inf: _limit_each}[norm]
    return limit(program, columns, centre, length), length


def _limit_each(program: Program, columns: np.ndarray, centre: np.ndarray, length: int) -> Program:
    ranges = program.columns[columns]
    rises, falls = ranges.upper > centre, ranges.lower < centre
    program = program.with_rows(terms((columns[rises], 1), (length, -1)), -np.inf, centre[rises])
    return program.with_rows(terms((columns[falls], 1), (length, 1)), centre[falls], np.inf)


def _limit_sum(program: Program, columns: np.ndarray, centre: np.ndarray, length: int) -> Program:
    """A column that can move either way is split into a rise and a fall. The others need only their sign."""
    ranges = program.columns[columns]
    signs = (ranges.upper > centre) * 1.0 - (ranges.lower < centre)
    split = (ranges.upper > centre) & (ranges.lower < centre)
    program, rises = _with_lengths(program, (ranges.upper - centre)[split])
    program, falls = _with_lengths(program, (centre - ranges.lower)[split])
    program = program.with_rows(
        terms((columns[split], 1), (rises, -1), (falls, 1)), centre[split], centre[split]
    )
    total = row(np.r_[columns, rises, falls, length], np.r_[signs, np.ones(2 * len(rises)), -1])
    return program.with_rows(total, -np.inf, _dot_rounded_up(signs, centre))


def _limit_squares(program: Program, columns: np.ndarray, centre: np.ndarray, length: int) -> Program:
    """The shares are stored times their number, or HiGHS's tolerance on each cut would add up."""
    count = len(columns)
    program, shares = _with_lengths(program, np.full(count, count * program.columns.upper[length]))
    program = program.with_rows(row(np.r_[shares, length], np.r_[np.ones(count), -count]), -np.inf, 0)
    return replace(program, euclidean=(*program.euclidean, Euclidean(columns, centre, shares, length)))


def _with_tangents(program: Program, limit: Euclidean, direction: np.ndarray, point: np.ndarray) -> Program:
    """For a unit `direction` u: u @ d <= t, and s[i] >= 2 u[i] d[i] - u[i]**2 t wherever `point` breaks it."""
    count = len(direction)
    on_change = 2 * count * direction
    on_length = on_change**2 / (4 * count) * (1 + 8 * UNIT_ROUNDOFF)
    least = on_change * (point[limit.columns] - limit.centre) - on_length * point[limit.length]
    broken = point[limit.shares] < least - _TOLERANCE
    tangents = terms((limit.columns, on_change), (limit.shares, -1), (limit.length, -on_length))[broken]
    program = program.with_rows(tangents, -np.inf, np.nextafter(on_change * limit.centre, np.inf)[broken])
    whole = row(np.r_[limit.columns, limit.length], np.r_[direction, -_ROUND_UP])
    return program.with_rows(whole, -np.inf, _dot_rounded_up(direction, limit.centre))


def _with_lengths(program: Program, longest: np.ndarray) -> tuple[Program, np.ndarray]:
    return program.with_columns(Box(np.zeros(len(longest)), longest * _ROUND_UP))


def _dot_rounded_up(left: np.ndarray, right: np.ndarray) -> float:
    return float(left @ right + 2 * (len(left) + 2) * UNIT_ROUNDOFF * (np.abs(left) @ np.abs(right)))
