import numpy as np
import pytest

from solver.encoding import from_levels
from solver.errors import InputError
from solver.evaluation.lighting import lighting_of
from solver.evidence import Case, Outcome
from solver.models import load_model
from solver.threats.semantic import Semantic
from solver.threats.transforms.brightness import Brightness
from solver.verify import Unverifiable, translate
from solver.verify.lighting.leads import bound_leads
from solver.verify.lighting.zonotope import Zonotope
from tests.support.lighting import (
    BRIGHTNESS,
    CHAINS,
    CONTRAST,
    EVERY_LEVEL,
    NARROW_FAILURE,
    ONE_PIXEL,
    attempts_on,
    cells_of,
    convolutions,
    evaluation_of,
    every_brightness,
    fails_among,
    fine_grid,
    notch,
    places_in,
    random_problem,
)


@pytest.mark.parametrize("encoding", ["uint8", "float32"])
@pytest.mark.parametrize("transforms", CHAINS)
def test_no_rendering_escapes_its_cell(transforms, encoding):
    rng = np.random.default_rng(0)
    threat = Semantic.model_validate({"transforms": transforms, "encoding": encoding})
    for image in (EVERY_LEVEL, rng.random((3, 2, 2), np.float32)):
        lighting = lighting_of(threat, image)
        cells = cells_of(lighting, rng, 60)
        for at in range(len(cells)):
            cell, shades = cells[at], lighting.over(cells[at : at + 1])
            points = places_in(cell, rng)
            images = np.stack([lighting.render(point).ravel() for point in points])
            pixels, form = shades.ranges[:, lighting.tones], shades.form[:, lighting.tones]
            assert ((pixels.lower <= images) & (images <= pixels.upper)).all()
            moves = (points - cell.centre) / np.where(cell.radius > 0, cell.radius, 1)
            assert (np.abs(images - form.centre - moves @ form.slopes[0].T) <= form.slack).all()
            if shades.choices() <= 6:
                listed = shades.listed()[:, lighting.tones]
                assert (images[:, None] == listed).all(axis=2).any(axis=1).all()


@pytest.mark.parametrize("transforms", CHAINS[3:6])
def test_bounds_through_convolutions_hold_at_every_rendering(transforms):
    rng, network = np.random.default_rng(1), translate(load_model(convolutions()), (1, 16, 16))
    image = from_levels(rng.integers(0, 18, (1, 16, 16)) * 15)
    lighting = lighting_of(Semantic.model_validate({"transforms": transforms}), image)
    cells, tones = cells_of(lighting, rng, 24), lighting.tones
    shades = lighting.over(cells)
    images = Zonotope(shades.form, tones)
    lower, layers = bound_leads(network, shades.ranges[:, tones], images, (), np.eye(4), lambda: None)
    for at in range(len(cells)):
        rendered = np.stack([lighting.render(point) for point in places_in(cells[at], rng)])
        assert (lower[at] <= network.evaluate(rendered)).all()
        values = [rendered.reshape(len(rendered), -1).astype(np.float64)]
        for layer, ranges in zip(network.layers, layers, strict=True):
            units = layer.evaluate(values)
            assert ((ranges.lower[at] <= units) & (units <= ranges.upper[at])).all()
            values.append(np.maximum(units, 0))
    assert np.isfinite(lower).all()


def test_verdicts_on_brightness_match_every_distinct_image():
    seen = []
    for seed in range(10):
        evaluation, case = random_problem(seed, [BRIGHTNESS], search={"methods": ["verify"]})
        images = every_brightness(evaluation.protocol.threat, case.original, *BRIGHTNESS["amount"])
        seen.append(attempts_on(evaluation, case)[-1].outcome)
        fails = fails_among(evaluation, case, np.stack(list(images.values())))
        assert seen[-1] is (Outcome.WITNESS if fails else Outcome.PROVED)
    assert set(seen) == {Outcome.WITNESS, Outcome.PROVED}


@pytest.mark.parametrize("encoding", ["uint8", "float32"])
@pytest.mark.parametrize("transforms", CHAINS[3:6])
def test_a_fine_grid_finds_no_failure_in_a_certified_case(transforms, encoding):
    seen = []
    for seed in range(6):
        options = {"search": {"methods": ["verify"]}, "threat": {"encoding": encoding}}
        evaluation, case = random_problem(seed, transforms, **options)
        seen.append(attempts_on(evaluation, case)[-1].outcome)
        if seen[-1] is Outcome.PROVED:
            assert not fails_among(
                evaluation, case, fine_grid(evaluation.protocol.threat, case.original, 120)
            )
    assert set(seen) == {Outcome.WITNESS, Outcome.PROVED}


def test_a_failure_between_grid_points_becomes_one_ordinary_candidate():
    grid, proof = attempts_on(evaluation_of(NARROW_FAILURE, [BRIGHTNESS], (1, 1, 1)), ONE_PIXEL)
    assert (grid.failing, proof.outcome, proof.generated, proof.failing) == (0, Outcome.WITNESS, 1, 1)
    assert round(255 * proof.candidates[0].parameters[0]["amount"]) == 17


@pytest.mark.parametrize(("encoding", "outcome"), [("uint8", Outcome.WITNESS), ("float32", Outcome.PROVED)])
def test_a_failure_that_only_rounding_causes_is_not_certified(encoding, outcome):
    """The pixels stay one level apart, except that a tie can round them together."""
    case = Case(0, 0, from_levels(np.array([[[101, 102]]])))
    model = notch([-255, 255], 0, 0.5, (1, 1, 2))
    evaluation = evaluation_of(model, [{**BRIGHTNESS, "amount": [0, 0.1]}], (1, 1, 2), {"encoding": encoding})
    assert attempts_on(evaluation, case)[-1].outcome is outcome


@pytest.mark.parametrize(("encoding", "outcome"), [("uint8", Outcome.PROVED), ("float32", Outcome.WITNESS)])
def test_a_failure_between_levels_is_outside_the_8_bit_set(encoding, outcome):
    model = notch([255], 117.5, 0.2, (1, 1, 1))
    evaluation = evaluation_of(model, [BRIGHTNESS, CONTRAST], (1, 1, 1), {"encoding": encoding})
    assert attempts_on(evaluation, ONE_PIXEL)[-1].outcome is outcome


def test_a_failure_outside_the_ball_is_neither_witness_nor_proof():
    evaluation = evaluation_of(NARROW_FAILURE, [BRIGHTNESS], (1, 1, 1), {"within": {"epsilon": "8/255"}})
    proof = attempts_on(evaluation, ONE_PIXEL)[-1]
    assert (proof.outcome, proof.failing) == (Outcome.INCONCLUSIVE, 0)


def test_a_margin_that_no_failure_reaches_is_proved():
    evaluation = evaluation_of(NARROW_FAILURE, [BRIGHTNESS], (1, 1, 1), failure={"margin": 0.6})
    proof = attempts_on(evaluation, ONE_PIXEL)[-1]
    assert proof.outcome is Outcome.PROVED
    assert "brightness" in proof.method
    assert proof.details["cells"] >= 1


def test_a_case_that_fails_on_the_grid_needs_no_proof():
    evaluation = evaluation_of(notch([255], 138, 5, (1, 1, 1)), [BRIGHTNESS], (1, 1, 1))
    assert [attempt.method for attempt in attempts_on(evaluation, ONE_PIXEL)] == ["grid"]


def test_cancelling_proves_nothing():
    evaluation = evaluation_of(notch([255], 250, 1, (1, 1, 1)), [BRIGHTNESS], (1, 1, 1))
    found = evaluation.settle(ONE_PIXEL, evaluation.protocol.search, [], lambda: True)
    assert found.attempts[0].outcome is Outcome.TIMEOUT


def test_a_transform_that_computes_something_else_is_not_proved(monkeypatch):
    monkeypatch.setattr(Brightness, "apply", lambda self, images, setting: 1 - images / 4)
    with pytest.raises(Unverifiable, match="outside"):
        attempts_on(evaluation_of(NARROW_FAILURE, [BRIGHTNESS], (1, 1, 1)), ONE_PIXEL)


@pytest.mark.parametrize(
    ("transforms", "stages", "named"),
    [
        ([BRIGHTNESS, {"kind": "rotate"}], [], "rotate transform"),
        ([BRIGHTNESS], [{"kind": "noise", "sigma": 0.1}], "noise stage"),
    ],
)
def test_what_stops_a_proof_is_named(transforms, stages, named):
    def prepare(methods):
        sections = {"system": {"stages": stages}, "search": {"methods": methods}}
        return evaluation_of(NARROW_FAILURE, transforms, (1, 1, 1), **sections)

    evaluation = prepare(["grid", "verify"])
    assert not evaluation.can_prove
    assert named in evaluation.notices[0]
    with pytest.raises(InputError, match=named):
        prepare(["verify"])


def test_a_proof_is_usual_only_for_lighting_with_gradients():
    def usual(**threat):
        return "verify" in Semantic.model_validate(threat).usual_methods()

    assert usual(transforms=[CONTRAST, BRIGHTNESS])
    assert not usual(transforms=[BRIGHTNESS], access="scores")
    assert not usual(transforms=[BRIGHTNESS, {"kind": "rotate"}])


def test_no_closest_witness_is_offered():
    with pytest.raises(InputError, match="feasibility"):
        evaluation_of(NARROW_FAILURE, [BRIGHTNESS], search={"objective": "closest"})
