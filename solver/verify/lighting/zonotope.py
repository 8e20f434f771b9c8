"""A set of images whose pixels move together."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from solver.verify.lighting.forms import Form
from solver.verify.network import UNDERFLOW, UNIT_ROUNDOFF
from solver.verify.products import Matrix


@dataclass(frozen=True)
class Zonotope:
    """For N cells, the flat images in which input i has the value of tone `tones[i]`.

    Pixels of one tone stay equal, so they share its slack and their coefficients can cancel.
    """

    form: Form
    tones: np.ndarray

    def __getitem__(self, cells: Any) -> "Zonotope":
        return Zonotope(self.form[cells], self.tones)

    def along(self, inputs: np.ndarray) -> "Zonotope":
        kept, tones = np.unique(self.tones[inputs], return_inverse=True)
        return Zonotope(self.form[:, kept], tones)

    def least(self, coefficients: np.ndarray) -> np.ndarray:
        """[N, rows]: lower bounds on `coefficients` [N, rows, inputs] times an image."""
        form, (cells, rows, inputs) = self.form, coefficients.shape
        summed = coefficients.reshape(cells * rows, inputs) @ self._membership
        on_tones = summed.reshape(cells, rows, form.centre.shape[1])
        loss = np.abs(on_tones @ form.slopes).sum(axis=2) + np.vecdot(np.abs(on_tones), form.slack[:, None])
        size = np.abs(coefficients).sum(axis=2) * form.range.magnitude.max(axis=1, initial=0)[:, None]
        error = 8 * (inputs + form.slopes.shape[2] + 8) * UNIT_ROUNDOFF * size + UNDERFLOW
        least = np.vecdot(on_tones, form.centre[:, None]) - (loss + error)
        return np.where(np.isfinite(least), least, -np.inf)

    @cached_property
    def _membership(self) -> Matrix:
        count = len(self.tones)
        shape = count, self.form.centre.shape[1]
        return sparse.csr_array((np.ones(count), self.tones, np.arange(count + 1)), shape)
