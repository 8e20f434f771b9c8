import itertools

import numpy as np
import pytest
from scipy.stats import binomtest, multinomial

from solver.statistics.paired import Paired

SMALL = [(first, second) for first, second in itertools.product(range(13), repeat=2) if first + second]


def test_the_p_value_is_scipys_binomial_test():
    for first, second in [*SMALL, (400, 470), (49_000, 50_000)]:
        expected = binomtest(first, first + second).pvalue
        assert Paired(100_000, first, second).p_value == pytest.approx(expected, rel=1e-9)


def test_with_no_discordant_pair_nothing_is_shown_and_the_interval_is_not_a_point():
    same = Paired(100, 0, 0)
    assert (same.p_value, same.leader(), same.difference) == (1, 0, 0)
    limit = binomtest(0, 100).proportion_ci().high
    assert same.interval() == pytest.approx((-limit, limit))


def test_the_interval_holds_the_estimate_and_agrees_with_the_test():
    for first, second in SMALL:
        paired = Paired(30, first, second)
        low, high = paired.interval()
        assert -1 <= low <= paired.difference <= high <= 1
        assert paired.leader() == (low > 0) - (high < 0)


@pytest.mark.parametrize("pairs", [5, 20, 60])
def test_the_interval_covers_the_true_difference_at_least_as_often_as_it_says(pairs):
    tables = np.array([(b, c, pairs - b - c) for b in range(pairs + 1) for c in range(pairs + 1 - b)])
    low, high = np.array([Paired(pairs, b, c).interval() for b, c, _ in tables]).T
    for discord, lean in itertools.product([0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99], np.linspace(0.5, 1, 11)):
        chances = multinomial.pmf(tables, pairs, [discord * lean, discord * (1 - lean), 1 - discord])
        truth = discord * (2 * lean - 1)
        assert chances[(low <= truth) & (truth <= high)].sum() >= 0.95
