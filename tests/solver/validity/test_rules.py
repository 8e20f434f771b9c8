import io
import sys

import numpy as np
import pytest
from scipy.special import softmax

from solver.errors import InputError
from solver.evidence import Case, Verdict
from solver.generation.random import drawn
from solver.states import Validity
from solver.threats import THREATS
from solver.threats.semantic import Semantic
from solver.threats.transforms import Transform
from solver.validity.assessor import Assessor
from solver.validity.proxies import PROXIES
from solver.validity.rules import RULES
from solver.validity.rules.foreground import Foreground, foreground_of
from tests.support.linear import LinearProblem
from tests.support.semantic import CASES, PROBLEM, attempts, evaluation

VALID, INVALID, UNCERTAIN = Validity.VALID, Validity.INVALID, Validity.UNCERTAIN


def block(rows=slice(10, 22), columns=slice(12, 20)):
    image = np.zeros((1, 32, 32), np.float32)
    image[0, rows, columns] = 1
    return image


def verdict(image, *steps, **options):
    threat = Semantic(transforms=[{"kind": kind} for kind, _ in steps], **options)
    parameters = [setting for _, setting in steps]
    return Foreground().judge(
        Case(0, 0, image), threat, [parameters], threat.render(image, parameters)[None]
    )[0]


def shift(right):
    return "translate", {"right": right, "down": 0}


def test_two_acceptable_edits_compose_into_an_invalid_one_and_order_matters():
    image = block(slice(14, 18), slice(22, 26))
    zoom = "scale", {"factor": 1.5}
    assert [verdict(image, each).validity for each in (shift(4), zoom)] == [VALID, VALID]
    assert verdict(image, shift(4), zoom) == Verdict(INVALID, score=0.25)
    assert verdict(image, zoom, shift(4)) == Verdict(UNCERTAIN, score=0.5)


def test_a_crop_then_a_turn_can_remove_what_each_keeps():
    image = block(slice(5, 8), slice(5, 8))
    crop, turn = ("crop", {"side": 0.7, "across": 0.5, "down": 0.5}), ("rotate", {"degrees": 45})
    assert [verdict(image, each).validity for each in (crop, turn)] == [VALID, VALID]
    assert verdict(image, crop, turn).validity is INVALID


@pytest.mark.parametrize(
    ("right", "share", "validity"), [(12, 1, VALID), (14, 0.75, UNCERTAIN), (17, 0.375, INVALID)]
)
@pytest.mark.parametrize("colours", [([0], [1]), ([1], [0.3]), ([0.1, 0.6, 0.1], [0.6, 0.1, 0.1])])
@pytest.mark.parametrize("padding", ["edge", "reflect"])
def test_the_share_in_view_on_any_plain_background(right, share, validity, colours, padding):
    background, ink = (np.float32(colour)[:, None, None] for colour in colours)
    image = np.where(block() > 0, ink, background)
    assert np.array_equal(foreground_of(image), block()[0])
    assert verdict(image, shift(right), padding=padding) == Verdict(validity, score=share)


def test_the_canvas_decides_what_comes_back():
    threat = {"kind": "translate", "pixels": [-18, 18]}
    for canvas, share in (("frame", 0.25), ("enlarged", 1)):
        chosen, parameters = Semantic(transforms=[threat] * 2, canvas=canvas), [shift(18)[1], shift(-18)[1]]
        image = chosen.render(block(), parameters)
        assert Foreground().judge(Case(0, 0, block()), chosen, [parameters], image[None])[0].score == share


@pytest.mark.parametrize("canvas", ["frame", "enlarged"])
def test_the_share_matches_the_pixels_that_survive_rigid_moves(canvas):
    transforms = [
        {"kind": "translate", "pixels": [-12, 12]},
        {"kind": "occlusion", "side": [0.2, 0.5]},
        {"kind": "flip"},
    ]
    threat = Semantic(
        transforms=[*transforms, {"kind": "rotate"}, transforms[0]], canvas=canvas, encoding="float32"
    )
    original, batch = block(slice(6, 26), slice(8, 22)), list(drawn(threat, np.random.default_rng(0), 40))
    images = np.stack([threat.render(original, parameters) for parameters in batch])
    shares = [each.score for each in Foreground().judge(Case(0, 0, original), threat, batch, images)]
    assert shares == pytest.approx(images.sum(axis=(1, 2, 3)) / original.sum(), abs=0.06)


@pytest.mark.parametrize(
    ("steps", "validity"),
    [
        ([("brightness", {"amount": 0.4})], VALID),
        ([("contrast", {"factor": 0.5})], VALID),
        ([("brightness", {"amount": 0.9})], UNCERTAIN),
        ([("blur", {"sigma": 9})], UNCERTAIN),
        ([("scale", {"factor": 0.2})], UNCERTAIN),
        ([("brightness", {"amount": 1})], INVALID),
        ([("contrast", {"factor": 0})], INVALID),
        ([("contrast", {"factor": 0}), ("rotate", {"degrees": 20})], UNCERTAIN),
        ([("brightness", {"amount": 1}), shift(9)], UNCERTAIN),
        ([("brightness", {"amount": 1}), ("scale", {"factor": 0.6})], UNCERTAIN),
        ([("brightness", {"amount": 1}), ("scale", {"factor": 0.4})], UNCERTAIN),
    ],
)
def test_a_faded_object_is_never_valid_even_when_padding_adds_contrast(steps, validity):
    assert verdict(block(), *steps).validity is validity


def test_padding_cannot_stand_in_for_a_blanked_object_of_any_size():
    for side in (4, 12, 20, 28):
        image = block(*[slice(16 - side // 2, 16 + side // 2)] * 2)
        for move in (("scale", {"factor": 0.8}), ("rotate", {"degrees": 45}), shift(1.5)):
            assert verdict(image, ("brightness", {"amount": 1}), move).validity is not VALID


def test_in_a_norm_ball_overwritten_pixels_leave_it_uncertain():
    ball, original = THREATS.parse({"family": "l1", "epsilon": 1000}), block()
    noise = np.random.default_rng(0).uniform(-0.1, 0.1, original.shape)
    changed = np.clip([original + noise, original + block(slice(2, 5)), 0 * original, 1 - original], 0, 1)
    verdicts = Foreground().judge(Case(0, 0, original), ball, [[]] * 4, changed.astype(np.float32))
    assert [each.validity for each in verdicts] == [VALID, UNCERTAIN, INVALID, UNCERTAIN]


def test_an_original_with_no_foreground_leaves_everything_uncertain():
    assert verdict(0 * block(), shift(1)).validity is UNCERTAIN


def test_a_transform_that_cannot_be_followed_is_refused():
    class Swirl(Transform):
        kind: str = "swirl"

    with pytest.raises(ValueError, match='what "swirl" hides'):
        Foreground().require_fit(Semantic(transforms=[Swirl()]))


def saved(save, *arrays, **named):
    file = io.BytesIO()
    save(file, *arrays, **named)
    return file.getvalue()


def with_masks(content):
    return {
        "validity": {"rule": {"kind": "mask", "masks": "m.npz"}},
        "files": {"validity.rule.masks": content},
    }


@pytest.mark.parametrize(
    "pack",
    [lambda masks: saved(np.save, masks), lambda masks: saved(np.savez, ids=[1], masks=masks[:, None] * 255)],
)
def test_a_mask_is_found_by_the_cases_index(pack):
    masks, case = np.zeros((40, 6, 6), bool), CASES[0]
    masks[case.index, 2:4, 2:6] = True
    referee = evaluation(**with_masks(pack(masks))).referee
    for right, share in ((-1, 1), (1, 0.75)):
        parameters = [{"degrees": 0}, {"right": right, "down": 0}]
        assert (
            referee.submit(case, referee.threat.render(case.original, parameters), parameters).verdict.score
            == share
        )
    assert referee.clean(CASES[1]).verdict.validity is UNCERTAIN


@pytest.mark.parametrize(
    "content", [b"text", b"PK cut", saved(np.save, np.ones((6, 6))), saved(np.savez, a=[1], b=[2])]
)
def test_a_bad_mask_file_is_refused(content):
    with pytest.raises(InputError, match=r"m\.npz") as raised:
        evaluation(**with_masks(content))
    assert raised.value.place == "validity.rule.masks"


@pytest.mark.parametrize("shape", [(2, 6, 6), (40, 5, 6)])
def test_a_case_without_a_fitting_mask_is_an_error(shape):
    (attempt,) = attempts(**with_masks(saved(np.save, np.ones(shape))))
    assert (attempt.outcome, "one for each example" in attempt.reason) == ("error", True)


SIMULATOR = """
from typing import Literal
from solver.evidence import Verdict
from solver.states import Validity
from solver.validity.rules import Rule

class Dial(Rule):
    kind: Literal["dial"] = "dial"

    def judge(self, case, threat, parameters, inputs):
        turned = [bool(each) and each[0]["degrees"] > 15 for each in parameters]
        return [Verdict(Validity.INVALID, (case.label + 1) % 4) if it else Verdict(Validity.VALID) for it in turned]
"""


def test_an_installed_simulator_can_change_the_label(tmp_path, monkeypatch):
    (info := tmp_path / "dials-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: dials\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[counterproof.rules]\ndial = dial_rules:Dial\n")
    (tmp_path / "dial_rules.py").write_text(SIMULATOR)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(RULES, "_parts", type(RULES)(RULES.base, RULES.package)._parts)
    sys.modules.pop("dial_rules")
    (attempt,) = attempts(validity={"rule": {"kind": "dial"}}, search={"sample": 63})
    relabelled = [each.verdict.label for each in attempt.candidates if each.parameters[0]["degrees"] > 15]
    assert relabelled == [(CASES[0].label + 1) % 4] * 18
    assert (attempt.ruled, attempt.valid) == (63, 45)


@pytest.mark.parametrize(
    "said", [[], [True], [Verdict(Validity.UNJUDGED)], [Verdict(VALID, 3)], [Verdict(INVALID, 0)]]
)
def test_a_rule_that_talks_nonsense_is_refused(said):
    with pytest.raises(InputError, match="rule"):
        Assessor(lambda *_: said).of_original(Case(0, 0, block()), None)


def test_similarity_of_images_and_of_text():
    score = PROXIES.parse({"kind": "similarity"}).opened({})
    expected = np.corrcoef(CASES[0].original.ravel(), CASES[1].original.ravel())[0, 1]
    assert score(CASES[0], CASES[1].original) == pytest.approx(expected, abs=1e-6)
    assert score(CASES[0], np.zeros_like(CASES[0].original)) == 0
    assert score(Case(0, 0, np.array("a fine film")), np.array("a fime film")) == pytest.approx(10 / 11)


def with_proxy(content):
    return {
        "validity": {"proxy": {"kind": "model", "model": "other.onnx"}},
        "files": {"validity.proxy.model": content},
    }


def test_a_second_model_scores_candidates_and_gives_no_verdict():
    other = LinearProblem.random(seed=1)
    built = evaluation(**with_proxy(other.onnx()))
    for each in built.screen(CASES[:1])[0].attempts[0].candidates:
        image = built.referee.threat.encoding.from_bytes(each.content)
        assert each.proxy == pytest.approx(softmax(other.scores(image[None]))[0, CASES[0].label], abs=1e-5)
        assert each.verdict is None


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (PROBLEM.onnx(), "is the evaluated model"),
        (LinearProblem.random(classes=3).onnx(), "3 classes"),
        (b"junk", "other.onnx"),
    ],
    ids=["itself", "another task", "junk"],
)
def test_an_unfit_second_model_is_refused(content, words):
    with pytest.raises(InputError, match=words) as raised:
        evaluation(**with_proxy(content))
    assert raised.value.place == "validity.proxy.model"
