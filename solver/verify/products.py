"""Multiplying by a layer's matrix in whichever form is fastest: dense, sparse, or as dense tiles."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

Matrix = Any  # a numpy array or a scipy CSR array; scipy ships no types

_DENSE_FROM = 0.06  # the share of non-zeros at which a dense product overtakes a sparse one
_TILED_BELOW = 0.25
_TILED_FROM_ENTRIES = 20_000
_TILE_ENTRIES = 500  # smaller tiles cost more in Python than they save
_TILE_PRODUCTS = 10_000  # a tile must multiply this many numbers to beat the sparse product


@dataclass(frozen=True)
class Tile:
    """Rows that read the same columns, as all of a convolution's filters do at one position."""

    rows: np.ndarray
    columns: np.ndarray
    weights: np.ndarray


@dataclass(frozen=True)
class Tiles:
    shape: tuple[int, int]
    parts: Sequence[Tile]

    def forward(self, values: np.ndarray) -> np.ndarray:
        by_column, result = (
            np.ascontiguousarray(values.T),
            np.zeros((self.shape[0], len(values)), values.dtype),
        )
        for tile in self.parts:
            result[tile.rows] = tile.weights @ by_column[tile.columns]
        return result.T

    def backward(self, coefficients: np.ndarray) -> np.ndarray:
        by_row = np.ascontiguousarray(coefficients.T)
        result = np.zeros((self.shape[1], len(coefficients)), coefficients.dtype)
        for tile in self.parts:
            result[tile.columns] += tile.weights.T @ by_row[tile.rows]
        return result.T

    def among(self, rows: np.ndarray, columns: np.ndarray, dtype: type) -> "Tiles":
        row_places, column_places, parts = np.cumsum(rows) - 1, np.cumsum(columns) - 1, []
        for tile in self.parts:
            down, across = rows[tile.rows], columns[tile.columns]
            weights = tile.weights[down].compress(across, axis=1).astype(dtype, copy=False)
            parts.append(Tile(row_places[tile.rows[down]], column_places[tile.columns[across]], weights))
        return Tiles((int(rows.sum()), int(columns.sum())), parts)


@dataclass(frozen=True)
class Plain:
    matrix: Matrix

    def forward(self, values: np.ndarray) -> np.ndarray:
        return (self.matrix @ values.T).T

    def backward(self, coefficients: np.ndarray) -> np.ndarray:
        return (self.matrix.T @ coefficients.T).T


Part = Tiles | Plain  # a piece of a product, for values that are stored a unit at a time


class Product:
    """The forms differ only in the order of their sums, which the allowance for rounding does not depend on."""

    def __init__(self, matrix: Matrix) -> None:
        self.tiles = _tiles(matrix) if sparse.issparse(matrix) and _may_tile(matrix) else []
        self.matrix = matrix.toarray() if not self.tiles and _is_crowded(matrix) else matrix

    def forward(self, values: np.ndarray) -> np.ndarray:
        """values [N, columns] @ matrix.T"""
        if not self._tiles_pay(len(values)):
            return values @ self.matrix.T
        return Tiles(self.matrix.shape, self.tiles).forward(values.astype(np.float64, copy=False))

    def backward(self, coefficients: np.ndarray) -> np.ndarray:
        """coefficients [N, rows] @ matrix"""
        if not self._tiles_pay(len(coefficients)):
            return coefficients @ self.matrix
        return Tiles(self.matrix.shape, self.tiles).backward(coefficients.astype(np.float64, copy=False))

    def _tiles_pay(self, count: int) -> bool:
        return bool(self.tiles) and count * self.matrix.nnz >= _TILE_PRODUCTS * len(self.tiles)

    def among(self, rows: np.ndarray | None, columns: np.ndarray, dtype: type = np.float64) -> Part:
        """The rows and columns that two masks keep."""
        rows = np.ones(self.matrix.shape[0], dtype=bool) if rows is None else rows
        if self.tiles:
            return Tiles(self.matrix.shape, self.tiles).among(rows, columns, dtype)
        matrix = self.matrix if rows.all() else self.matrix[np.flatnonzero(rows)]
        return Plain(
            (matrix if columns.all() else matrix[:, np.flatnonzero(columns)]).astype(dtype, copy=False)
        )


def compact(matrix: Matrix) -> Matrix:
    """Dense if that is plainly faster. A matrix that may be tiled stays sparse, which keeps its pattern."""
    return matrix.toarray() if _is_crowded(matrix) and not _may_tile(matrix) else matrix


def dense(matrix: Matrix) -> np.ndarray:
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def _is_crowded(matrix: Matrix) -> bool:
    return sparse.issparse(matrix) and matrix.nnz >= _DENSE_FROM * matrix.shape[0] * matrix.shape[1]


def _may_tile(matrix: Matrix) -> bool:
    return _TILED_FROM_ENTRIES <= matrix.nnz < _TILED_BELOW * matrix.shape[0] * matrix.shape[1]


def _tiles(matrix: Matrix) -> list[Tile]:
    """Tiles that cover the matrix, or none if they would be too small to help."""
    matrix = matrix.copy()
    matrix.sum_duplicates()  # also sorts each row's columns
    starts = matrix.indptr
    groups: dict[bytes, list[int]] = {}
    for row in np.flatnonzero(np.diff(starts)).tolist():
        groups.setdefault(matrix.indices[starts[row] : starts[row + 1]].tobytes(), []).append(row)
        if len(groups) * _TILE_ENTRIES > matrix.nnz:
            return []
    return [_tile(matrix, np.array(rows)) for rows in groups.values()]


def _tile(matrix: Matrix, rows: np.ndarray) -> Tile:
    starts = matrix.indptr[rows]
    entries = starts[:, None] + np.arange(matrix.indptr[rows[0] + 1] - starts[0])
    return Tile(rows, matrix.indices[entries[0]].astype(np.intp), matrix.data[entries])
