import itertools
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binomtest

from solver.statistics.funnel import Sampled, failure_rate, keeping_rate, pick, sample_cases


def sample(**counts):
    kinds = {
        "failed": (True, True),
        "right": (True, False),
        "changed": (False, True),
        "open_failing": (None, True),
        "open_right": (None, False),
    }
    return [Sampled(0.01, *kinds[kind]) for kind, count in counts.items() for _ in range(count)]


def test_equal_chances_give_the_exact_binomial_interval():
    drawn = sample(failed=6, right=14, changed=10)
    for rate, count, trials in [(keeping_rate(drawn), 20, 30), (failure_rate(drawn), 6, 20)]:
        assert rate.least == rate.most == pytest.approx(count / trials)
        assert (rate.low, rate.high) == pytest.approx(tuple(binomtest(count, trials).proportion_ci()))


@pytest.mark.parametrize("rate_of", [keeping_rate, failure_rate])
def test_the_bounds_are_the_extremes_of_however_the_unread_resolve(rate_of):
    read, unread = sample(failed=4, right=8, changed=3), sample(open_failing=3, open_right=2)
    endings = [
        rate_of(read + [replace(each, kept=kept) for each, kept in zip(unread, verdicts, strict=True)])
        for verdicts in itertools.product([True, False], repeat=len(unread))
    ]
    rate = rate_of(read + unread)
    assert (rate.least, rate.low) == pytest.approx(np.min([(e.least, e.low) for e in endings], axis=0))
    assert (rate.most, rate.high) == pytest.approx(np.max([(e.most, e.high) for e in endings], axis=0))


def test_too_few_give_no_rate():
    assert keeping_rate(sample(failed=9, open_right=50)) is None
    assert failure_rate(sample(failed=9, changed=50)) is None


def test_weights_recover_the_share_of_all_candidates_where_cases_differ_in_size():
    """The larger a case, the fewer of its candidates keep their label, so an unweighted share would be too high."""
    stream = np.random.default_rng(0)
    sizes = stream.integers(5, 400, 200)
    keeping = np.rint(sizes * (1 - sizes / 450))
    truth, rates = keeping.sum() / sizes.sum(), []
    for seed in range(300):
        cases = sample_cases(range(200), 30, seed)
        drawn = [Sampled(0.15 / sizes[i], bool(stream.integers(sizes[i]) < keeping[i]), False) for i in cases]
        rates.append(keeping_rate(drawn))
    assert np.mean([rate.least for rate in rates]) == pytest.approx(truth, abs=0.02)
    assert np.mean([rate.low <= truth <= rate.high for rate in rates]) >= 0.95


def test_every_case_and_candidate_has_the_same_chance():
    cases = Counter(case for seed in range(1000) for case in sample_cases([3, 5, 8, 13, 21], 2, seed))
    assert all(350 < cases[case] < 450 for case in [3, 5, 8, 13, 21])
    assert all(280 < count < 390 for count in Counter(pick(3, case, 0) for case in range(1000)).values())
    assert sample_cases([1, 2], 30, 0) == {1, 2}
