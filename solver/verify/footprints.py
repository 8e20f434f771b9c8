"""How far the inputs can move a second convolution, worked forwards from each input's footprint.

An input reaches a few units of the first layer and, through them, a few of the second. Multiplying just those
takes far less arithmetic than substituting each unit back through its receptive field.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from solver.verify.products import Matrix

_MAX_ENTRIES = 8_000_000
_BLOCK_ENTRIES = 200_000  # products that stay in the processor's cache


@dataclass(frozen=True)
class Footprint:
    """Some inputs, all of which are read by the same units."""

    inputs: np.ndarray
    firsts: np.ndarray
    seconds: np.ndarray
    into_first: np.ndarray  # [firsts, inputs], float32
    into_second: np.ndarray  # [firsts, seconds], float32


def footprints_of(first: Matrix, second: Matrix) -> list[Footprint] | None:
    """From two sparse matrices. None if the footprints overlap too much to be worth keeping."""
    by_input, by_first = first.T.tocsr(), second.T.tocsr()
    by_input.sum_duplicates()
    groups: dict[bytes, list[int]] = {}
    for index in np.flatnonzero(np.diff(by_input.indptr)).tolist():
        readers = by_input.indices[by_input.indptr[index] : by_input.indptr[index + 1]]
        groups.setdefault(readers.tobytes(), []).append(index)
    footprints, entries = [], 0
    for inputs in groups.values():
        firsts, into_first = _occupied(by_input[inputs])
        seconds, into_second = _occupied(by_first[firsts])
        footprints.append(Footprint(np.array(inputs), firsts, seconds, into_first.T, into_second))
        entries += into_second.size
        if entries > _MAX_ENTRIES:
            return None
    return footprints


def _occupied(matrix: Matrix) -> tuple[np.ndarray, np.ndarray]:
    """The columns in use, and those columns as a dense matrix."""
    columns = np.flatnonzero(np.bincount(matrix.indices, minlength=matrix.shape[1]))
    return columns, matrix.toarray()[:, columns].astype(np.float32)


def spread_forwards(
    footprints: Sequence[Footprint], radii: np.ndarray, live: np.ndarray, slopes: np.ndarray, width: int
) -> np.ndarray:
    """[width, N]: |second @ diag(slopes) @ first| @ radii for each case, in float32.

    `radii` is [inputs, N]. `slopes` has a row for each unit that the mask `live` keeps; the others' are 0.
    """
    cases, position = radii.shape[1], np.cumsum(live) - 1
    spread = np.zeros((width, cases), np.float32)
    for footprint in footprints:
        kept = live[footprint.firsts]
        gates, weights = slopes[position[footprint.firsts[kept]]], footprint.into_second[kept].T
        step = max(_BLOCK_ENTRIES // (max(*weights.shape, 1) * cases), 1)
        for start in range(0, len(footprint.inputs) if weights.size else 0, step):
            block = slice(start, start + step)
            moves = (
                footprint.into_first[kept, block].T[:, :, None] * gates * radii[footprint.inputs[block], None]
            )
            moved = weights @ moves
            spread[footprint.seconds] += np.abs(moved, out=moved).sum(axis=0)
    return spread
