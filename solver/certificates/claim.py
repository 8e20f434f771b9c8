"""What a certificate has to prove about one case. None of it is read from the certificate."""

from dataclasses import dataclass

import numpy as np

from solver.certificates.bounds import Lines, Ranges, least
from solver.certificates.network import Network
from solver.certificates.regions import Box


@dataclass(frozen=True)
class Claim:
    """Throughout the threat set, each rival's output is below that of some other class plus the margin."""

    network: Network
    rivals: list[int]  # in rising order
    margin: float

    @property
    def others(self) -> np.ndarray:
        """The classes that are no failure, the label among them, in rising order."""
        return np.delete(np.arange(len(self.network.output.bias)), self.rivals)

    def rules_out(
        self, rivals: np.ndarray, shares: np.ndarray, region: Box, ranges: Ranges, lines: Lines
    ) -> np.ndarray:
        """[rows]: whether each of `rivals` [rows] is proved not to win, by `shares` [rows, others] of 0 or more.

        Where it wins, every other - rival + margin is at most 0, and so is any sum of shares of them.
        """
        network, totals = self.network, shares.sum(axis=1)
        rows = np.zeros((len(network.output.bias), len(rivals)))
        rows[self.others], rows[rivals, np.arange(len(rivals))] = shares.T, -totals
        lower = least(network, region, ranges, network.output, rows, lines)
        margins = self.margin * totals * (1 - network.rounding)
        return np.isfinite(margins) & (lower > -margins)
