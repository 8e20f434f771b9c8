from fractions import Fraction
from itertools import product
from math import comb

import pytest
from scipy.stats import hypergeom

from solver.statistics.sampling import Sample, expected_width, sampled_accuracy


def chance(population, marked, drawn, hits):
    return Fraction(comb(marked, hits) * comb(population - marked, drawn - hits), comb(population, drawn))


def limits(contested, drawn, broken, left_open, confidence=0.95):
    """On the number of broken cases, where every case is contested."""
    sample = Sample(contested, contested, contested, drawn, broken, left_open)
    low, high = sampled_accuracy(sample, confidence).interval
    return round(contested * (1 - high)), round(contested * (1 - low))


def test_a_worked_example():
    found = sampled_accuracy(Sample(cases=1000, standing=900, contested=300, drawn=100, broken=60, open=10))
    assert found.interval == (0.669, 0.745)
    assert found.beyond == pytest.approx((0.631, 0.778), abs=5e-4)
    assert found.estimate == (0.69, 0.72)
    assert found.unjudged == 0.6


@pytest.mark.parametrize(("contested", "drawn"), [(1, 1), (7, 3), (12, 11), (16, 2), (30, 9), (40, 1)])
def test_the_limits_are_those_of_exact_arithmetic(contested, drawn):
    def tail(marked, counts):
        return sum(chance(contested, marked, drawn, hits) for hits in counts) > Fraction(1, 40)

    for broken, left_open in product(range(drawn + 1), repeat=2):
        if broken + left_open <= drawn:
            least = min(each for each in range(contested + 1) if tail(each, range(broken, drawn + 1)))
            most = max(each for each in range(contested + 1) if tail(each, range(broken + left_open + 1)))
            assert limits(contested, drawn, broken, left_open) == (least, most)


@pytest.mark.parametrize("confidence", [0.8, 0.95])
@pytest.mark.parametrize(("contested", "drawn"), [(5, 2), (9, 4), (14, 7), (20, 5), (25, 10)])
def test_coverage_is_nominal_even_if_the_open_cases_are_the_worst_possible(contested, drawn, confidence):
    possible = [(broken, left) for broken in range(drawn + 1) for left in range(drawn - broken + 1)]
    found = {each: limits(contested, drawn, *each, confidence) for each in possible}

    def always_covers(truth, hits):
        seen = [found[broken, left] for broken, left in possible if broken <= hits <= broken + left]
        return all(least <= truth <= most for least, most in seen)

    for truth in range(contested + 1):
        covered = [hits for hits in range(drawn + 1) if always_covers(truth, hits)]
        assert sum(chance(contested, truth, drawn, hits) for hits in covered) >= confidence


@pytest.mark.parametrize("shares", [(0.1, 0.1, 0.7, 0.1), (0.4, 0.3, 0.2, 0.1), (0.0, 0.9, 0.05, 0.05)])
def test_coverage_beyond_the_test_set(shares):
    """Every test set of ten cases, each of them safe, contested but sound, contested and broken, or lost."""
    cases, coverage = 10, 0.0
    for safe, sound, broken in product(range(cases + 1), repeat=3):
        if (lost := cases - safe - sound - broken) < 0:
            continue
        weight = comb(cases, safe) * comb(cases - safe, sound) * comb(broken + lost, lost)
        for share, count in zip(shares, (safe, sound, broken, lost), strict=True):
            weight *= share**count
        contested, drawn = sound + broken, min(4, sound + broken)
        for hits in range(max(0, drawn - sound), min(drawn, broken) + 1) if weight > 1e-4 else []:
            low, high = sampled_accuracy(Sample(cases, cases - lost, contested, drawn, hits, 0), 0.8).beyond
            coverage += weight * chance(contested, broken, drawn, hits) * (low <= sum(shares[:2]) <= high)
    assert coverage >= 0.8


@pytest.mark.parametrize(
    ("sample", "expected"),
    [
        (Sample(100, 90, 30, 0, 0, 0), (0.6, 0.9)),
        (Sample(100, 90, 30, 10, 0, 10), (0.6, 0.9)),
        (Sample(100, 90, 30, 30, 12, 0), (0.78, 0.78)),
        (Sample(100, 90, 30, 30, 12, 5), (0.73, 0.78)),
        (Sample(100, 90, 0, 0, 0, 0), (0.9, 0.9)),
        (Sample(100, 0, 0, 0, 0, 0), (0, 0)),
    ],
)
def test_with_no_sampling_error_the_interval_is_the_plain_range(sample, expected):
    found = sampled_accuracy(sample)
    assert found.interval == found.estimate == expected
    assert 0 <= found.beyond.low <= expected[0] <= expected[1] < found.beyond.high <= 1


def test_a_large_frame_agrees_with_scipy():
    least, most = limits(100_000, 2000, 700, 50)
    assert hypergeom.sf(699, 100_000, least - 1, 2000) <= 0.025 < hypergeom.sf(699, 100_000, least, 2000)
    assert hypergeom.cdf(750, 100_000, most + 1, 2000) <= 0.025 < hypergeom.cdf(750, 100_000, most, 2000)


@pytest.mark.parametrize(
    "counts", [(0, 0, 0, 0, 0, 0), (9, 5, 6, 0, 0, 0), (9, 9, 5, 3, 2, 2), (9, 9, 5, 3, 2, -1)]
)
def test_impossible_counts_are_refused(counts):
    with pytest.raises(ValueError, match="must fit"):
        Sample(*counts)


def test_the_expected_width_is_that_of_the_guessed_outcome():
    assert expected_width(1000, 300, 100, broken_share=2 / 3, open_share=0.1) == pytest.approx(0.745 - 0.669)
    assert expected_width(1000, 300, 0) == pytest.approx(0.3)
    assert expected_width(1000, 5000, 9000) == 0
