"""A linear model behind small Gaussian noise fails with a chance that has a closed form."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from solver.evaluation.choosing import measure_best
from solver.evidence import Case, CleanOutcome, Outcome, attempt_with
from solver.failure import FailureEvent
from solver.intervals import clopper_pearson
from solver.measuring import Sampling, risk_of
from solver.models import load_model
from solver.referee import Referee
from solver.system import System
from solver.system.stages.noise import Noise
from solver.threats.linf import LInf
from tests.support.linear import SHAPE, LinearProblem

SIGMA = 0.05
# Class 1 wins once the first pixel is above a half.
WEIGHTS = np.zeros((2, 36), np.float32)
WEIGHTS[1, 0] = 1
MODEL = load_model(LinearProblem(WEIGHTS, np.array([0.5, 0], np.float32), None, None).onnx())


def failing_with(chance):
    image = np.full(SHAPE, 0.5, np.float32)
    image[0, 0, 0] += SIGMA * stats.norm.ppf(chance)
    return image


def referee(seed=0, cases=1, draws=400, **failure):
    system = System(MODEL, (Noise(sigma=SIGMA),))
    return Referee(system, LInf(epsilon=0.4), FailureEvent(draws=draws, **failure), Sampling(seed, cases, 50))


def offered(judge, case, *chances):
    return [
        attempt_with(str(chance), [judge.submit(case, failing_with(chance))], Outcome.INCONCLUSIVE)
        for chance in chances
    ]


CASE = Case(3, 0, failing_with(0.01))


@pytest.mark.parametrize("trials", [1, 7, 60])
def test_limits_match_scipy_and_reach_their_coverage_exactly(trials):
    limits = np.array([clopper_pearson(count, trials, 0.1) for count in range(trials + 1)])
    published = [stats.binomtest(count, trials).proportion_ci(0.9) for count in range(trials + 1)]
    np.testing.assert_allclose(limits, published, atol=1e-9)
    for chance in np.linspace(0.001, 0.999, 200):
        covers = (limits[:, 0] <= chance) & (chance <= limits[:, 1])
        assert stats.binom.pmf(np.arange(trials + 1), trials, chance)[covers].sum() >= 0.9


def test_simulated_campaigns_cover_every_true_chance_at_the_stated_confidence():
    """Each case's candidate is the luckiest of three equal ones, which would bias limits taken in selection."""
    misses = 0
    for seed in range(100):
        judge, covered = referee(seed, cases=2, draws=40, confidence=0.8), True
        judge = replace(judge, sampling=replace(judge.sampling, selection_draws=10))
        for case in (Case(index, 0, failing_with(0.3)) for index in range(2)):
            attempts = measure_best(judge, case, offered(judge, case, 0.499, 0.4995, 0.4999), [])
            (chosen,) = (
                each.measurement for made in attempts for each in made.candidates if each.measurement
            )
            original = judge.clean(case).measurement
            covered &= original.low <= 0.3 <= original.high and chosen.low <= 0.4999 <= chosen.high
        misses += not covered
    assert 0 < misses <= 20


def test_nothing_fails_until_it_is_measured_and_only_the_best_is_measured():
    attempts = offered(referee(), CASE, 0.2, 0.99, 0.7)
    assert not any(attempt.failing for attempt in attempts)
    judged = measure_best(referee(), CASE, attempts, [])
    assert [attempt.failing for attempt in judged] == [0, 1, 0]
    assert [attempt.validation.forward for attempt in judged] == [50, 450, 50]


def test_a_chance_just_over_the_line_is_not_called_broken_on_few_draws():
    (attempt,) = measure_best(referee(draws=30), CASE, offered(referee(draws=30), CASE, 0.55), [])
    assert attempt.outcome is Outcome.INCONCLUSIVE


def test_a_retry_repeats_the_same_draws_and_another_seed_does_not():
    def failures(judge):
        return judge.measure(CASE, judge.submit(CASE, failing_with(0.5))).measurement.failures

    assert failures(referee()) == failures(referee()) != failures(referee(seed=1))


def test_the_original_the_selection_and_the_measurement_use_different_draws():
    case, judge = Case(3, 0, failing_with(0.5)), referee(draws=50)
    selected = judge.submit(case, case.original)
    means = {each.outputs[1] for each in (judge.clean(case), selected, judge.measure(case, selected))}
    assert len(means) == 3


def test_a_later_candidate_is_measured_only_if_better_and_under_wider_limits():
    judge = referee()
    (first,) = measure_best(judge, CASE, offered(judge, CASE, 0.3), [])[0].candidates
    (same,) = measure_best(judge, CASE, offered(judge, CASE, 0.3), [first])[0].candidates
    (better,) = measure_best(judge, CASE, offered(judge, CASE, 0.9), [first])[0].candidates
    assert same.measurement is None
    assert (better.measurement.earlier, better.measurement.risk) == (1, first.measurement.risk / 2)


def test_all_the_lower_limits_that_a_campaign_can_ever_take_stay_within_its_risk():
    shares = [risk_of(FailureEvent(), 10, earlier) / 2 for earlier in [0, *range(50)]]
    assert 10 * sum(shares) <= 0.05


def test_an_original_that_meets_a_strict_event_is_not_correct_though_usually_right():
    clean = referee(probability=0.1).clean(Case(0, 0, failing_with(0.3)))
    assert (clean.fails, clean.outcome, clean.prediction) == (True, CleanOutcome.WRONG, 0)
