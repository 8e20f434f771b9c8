import itertools

import numpy as np
import pytest

from solver.campaign_file import read_campaign_file, write_campaign_file
from solver.claim_answer import Ruling, Standing, answer, reach_of
from solver.errors import InputError
from solver.protocol import parse_protocol
from solver.threats import THREATS
from solver.threats.containment import lies_within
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
        (protocol(epsilon=0.3, norm="l2"), 0.1),
        (protocol(family="l2", epsilon=0.3, norm="linf"), -1),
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


def ball(family, epsilon, **more):
    return {"family": family, "epsilon": epsilon, **more}


def turns(most, **more):
    return {"family": "semantic", "transforms": [{"kind": "rotate", "degrees": [-most, most]}], **more}


def lights(most=0.1, grid=5, **more):
    step = {"kind": "brightness", "amount": [-most, most], "grid": grid}
    return {"family": "semantic", "transforms": [step], **more}


def words(share):
    return {"family": "text", "share": share}


def moved(first, second):
    """A claim that names no set, as it is frozen beside one threat, and then put beside another."""
    claim = {"accuracy": 0.95, "access": "scores" if first["family"] == "text" else "gradients"}
    frozen = write_campaign_file(parse_protocol(document(first, claim=claim)))
    claim = read_campaign_file(frozen.encode()).document()["claim"]
    return parse_protocol(document(second, claim=claim))


LINF, ANY = ball("linf", 0.1), {"family": "unrestricted"}


@pytest.mark.parametrize(
    ("claimed", "threat", "proves", "reach"),
    [
        (LINF, LINF, True, None),
        (LINF, ball("linf", 0.05), False, None),
        (LINF, ball("l2", 0.1), False, None),
        (LINF, ball("l1", 0.1), False, None),
        (LINF, ball("l2", 0.5), False, 0.1),
        (LINF, ANY, True, 0.1),
        (LINF, {"family": "blur"}, False, 0.1),
        (LINF, lights(), False, -1),
        (LINF, lights(within={"epsilon": 0.1}), False, None),
        (LINF, lights(within={"epsilon": 0.2}), False, -1),
        (ball("l2", 0.1), LINF, True, -1),
        (ball("l2", 0.1), LINF | {"norm": "l2"}, True, 0.1),
        (ball("l2", 0.1), lights(within={"epsilon": 0.1}), False, -1),
        (ball("l2", 0.5), LINF, False, -1),
        (ball("l1", 2), ball("l2", 2), True, -1),
        (ball("l2", 50), ANY, True, 50),
        (ANY, LINF, False, None),
        (turns(30), lights(), False, -1),
        (turns(30), LINF, False, -1),
        (turns(30), turns(90), True, -1),
        (turns(30), turns(10), False, None),
        (turns(30), turns(30, padding="edge"), False, -1),
        (turns(30, canvas="enlarged"), turns(10, canvas="enlarged"), False, -1),
        (lights(), lights(grid=9), True, None),
        (lights(), lights(0.05), False, None),
        (lights(), lights(within={"epsilon": 0.01}), False, None),
        (lights(), lights(encoding="float32"), False, -1),
        (lights(), lights() | {"transforms": lights()["transforms"] * 2}, False, -1),
        (
            {"family": "semantic", "transforms": [{"kind": "hue", "degrees": [-30, 30]}]},
            turns(30),
            False,
            -1,
        ),
        ({"family": "blur"}, {"family": "blur", "norm": "l2"}, True, None),
        ({"family": "blur"}, {"family": "blur", "size": 3}, False, -1),
        (words(0.25), words(0.25), True, None),
        (words(0.25), words(1), False, -1),
    ],
)
def test_evidence_about_another_set_counts_only_by_containment(claimed, threat, proves, reach):
    asked = moved(claimed, threat)
    found = answered(asked, 200, 200, 200)
    assert (found.ruling is Ruling.PROVED, reach_of(asked.claim, asked)) == (proves, reach)
    assert bool(found.cautions) == (not proves or reach is not None)


@pytest.mark.parametrize(
    ("threat", "family", "reach"),
    [
        (ANY, "linf", 0.1),
        (ANY | {"norm": "l2"}, "l2", 0.1),
        (ball("l2", 0.1, norm="l1"), "l2", None),
        (lights(), "linf", -1),
        (lights(within={"norm": "l1", "epsilon": 0.1}), "l1", None),
    ],
)
def test_an_epsilon_alone_is_given_a_norm_that_the_freeze_writes_down(threat, family, reach):
    asked = parse_protocol(document(threat, claim={"epsilon": 0.1}))
    assert (asked.document()["claim"]["family"], reach_of(asked.claim, asked)) == (family, reach)
    assert parse_protocol(asked.document()).document() == asked.document()


@pytest.mark.parametrize("rejection", ["safe", "failure"])
def test_the_answer_says_when_rejections_count_against_the_claim(rejection):
    system = {"reject": {"kind": "confidence", "threshold": 0.9}}
    asked = parse_protocol(document(system=system, failure={"rejection": rejection}, claim={"accuracy": 0.9}))
    assert ("A rejection counts" in " ".join(answered(asked, 200, 200, 0).cautions)) == (
        rejection == "failure"
    )


def test_a_proof_from_another_norm_gives_its_argument():
    found = answered(moved(ball("l2", 0.1), LINF), 200, 200, 200)
    assert "an L2 ball lies inside the L-infinity ball of the same radius" in found.cautions[-1]


def test_the_referee_accepts_in_the_outer_ball_the_far_points_of_the_inner():
    """A change to one pixel and an even change are the two that tell the norms apart."""
    balls = [THREATS.parse(ball(*each)) for each in itertools.product(["l1", "l2", "linf"], [0.1, 0.3])]
    grey = np.full((1, 20, 20), 0.5, np.float32)
    for inner, outer in itertools.product(balls, repeat=2):
        far = [inner.project(grey, grey + push) for push in (1, np.eye(1, grey.size).reshape(grey.shape))]
        is_inside = all(check.passed for point in far for check in outer.checks(grey, point, []))
        assert lies_within(inner, outer) == is_inside


def test_a_word_list_is_known_by_its_content_and_not_by_its_name():
    def pinned(name, digit, claim):
        threat = {"family": "text", "edits": [{"kind": "word_list", "file": name}]}
        hashes = {"threat.edits.0.file": digit * 64} if digit else {}
        return parse_protocol(document(threat, claim=claim, file_hashes=hashes))

    claim = pinned("lists/a.csv", "", {"accuracy": 0.9}).document()["claim"]
    claim = pinned("a.csv", "1", claim).document()["claim"]
    renamed, rewritten = pinned("b.csv", "1", claim), pinned("a.csv", "2", claim)
    assert (reach_of(renamed.claim, renamed), reach_of(rewritten.claim, rewritten)) == (None, -1)


@pytest.mark.parametrize(
    ("threat", "claim", "place", "told"),
    [
        (lights(), {"family": "semantic", "epsilon": 0.1}, "claim.epsilon", "name its norm"),
        (words(1), {"epsilon": 0.1}, "claim.epsilon", "has no epsilon"),
        (LINF, {"family": "l2"}, "claim.epsilon", "is required"),
        (LINF, {"family": "lnf"}, "claim.family", 'Did you mean "linf"'),
        (LINF, {"family": "semantic"}, "claim.family", "claim.settings"),
        (LINF, {"settings": {"epsilon": 0.2}}, "claim.settings", "epsilon alone"),
        (ball("l2", 9), {"family": "linf", "epsilon": 8}, "claim.epsilon", '"8/255"'),
        (
            lights(),
            {"family": "semantic", "settings": {"transforms": [{"kind": "turn"}]}},
            "claim.settings.transforms.0",
            "no kind",
        ),
        (LINF, {"family": "blur", "settings": {"access": "labels"}}, "claim.settings.access", "Remove it"),
        (lights(), {"settings": {}}, "claim.family", "is required"),
    ],
)
def test_a_claim_whose_set_is_unclear_is_refused(threat, claim, place, told):
    with pytest.raises(InputError, match=told) as refusal:
        parse_protocol(document(threat, claim=claim))
    assert refusal.value.place == place
