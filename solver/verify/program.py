"""Linear and mixed-integer programs, their solutions, and bounds that do not rest on a solver's word."""

from dataclasses import dataclass, field, replace
from enum import StrEnum

import numpy as np
from scipy import sparse

from solver.verify.box import Box
from solver.verify.network import UNDERFLOW, UNIT_ROUNDOFF
from solver.verify.products import Matrix

_HUGE = 1e9  # beyond this, HiGHS's absolute tolerances are lost in rounding
_TINY = 1e-8  # HiGHS silently drops coefficients of 1e-9 or less
_ROUND_UP = 1 + 1e-6
BASIC = 1  # HiGHS's code for a column, or a row's slack, that is in the basis


class Status(StrEnum):
    INFEASIBLE = "infeasible"
    OPTIMAL = "optimal"
    TARGET_REACHED = "target reached"
    OUT_OF_TIME = "out of time"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Euclidean:
    """|x[columns] - centre| <= x[length], which HiGHS cannot hold and `outer` enforces by cuts."""

    columns: np.ndarray
    centre: np.ndarray
    shares: np.ndarray  # for each of `columns`, a column for its part of the length
    length: int


@dataclass(frozen=True)
class Program:
    """Minimise cost @ x, with x in `columns`, the CSR `matrix` @ x in `rows`, and x whole where `integral`."""

    matrix: Matrix
    rows: Box
    columns: Box
    cost: np.ndarray
    integral: np.ndarray
    euclidean: tuple[Euclidean, ...] = ()

    def is_well_scaled(self) -> bool:
        """HiGHS accepts NaN, and drops a row that has a huge coefficient."""
        sides = np.r_[self.rows.lower[self.rows.lower != -np.inf], self.rows.upper[self.rows.upper != np.inf]]
        numbers = (self.matrix.data, self.columns.magnitude, self.cost, sides)
        return all((np.abs(values) < _HUGE).all() for values in numbers)

    def with_columns(self, ranges: Box, integral: bool = False) -> tuple["Program", np.ndarray]:
        """More columns, at no cost, and their indexes."""
        width, count = len(self.cost), len(ranges)
        wider = replace(
            self,
            matrix=_widened(self.matrix, width + count),
            columns=join([self.columns, ranges]),
            cost=np.r_[self.cost, np.zeros(count)],
            integral=np.r_[self.integral, np.full(count, integral)],
        )
        return wider, width + np.arange(count)

    def with_rows(self, matrix: Matrix, lower: np.ndarray | float, upper: np.ndarray | float) -> "Program":
        """More rows, at the end. `matrix` may leave out the last columns."""
        ranges = Box(np.full(matrix.shape[0], lower, np.float64), np.full(matrix.shape[0], upper, np.float64))
        added, ranges = fold_tiny(_widened(matrix, len(self.cost)), ranges, self.columns)
        stacked = sparse.vstack([self.matrix, added], format="csr")
        return replace(self, matrix=stacked, rows=join([self.rows, ranges]))

    def keeping(self, rows: np.ndarray) -> "Program":
        return replace(self, matrix=self.matrix[rows], rows=self.rows[rows])

    def minimising(self, column: int) -> "Program":
        return replace(self, cost=(np.arange(len(self.cost)) == column) * 1.0)

    def relaxed(self) -> "Program":
        return replace(self, integral=np.zeros_like(self.integral))


@dataclass(frozen=True)
class Basis:
    """HiGHS's status for each column and row. An LP with more rows at the end can still start from it."""

    columns: np.ndarray
    rows: np.ndarray


@dataclass(frozen=True)
class Solution:
    status: Status
    point: np.ndarray | None = None
    bound: float = field(default=-np.inf, compare=False)  # on the cost, by HiGHS's word
    duals: np.ndarray | None = None  # of an LP: one for each row, for `proved_bound`
    basis: Basis | None = None


def over(columns: Box) -> Program:
    """A program with flat `columns`, no rows and no cost."""
    count, no_rows = len(columns), Box(np.zeros(0), np.zeros(0))
    return Program(sparse.csr_array((0, count)), no_rows, columns, np.zeros(count), np.zeros(count, bool))


def terms(*pairs: tuple[np.ndarray | int, np.ndarray | float]) -> Matrix:
    """Rows that have one entry from each pair of (columns, coefficients). Each is [rows], or one for all rows."""
    parts = np.broadcast_arrays(*(part for pair in pairs for part in pair))
    columns, values = np.stack(parts[0::2], axis=1), np.stack(parts[1::2], axis=1).astype(np.float64)
    starts = np.arange(len(columns) + 1) * len(pairs)
    shape = (len(columns), int(columns.max(initial=0)) + 1)
    return sparse.csr_array((values.ravel(), columns.ravel(), starts), shape=shape)


def row(columns: np.ndarray, coefficients: np.ndarray) -> Matrix:
    return sparse.csr_array((coefficients, columns, [0, len(columns)]), shape=(1, int(columns.max()) + 1))


def join(boxes: list[Box]) -> Box:
    lower = np.concatenate([box.lower.ravel() for box in boxes])
    return Box(lower, np.concatenate([box.upper.ravel() for box in boxes]))


def fold_tiny(matrix: Matrix, rows: Box, columns: Box) -> tuple[Matrix, Box]:
    """Remove tiny coefficients, and widen each row by the most that they could have contributed."""
    tiny = matrix.copy()
    tiny.data = np.where(np.abs(matrix.data) <= _TINY, matrix.data, 0)
    spill = abs(tiny) @ columns.magnitude * _ROUND_UP
    lower = np.where(spill > 0, np.nextafter(rows.lower - spill, -np.inf), rows.lower)
    upper = np.where(spill > 0, np.nextafter(rows.upper + spill, np.inf), rows.upper)
    kept = matrix - tiny
    kept.eliminate_zeros()
    return kept, Box(lower, upper)


@np.errstate(all="ignore")  # an overflow ends as no bound
def proved_bound(program: Program, duals: np.ndarray) -> float:
    """A lower bound on the cost that holds for any `duals` [rows] (Neumaier and Shcherbina 2004).

    cost @ x is duals @ (matrix @ x) + (cost - duals @ matrix) @ x, and the ranges bound both terms.
    """
    sides = np.where(duals > 0, program.rows.lower, program.rows.upper)
    usable = np.isfinite(sides) & np.isfinite(duals)
    duals, sides = np.where(usable, duals, 0), np.where(usable, sides, 0)
    reduced_cost, columns = program.cost - duals @ program.matrix, program.columns
    bound = duals @ sides + np.minimum(reduced_cost * columns.lower, reduced_cost * columns.upper).sum()
    on_columns = np.abs(program.cost) + np.abs(duals) @ abs(program.matrix)
    magnitudes = np.abs(duals) @ np.abs(sides) + on_columns @ columns.magnitude
    bound -= 2 * (sum(program.matrix.shape) + 8) * UNIT_ROUNDOFF * magnitudes + UNDERFLOW
    return float(bound) if np.isfinite(bound) else -np.inf


def _widened(matrix: Matrix, width: int) -> Matrix:
    matrix = sparse.csr_array(matrix)
    return sparse.csr_array((matrix.data, matrix.indices, matrix.indptr), shape=(matrix.shape[0], width))
