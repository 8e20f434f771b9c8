"""Comparing two systems on the same cases, by a yes-or-no outcome."""

from dataclasses import dataclass

from scipy.special import betainc

from solver.intervals import clopper_pearson

RISK = 0.05


@dataclass(frozen=True)
class Paired:
    """Only the pairs that disagree say which system has the outcome more often."""

    pairs: int
    only_first: int
    only_second: int

    @property
    def discordant(self) -> int:
        return self.only_first + self.only_second

    @property
    def difference(self) -> float:
        """The first system's share, less the second's."""
        return (self.only_first - self.only_second) / self.pairs if self.pairs else 0.0

    @property
    def p_value(self) -> float:
        """McNemar's exact test, two-sided: the discordant pairs against tosses of a fair coin."""
        fewer = min(self.only_first, self.only_second)
        if 2 * fewer >= self.discordant - 1:
            return 1.0
        return min(1.0, 2 * float(betainc(self.discordant - fewer, fewer + 1, 0.5)))

    def leader(self, risk: float = RISK) -> int:
        """1 if the first system has the outcome more often than chance explains, -1 if the second has, else 0."""
        if self.p_value >= risk:
            return 0
        return 1 if self.only_first > self.only_second else -1

    def interval(self, risk: float = RISK) -> tuple[float, float]:
        """Limits for `difference`, which leave out 0 exactly when the test rejects.

        The difference is the chance of discord times (2 * lean - 1), where the lean is the chance that a discordant
        pair favours the first. These are its extremes over the Clopper-Pearson limits of both, so they err wide.
        """
        discord = clopper_pearson(self.discordant, self.pairs, risk)
        lean = clopper_pearson(self.only_first, self.discordant, risk)
        corners = [chance * (2 * share - 1) for chance in discord for share in lean]
        return min(corners), max(corners)
