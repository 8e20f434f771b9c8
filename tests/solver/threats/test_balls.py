from fractions import Fraction

import numpy as np
import pytest

from solver.encoding import Encoding, from_levels, to_levels
from solver.threats.linf import LInf
from solver.threats.lp import L1, L2

LEVELS = np.arange(256, dtype=np.uint8).reshape(1, 16, 16)


@pytest.mark.parametrize("seed", range(5))
def test_the_box_holds_the_exact_ball_and_the_limits_are_its_last_floats(seed):
    stream = np.random.default_rng(seed)
    original, threat = stream.random((1, 8, 8), dtype=np.float32), LInf(epsilon=stream.random() ** 3)
    columns = (array.ravel() for array in (original, *threat.box(original), *threat.limits(original)))
    for centre, box_low, box_high, low, high in zip(*columns, strict=True):
        exact_low = max(Fraction(float(centre)) - Fraction(threat.epsilon), 0)
        exact_high = min(Fraction(float(centre)) + Fraction(threat.epsilon), 1)
        assert Fraction(box_low) <= exact_low <= Fraction(float(low))
        assert Fraction(float(high)) <= exact_high <= Fraction(box_high)
        assert Fraction(float(np.nextafter(low, np.float32(-1)))) < exact_low
        assert Fraction(float(np.nextafter(high, np.float32(2)))) > exact_high


@pytest.mark.parametrize(("epsilon", "steps"), [("8/255", 8), (0.1, 25), ("2/255", 2), (0.001, 0), (0, 0)])
def test_eight_bit_limits_are_whole_levels_and_pass_the_check(epsilon, steps):
    threat, original = LInf(epsilon=epsilon, encoding="uint8"), from_levels(LEVELS)
    for limit, direction in zip(threat.limits(original), (-1, 1), strict=True):
        assert (to_levels(limit) == np.clip(LEVELS.astype(int) + direction * steps, 0, 255)).all()
        assert threat.checks(original, limit, [])[0].passed
        beyond = from_levels(np.clip(to_levels(limit).astype(int) + direction, 0, 255))
        assert not threat.checks(original, beyond, [])[0].passed


@pytest.mark.parametrize("encoding", [Encoding.FLOAT32, Encoding.UINT8])
@pytest.mark.parametrize("channels", [1, 3])
def test_a_projected_point_survives_saving(encoding, channels):
    stream = np.random.default_rng(0)
    original, threat = (
        stream.random((channels, 5, 7), dtype=np.float32),
        LInf(epsilon=0.07, encoding=encoding),
    )
    point = threat.project(original, stream.normal(size=original.shape))
    loaded = encoding.from_bytes(encoding.to_bytes(point))
    assert np.array_equal(loaded, point)
    assert threat.checks(original, loaded, [])[0].passed


@pytest.mark.parametrize("encoding", [Encoding.FLOAT32, Encoding.UINT8])
@pytest.mark.parametrize("family", [L1, L2])
@pytest.mark.parametrize("seed", range(5))
def test_a_point_is_pulled_into_an_l1_or_l2_ball_and_close_to_its_edge(family, encoding, seed):
    stream = np.random.default_rng(seed)
    original, threat = from_levels(LEVELS), family(epsilon=1 + stream.random(), encoding=encoding)
    point = threat.project(original, original + stream.normal(size=original.shape))
    length = np.linalg.norm((point.astype(float) - original).ravel(), threat.ball_norm.order)
    assert threat.checks(original, encoding.from_bytes(encoding.to_bytes(point)), [])[0].passed
    assert 0.9 * threat.epsilon < length <= threat.covering_radius(original.size)
    assert not threat.checks(original, original + (point - original) * 1.2, [])[0].passed
