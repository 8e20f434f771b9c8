"""Tensors as affine functions of the inputs and of earlier ReLUs. `combine` does all the arithmetic."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from solver.certificates.network import ROUNDOFF, UNDERFLOW, Layer, Uncheckable

_MAX_TERMS = 50_000_000
_DENSE_FROM = 0.2  # the share of weights that are not 0


@dataclass(frozen=True)
class Form:
    """Each entry is a row of `matrix` @ [1, *values], give or take drift * reach as in a `Layer`."""

    matrix: Any  # a scipy CSR array, as wide as the values were many when it was made
    drift: np.ndarray
    shape: tuple[int, ...]

    @property
    def places(self) -> np.ndarray:
        """Each entry's row, in the tensor's shape."""
        return np.arange(len(self.drift)).reshape(self.shape)

    def at(self, places: np.ndarray) -> "Form":
        return Form(self.matrix[places.ravel()], self.drift[places.ravel()], places.shape)

    def as_layer(self, first_unit: int) -> Layer:
        weights, bias = self.matrix[:, 1:], self.matrix[:, [0]].toarray().ravel()
        reads = slice(weights.indices.min(), weights.indices.max() + 1) if weights.nnz else slice(0, 0)
        weights = weights[:, reads]
        weights = weights.toarray() if weights.nnz >= _DENSE_FROM * math.prod(weights.shape) else weights
        return Layer(slice(first_unit, first_unit + len(bias)), reads, weights, bias, self.drift)


def values(first: int, shape: tuple[int, ...]) -> Form:
    """So many of the values, just as they are."""
    size = math.prod(shape)
    return Form(sparse.eye_array(size, 1 + first + size, k=1 + first, format="csr"), np.zeros(size), shape)


def constant(array: Any) -> Form:
    column = np.asarray(array, np.float64).reshape(-1, 1)
    return Form(sparse.csr_array(column), np.zeros(len(column)), np.shape(array))


def joined(*parts: Form) -> Form:
    """All the parts' entries in one flat tensor, so that place -1 is the last part's last."""
    width = max(part.matrix.shape[1] for part in parts)
    matrices = [
        sparse.csr_array((each.data, each.indices, each.indptr), shape=(each.shape[0], width))
        for each in (part.matrix for part in parts)
    ]
    drift = np.concatenate([part.drift for part in parts])
    return Form(sparse.vstack(matrices, format="csr"), drift, drift.shape)


def combine(form: Form, places: np.ndarray, weights: Any) -> Form:
    """The sums of weights * form[places] along the last axis. Place -1 is padding, and counts as 0.

    Each weight may itself be off by up to 8 roundings, and a sum of n products adds n more.
    """
    places, weights = np.broadcast_arrays(places, np.asarray(weights, np.float64))
    if places.size > _MAX_TERMS:
        raise Uncheckable("the network is too large")
    present, shape = places >= 0, places.shape[:-1]
    starts = np.r_[0, present.sum(axis=-1).ravel().cumsum()]
    sums = sparse.csr_array((weights[present], places[present], starts), (math.prod(shape), len(form.drift)))
    sizes = sparse.csr_array((np.abs(sums.data), sums.indices, sums.indptr), sums.shape)
    rounding = (places.shape[-1] + 9) * ROUNDOFF * abs(form.matrix).sum(axis=1)
    return Form(sums @ form.matrix, sizes @ (form.drift + rounding) + UNDERFLOW, shape)


def weighted(*terms: tuple[Any, Form]) -> Form:
    """The sum of factor * tensor over the terms, entry by entry, with broadcasting."""
    starts = np.cumsum([0, *(len(form.drift) for _, form in terms[:-1])])
    places = [form.places + start for (_, form), start in zip(terms, starts, strict=True)]
    spread = np.broadcast_arrays(*places, *(factor for factor, _ in terms))
    whole = joined(*(form for _, form in terms))
    return combine(whole, np.stack(spread[: len(terms)], axis=-1), np.stack(spread[len(terms) :], axis=-1))
