import pytest

from solver.claim_answer import Ruling, Standing, answer, reach_of
from solver.errors import InputError
from solver.protocol import parse_protocol
from tests.support.linear import document


def protocol(claim=(), **threat):
    claimed = {"epsilon": 0.1, "accuracy": 0.95, **dict(claim)}
    return parse_protocol(document({"family": "linf", "epsilon": 0.1, **threat}, claim=claimed))


def answered(asked, *standing):
    return answer(asked.claim, asked, Standing(*standing))


@pytest.mark.parametrize(
    ("standing", "ruling"),
    [
        ((200, 130, 0), Ruling.REFUTED),
        ((200, 188, 0), Ruling.NOT_REFUTED),
        ((200, 200, 189), Ruling.NOT_REFUTED),
        ((200, 195, 190), Ruling.PROVED),
        ((200, 130, 0, 0.96), Ruling.NOT_REFUTED),
    ],
)
def test_rulings(standing, ruling):
    found = answered(protocol(), *standing)
    assert (found.ruling, found.cautions) == (ruling, [])


@pytest.mark.parametrize("weaker", [{"epsilon": 0.05}, {"access": "scores"}, {"encoding": "uint8"}])
def test_a_weaker_attacker_is_flagged_and_can_refute_but_never_prove(weaker):
    found = answered(protocol(**weaker), 200, 200, 200)
    assert found.ruling is Ruling.NOT_REFUTED
    assert "weaker than the claim allows" in found.cautions[0]
    assert answered(protocol(**weaker), 200, 100, 0).ruling is Ruling.REFUTED


@pytest.mark.parametrize(
    ("asked", "reach"),
    [
        (protocol(), None),
        (protocol(epsilon=0.3), 0.1),
        (protocol(epsilon=0.3, norm="l2"), -1),
        (protocol({"access": "labels"}), -1),
    ],
)
def test_only_witnesses_inside_the_claims_threat_speak_against_it(asked, reach):
    assert reach_of(asked.claim, asked) == reach


def test_a_proof_on_few_cases_says_how_little_it_shows_of_others():
    assert f"as low as {0.05 ** (1 / 5):.1%}" in answered(protocol(), 5, 5, 5).reason
    assert "as low as" not in answered(protocol(), 200, 200, 200).reason


def test_a_claim_in_grey_levels_is_refused():
    with pytest.raises(InputError, match='write "8/255"') as refusal:
        protocol({"epsilon": 8})
    assert refusal.value.place == "claim.epsilon"
