import numpy as np
import pytest

from solver.certificate_format.container import pack, unpack
from solver.certificate_format.cover import KIND, ONE_CELL, Cell, Close, Cover, Cut
from solver.certificates.checker import Checker, Finding
from solver.certificates.lighting.images import Images, narrow
from solver.certificates.lighting.walking import relighting_of
from solver.certificates.reading import read_network
from solver.encoding import from_levels
from solver.evaluation.lighting import lighting_of
from solver.evidence import Case, Outcome
from solver.models import load_model
from solver.system import System
from solver.threats.semantic import Semantic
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
    fails_among,
    fine_grid,
    notch,
    places_in,
    random_problem,
)

ONLY_PROOF = {"methods": ["verify"]}


def check(evaluation, case, certificate):
    checker = Checker(evaluation.protocol, evaluation.referee.system, case.original.shape)
    return checker.check(case, certificate)


def sampled_cells(threat, image, count):
    """Each with some of its points, as places from -1 to 1, and what the real transforms give there."""
    rng, lighting = np.random.default_rng(2), lighting_of(threat, image)
    cells = cells_of(lighting, rng, count)
    for cell in (cells[at] for at in range(count)):
        points = places_in(cell, rng)
        moves = (points - cell.centre) / np.where(cell.radius > 0, cell.radius, 1)
        images = [threat.render(image, threat.parameters_of(point.tolist())).ravel() for point in points]
        yield Cell(cell.lower, cell.upper), moves, np.stack(images)


def even_cover(cell, depth):
    if not depth:
        return [Close(step="bound")]
    axis = depth % len(cell.lower)
    cut = Cut(axis=axis, at=float(cell.lower[axis] + cell.upper[axis]) / 2)
    return [cut, *(step for part in cell.parts(cut) for step in even_cover(part, depth - 1))]


@pytest.mark.parametrize("encoding", ["uint8", "float32"])
@pytest.mark.parametrize("transforms", CHAINS)
def test_no_rendering_escapes_its_ranges_its_tracks_or_its_list(transforms, encoding):
    threat = Semantic.model_validate({"transforms": transforms, "encoding": encoding})
    for image in (EVERY_LEVEL, np.random.default_rng(0).random((3, 2, 2), np.float32)):
        relighting = relighting_of(threat, image)
        for cell, moves, images in sampled_cells(threat, image, 24):
            tones, pixels = relighting.tones(cell), relighting.tone_of_pixel
            assert ((tones.lower[pixels] <= images) & (images <= tones.upper[pixels])).all()
            tracks, listed = tones.tracks[pixels], relighting.listed(tones)
            assert (np.abs(images - tracks.centre - moves @ tracks.slopes.T) <= tracks.slack).all()
            assert listed is None or (images[:, None] == listed[:, pixels]).all(axis=2).any(axis=1).all()


@pytest.mark.parametrize("encoding", ["uint8", "float32"])
def test_no_unit_of_a_convolution_escapes_its_range(encoding):
    rng, image = np.random.default_rng(1), from_levels(np.arange(256).reshape(1, 16, 16) * 7 % 18 * 15)
    network = read_network(System(load_model(convolutions()), ()), image.shape)
    threat = Semantic.model_validate({"transforms": CHAINS[4], "encoding": encoding})
    relighting = relighting_of(threat, image)
    for cell, _, images in sampled_cells(threat, image, 12):
        region, rows = Images.of(relighting.tones(cell), relighting.tone_of_pixel), rng.normal(size=(256, 9))
        assert (region.least(rows) <= images @ rows).all()
        ranges, values = narrow(network, region), images.T.astype(np.float64)
        for layer in network.layers:
            units = (layer.weights @ values[layer.reads]).T + layer.bias
            assert ((ranges.lower[layer.units] <= units) & (units <= ranges.upper[layer.units])).all()
            values = np.r_[values, np.maximum(units.T, 0)]
        assert np.isfinite(ranges.upper - ranges.lower).all()


@pytest.mark.parametrize(
    ("transforms", "encoding"), [(CHAINS[0], "uint8"), (CHAINS[3], "float32"), (CHAINS[4], "uint8")]
)
def test_true_proofs_are_confirmed_and_no_cover_passes_for_a_case_that_fails(transforms, encoding):
    problems = [
        random_problem(seed, transforms, search=ONLY_PROOF, threat={"encoding": encoding})
        for seed in range(6)
    ]
    made = [(evaluation, case, attempts_on(evaluation, case)[-1]) for evaluation, case in problems]
    assert {attempt.outcome for *_, attempt in made} == {Outcome.PROVED, Outcome.WITNESS}
    borrowed = {attempt.certificate for *_, attempt in made} - {None}
    for evaluation, case, attempt in made:
        threat = evaluation.protocol.threat
        if attempt.outcome is Outcome.PROVED:
            assert check(evaluation, case, attempt.certificate).confirmed
            assert not fails_among(evaluation, case, fine_grid(threat, case.original, 60))
            continue
        fine = Cover(steps=even_cover(relighting_of(threat, case.original).whole, 4)).to_bytes()
        for certificate in (*borrowed, fine):
            assert check(evaluation, case, certificate).finding is Finding.NOT_CONFIRMED


@pytest.fixture(scope="module")
def between_levels():
    """A failure lies between two 8-bit levels, so only a cover that lists images proves this case."""
    model = notch([255], 117.5, 0.2, (1, 1, 1))
    evaluation = evaluation_of(model, [BRIGHTNESS], (1, 1, 1))
    return model, evaluation, attempts_on(evaluation, ONE_PIXEL)[-1].certificate


def test_a_proof_holds_only_for_its_own_encoding_and_model(between_levels):
    model, evaluation, certificate = between_levels
    assert Close(step="list") in Cover.model_validate(unpack(certificate)[1]).steps
    assert check(evaluation, ONE_PIXEL, certificate).confirmed
    unrounded = evaluation_of(model, [BRIGHTNESS], (1, 1, 1), {"encoding": "float32"})
    for other in (unrounded, evaluation_of(NARROW_FAILURE, [BRIGHTNESS], (1, 1, 1))):
        assert not check(other, ONE_PIXEL, certificate).confirmed


def test_a_cover_with_a_step_more_or_less_is_refused(between_levels):
    _, evaluation, certificate = between_levels
    steps = unpack(certificate)[1]["steps"]
    changed = [steps[:at] + steps[at + 1 :] for at in range(len(steps))] + [[], steps + steps[-1:]]
    assert not any(check(evaluation, ONE_PIXEL, pack(KIND, {"steps": each})).confirmed for each in changed)


@pytest.mark.parametrize(
    "cut",
    [{"axis": 1, "at": 0.0}, {"axis": -1, "at": 0.0}, {"axis": 0, "at": 0.15}, {"axis": 0, "at": -0.2}, {}],
)
def test_a_cut_outside_its_cell_is_malformed(cut):
    evaluation = evaluation_of(notch([255], 250, 1, (1, 1, 1)), [BRIGHTNESS], (1, 1, 1))
    assert check(evaluation, ONE_PIXEL, ONE_CELL.to_bytes()).confirmed
    certificate = pack(KIND, {"steps": [{"step": "cut", **cut}, {"step": "bound"}, {"step": "bound"}]})
    assert check(evaluation, ONE_PIXEL, certificate).finding is Finding.MALFORMED


def test_a_proof_does_not_stretch_to_a_wider_range_or_another_transform():
    """The pixel fails only at 17 levels up."""

    def under(*transforms):
        return evaluation_of(NARROW_FAILURE, list(transforms), (1, 1, 1))

    narrower = {**BRIGHTNESS, "amount": [-0.15, 16.49 / 255]}
    certificate = attempts_on(under(narrower), ONE_PIXEL)[-1].certificate
    assert check(under(narrower), ONE_PIXEL, certificate).confirmed
    assert not check(under({**BRIGHTNESS, "amount": [-0.15, 16.51 / 255]}), ONE_PIXEL, certificate).confirmed
    assert not check(under(narrower, CONTRAST), ONE_PIXEL, certificate).confirmed
    assert "rotate" in check(under(narrower, {"kind": "rotate"}), ONE_PIXEL, certificate).reason


def test_a_failure_that_only_a_tie_in_rounding_causes_defeats_the_proof_without_rounding():
    case, model = Case(0, 0, from_levels(np.array([[[101, 102]]]))), notch([-255, 255], 0, 0.5, (1, 1, 2))
    exact, rounded = (
        evaluation_of(model, [{**BRIGHTNESS, "amount": [0, 0.1]}], (1, 1, 2), {"encoding": encoding})
        for encoding in ("float32", "uint8")
    )
    certificate = attempts_on(exact, case)[-1].certificate
    assert (check(exact, case, certificate).confirmed, check(rounded, case, certificate).confirmed) == (
        True,
        False,
    )
