"""Values that move with a cell's parameters, each kept as a linear function of them with a slack."""

from dataclasses import dataclass

import numpy as np

ALLOWANCE = 2.0**-44
"""Times the size of an operation's terms. It is hundreds of times what float64 loses in one."""


@dataclass(frozen=True)
class Tracks:
    """Value i is within `slack[i]` of `centre[i] + slopes[i] @ t`, where t runs from -1 to 1 across the cell."""

    centre: np.ndarray
    slopes: np.ndarray
    slack: np.ndarray

    @classmethod
    def flat(cls, lower: np.ndarray, upper: np.ndarray, axes: int) -> "Tracks":
        """Values of which only a range is known."""
        lower, upper = lower.astype(np.float64), upper.astype(np.float64)
        tracks = cls((lower + upper) / 2, np.zeros((len(lower), axes)), (upper - lower) / 2)
        return tracks.widened(ALLOWANCE * (1 + tracks.size))

    @classmethod
    def parameter(cls, lower: np.ndarray, upper: np.ndarray, axis: int) -> "Tracks":
        """One of the parameters of the cell from `lower` to `upper` [axes]."""
        slopes = np.diag((upper - lower) / 2)[[axis]]
        tracks = cls((lower + upper)[[axis]] / 2, slopes, np.zeros(1))
        return tracks.widened(ALLOWANCE * (1 + tracks.size))

    def __getitem__(self, values: slice | np.ndarray) -> "Tracks":
        return Tracks(self.centre[values], self.slopes[values], self.slack[values])

    @property
    def swing(self) -> np.ndarray:
        return np.abs(self.slopes).sum(axis=1) + self.slack

    @property
    def size(self) -> np.ndarray:
        return np.abs(self.centre) + self.swing

    def ends(self) -> tuple[np.ndarray, np.ndarray]:
        """An overflow or a NaN becomes no bound."""
        radius = self.swing + ALLOWANCE * self.size
        is_known = np.isfinite(radius)
        return np.where(is_known, self.centre - radius, -np.inf), np.where(
            is_known, self.centre + radius, np.inf
        )

    def then(self, more: "Tracks") -> "Tracks":
        return Tracks(
            np.r_[self.centre, more.centre], np.r_[self.slopes, more.slopes], np.r_[self.slack, more.slack]
        )

    def widened(self, error: np.ndarray | float) -> "Tracks":
        return Tracks(self.centre, self.slopes, self.slack + error)

    def plus(self, other: "Tracks", sign: int = 1) -> "Tracks":
        total = Tracks(
            self.centre + sign * other.centre, self.slopes + sign * other.slopes, self.slack + other.slack
        )
        return total.widened(ALLOWANCE * (self.size + other.size))

    def times(self, other: "Tracks") -> "Tracks":
        """(a + u)(b + v) = ab + bu + av + uv, and the last term goes into the slack."""
        slopes = other.centre[:, None] * self.slopes + self.centre[:, None] * other.slopes
        slack = np.abs(other.centre) * self.slack + np.abs(self.centre) * other.slack
        product = Tracks(self.centre * other.centre, slopes, slack + self.swing * other.swing)
        return product.widened(ALLOWANCE * self.size * other.size)

    def mean(self, counts: np.ndarray) -> "Tracks":
        shares = counts[None] / counts.sum()
        mean = Tracks(shares @ self.centre, shares @ self.slopes, shares @ self.slack)
        return mean.widened(ALLOWANCE * len(counts) * (shares @ self.size))

    def clipped(self) -> "Tracks":
        return self._limited(*self.ends(), ceiling=1)

    def rectified(self, lower: np.ndarray, upper: np.ndarray) -> "Tracks":
        """Through a ReLU, for values that also lie between `lower` and `upper`."""
        return self._limited(lower, upper, np.inf).or_flat(np.maximum(lower, 0), np.maximum(upper, 0))

    def or_flat(self, lower: np.ndarray, upper: np.ndarray) -> "Tracks":
        """A value's known range takes the place of its track if the slack alone is as wide."""
        flat, is_better = Tracks.flat(lower, upper, self.slopes.shape[1]), (upper - lower) / 2 <= self.slack
        return Tracks(
            np.where(is_better, flat.centre, self.centre),
            np.where(is_better[:, None], 0.0, self.slopes),
            np.where(is_better, flat.slack, self.slack),
        )

    def _limited(self, lower: np.ndarray, upper: np.ndarray, ceiling: float) -> "Tracks":
        """Clipped to 0..ceiling. Whatever the slope, clip(x) - slope * x peaks at an end or at a knee."""
        slope = (upper.clip(0, ceiling) - lower.clip(0, ceiling)) / np.where(upper > lower, upper - lower, 1)
        corners = np.stack([lower, upper, np.clip(0, lower, upper), np.clip(ceiling, lower, upper)])
        misses = corners.clip(0, ceiling) - slope * corners
        miss = Tracks.flat(misses.min(axis=0), misses.max(axis=0), self.slopes.shape[1])
        scaled = Tracks(slope * self.centre, slope[:, None] * self.slopes, np.abs(slope) * self.slack)
        return scaled.plus(miss).widened(ALLOWANCE * (1 + np.abs(slope * corners).max(axis=0)))
