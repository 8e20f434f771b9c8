"""Arithmetic on sparse affine maps. Each step adds its own rounding error to the drift."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from solver.verify.network import UNDERFLOW, UNIT_ROUNDOFF, Affine
from solver.verify.products import Matrix

MAX_ENTRIES = 20_000_000  # in all the layers together; keeps a worker within its memory


def require_room(entries: float) -> None:
    if entries > MAX_ENTRIES:
        raise NotImplementedError(f"the network is too large, with over {MAX_ENTRIES:,} connections")


def source(index: int, size: int) -> Affine:
    return Affine({index: sparse.eye_array(size, format="csr")}, np.zeros(size), np.zeros(size))


def constant(values: np.ndarray) -> Affine:
    return Affine({}, values.astype(np.float64).ravel(), np.zeros(values.size))


def sparsified(affine: Affine) -> Affine:
    """A map of an assembled network, whose matrices may be dense, in the form that this module works on."""
    weights = {index: sparse.csr_array(matrix) for index, matrix in affine.weights.items()}
    return Affine(weights, affine.bias, affine.drift)


def transform(matrix: Matrix, affine: Affine) -> Affine:
    """matrix @ affine. The matrix's entries may themselves be off by up to 8 roundings."""
    matrix = sparse.csr_array(matrix, dtype=np.float64)
    for inner in affine.weights.values():
        products = np.diff(inner.indptr)[matrix.indices].sum()
        require_room(min(products, matrix.shape[0] * inner.shape[1]))
    roundings = np.diff(matrix.indptr).max(initial=0) + 8
    drift = abs(matrix) @ (affine.drift + roundings * UNIT_ROUNDOFF * affine.mass) + UNDERFLOW
    weights = {index: matrix @ inner for index, inner in affine.weights.items()}
    return Affine(weights, matrix @ affine.bias, drift)


def scale(factors: np.ndarray | float, affine: Affine) -> Affine:
    return transform(sparse.diags_array(np.full(len(affine), np.ravel(factors), np.float64)), affine)


def add(left: Affine, right: Affine) -> Affine:
    weights = dict(left.weights)
    for index, matrix in right.weights.items():
        weights[index] = weights[index] + matrix if index in weights else matrix
    drift = left.drift + right.drift + UNIT_ROUNDOFF * (left.mass + right.mass)
    return Affine(weights, left.bias + right.bias, drift)


def negate(affine: Affine) -> Affine:
    return Affine({index: -matrix for index, matrix in affine.weights.items()}, -affine.bias, affine.drift)


def subtract(left: Affine, right: Affine) -> Affine:
    return add(left, negate(right))


def stack(parts: Sequence[Affine]) -> Affine:
    """The units of all the parts, one part after another."""
    widths = {index: matrix.shape[1] for part in parts for index, matrix in part.weights.items()}
    weights = {
        index: sparse.vstack(
            [part.weights.get(index, sparse.csr_array((len(part), width))) for part in parts], format="csr"
        )
        for index, width in widths.items()
    }
    bias = np.concatenate([part.bias for part in parts])
    return Affine(weights, bias, np.concatenate([part.drift for part in parts]))
