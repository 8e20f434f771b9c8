import json

import pytest

from solver.errors import InputError
from solver.protocol import parse_protocol
from solver.statistics.curves import Standing, curves
from solver.sweeps.radii import read_radii
from tests.support.linear import document


def protocol(family="linf", **threat):
    return parse_protocol(document({"family": family, **threat}))


def band(curve, radius):
    (point,) = [point for point in curve["points"] if point["radius"] == radius]
    return point["solver_attested"], point["floor"], point["uncontested_ceiling"], point["ceiling"]


def test_each_kind_of_case_moves_only_its_own_edge_of_the_band():
    standings = [
        Standing(1, "correct", "certified"),
        Standing(2, "correct", "certified", solver_attested=True),
        Standing(4, "correct", "broken", distance=0.05, distance_floor=0.025),
        Standing(8, "correct", "contested", distance=0.075),
        Standing(16, "", "pending"),
        Standing(32, "wrong", "certified"),
        Standing(64, "correct", "conflict", distance=0.01),
    ]
    curve = curves(protocol(epsilon=0.1), standings)["accuracy"]
    assert json.loads(json.dumps(curve, allow_nan=False)) == curve
    assert (curve["cases"], curve["conflicts"]) == (127, 64)
    assert band(curve, 0) == (0, 15, 95, 95)
    assert band(curve, 0.0225) == (6, 7, 95, 95)
    assert band(curve, 0.025) == (2, 3, 95, 95)
    assert band(curve, 0.05) == (2, 3, 91, 91)
    assert band(curve, 0.1) == (2, 3, 83, 91)


def test_a_sweep_that_contradicts_the_campaign_or_outdoes_it_says_so():
    standings = [
        Standing(1, "correct", "certified", broken=0.1),
        Standing(2, "correct", "unbroken", broken=0.1),
    ]
    curve = curves(protocol(epsilon=0.1), standings, [0.2])["accuracy"]
    assert (curve["conflicts"], curve["broken_only_by_sweeps"], band(curve, 0.2)) == (1, 2, (0, 0, 1, 1))


def test_any_change_is_drawn_as_far_as_the_furthest_witness():
    standings = [Standing(1, "correct", "broken", distance=at, distance_floor=at - 1e-5) for at in (2.0, 8.0)]
    curve = curves(protocol("unrestricted"), standings)["accuracy"]
    assert (curve["norm"], curve["declared"]) == ("l1", None)
    assert [band(curve, radius)[1::2] for radius in (1.8, 2, 8)] == [(2, 2), (1, 1), (0, 0)]
    assert curves(protocol("unrestricted"), [])["accuracy"]["points"][0]["ceiling"] == 0


def test_a_short_text_may_pass_the_declared_share():
    standings = [Standing(1, "correct", "broken", distance=0.5), Standing(2, "correct", "contested")]
    last, before = curves(protocol("text"), standings)["strength"]["points"][:-3:-1]
    assert (last, before["broken"] + before["contested"]) == (
        {"strength": 0.5, "broken": 1, "contested": 2},
        0,
    )


def test_the_usual_radii_keep_to_whole_levels_and_to_the_scale():
    assert read_radii(protocol(epsilon="8/255").threat, "") == tuple(n / 255 for n in (2, 4, 6, 10, 12, 16))
    assert read_radii(protocol(epsilon="1/255", encoding="uint8").threat, "") == (2 / 255,)
    assert read_radii(protocol(epsilon=0.8).threat, "") == (0.2, 0.4, 0.6, 1)
    assert read_radii(protocol("l2", epsilon=1).threat, "3 0.5,3") == (0.5, 3)


@pytest.mark.parametrize(
    "text", ["8", "-1", "0", "nan", "inf", "1/0", "big", ",".join(f"{n}/99" for n in range(1, 30))]
)
def test_bad_radii_are_refused(text):
    with pytest.raises(InputError, match="radi"):
        read_radii(protocol(epsilon=0.1).threat, text)
