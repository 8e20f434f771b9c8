"""How far another machine's arithmetic may differ from the recorded, and what follows if it decides otherwise."""

from typing import Any

import numpy as np

from evalsite.audit.checking.account import Account
from solver.encoding import TOP_LEVEL, Encoding, exact_levels

OUTPUTS = 1e-4
"""As a share of the largest output, or of 1 if that is more."""
DRAWS = 0.002
"""The share of a random system's draws that may fall on the other side of a boundary."""
PIXELS = 0.005
"""The share of a transformed 8-bit picture's values that may round the other way."""
FLOAT_PIXEL = 1e-6
INEXACT = "inexact"
"""Counts the inputs whose decisions are the recorded ones, though their last bits are not."""
SAME_ARITHMETIC = "Rounding does not explain it: this machine reproduces every other output to the last bit."


def are_close(claimed: Any, found: Any, share: float = OUTPUTS, scale: Any = None) -> bool:
    """Of numbers, lists of numbers, or None. By default the scale is that of `found`."""
    if claimed is None or found is None or np.shape(claimed) != np.shape(found):
        return claimed is None and found is None
    largest = np.abs(found if scale is None else scale).max(initial=1.0)
    return bool((np.abs(np.subtract(claimed, found)) <= share * largest).all())


def are_close_counts(claimed: int, found: int, draws: int) -> bool:
    return 0 <= claimed <= draws and abs(claimed - found) <= max(1, DRAWS * draws)


def are_close_pictures(stored: np.ndarray, rendered: np.ndarray, encoding: Encoding) -> bool:
    if encoding is Encoding.FLOAT32:
        return bool(np.abs(stored - rendered).max() <= FLOAT_PIXEL)
    gaps = np.abs(exact_levels(stored) - exact_levels(rendered)) / TOP_LEVEL
    return bool(gaps.max() <= 1 / TOP_LEVEL and np.count_nonzero(gaps) <= max(1, PIXELS * gaps.size))


def settle_ties(account: Account) -> None:
    """A tie is excused only on a machine whose arithmetic is seen to differ elsewhere. It is still listed."""
    if account.counts[INEXACT]:
        return
    for tie in account.ties:
        account.add(tie.kind, tie.file, f"{tie.message} {SAME_ARITHMETIC}", tie.case)
    account.ties.clear()
