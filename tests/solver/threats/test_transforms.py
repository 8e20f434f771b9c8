import colorsys
import io
import math

import numpy as np
import pytest
from PIL import Image, ImageEnhance
from scipy import ndimage

from solver.encoding import from_levels, to_levels
from solver.errors import InputError
from solver.generation.random import drawn
from solver.generation.rendering import render_many
from solver.protocol import parse_protocol
from solver.threats.semantic import Semantic
from solver.threats.transforms import TRANSFORMS
from tests.support.linear import document

LEVELS = np.random.default_rng(0).integers(0, 256, (3, 21, 26), dtype=np.uint8)
IMAGE = from_levels(LEVELS)
CENTRE = np.array([0, 10, 12.5])
SCIPY_ORDERS = {"nearest": 0, "bilinear": 1}
SCIPY_MODES = {"constant": "grid-constant", "edge": "nearest", "reflect": "reflect"}


def render(*steps, image=IMAGE, **options):
    """Each step is a transform's keys, and then its setting."""
    threat = Semantic(transforms=[keys for keys, _ in steps], **{"encoding": "float32"} | options)
    return threat.render(image, [setting for _, setting in steps])


def step(kind, keys=None, **setting):
    return {"kind": kind} | (keys or {}), setting


def picture(image=IMAGE):
    return Image.fromarray(to_levels(image).transpose(1, 2, 0).squeeze())


def levels_apart(ours, theirs):
    return np.abs(to_levels(ours).astype(int) - np.atleast_3d(np.asarray(theirs)).transpose(2, 0, 1))


def about_centre(matrix, **options):
    full = np.eye(3)
    full[1:, 1:] = matrix
    return ndimage.affine_transform(IMAGE, full, CENTRE - full @ CENTRE, **options)


@pytest.mark.parametrize("interpolation", SCIPY_ORDERS)
@pytest.mark.parametrize(
    ("padding", "fill"), [("constant", 0), ("constant", 0.7), ("edge", 0), ("reflect", 0)]
)
def test_geometry_agrees_with_scipy_up_to_the_borders(interpolation, padding, fill):
    options = {"order": SCIPY_ORDERS[interpolation], "mode": SCIPY_MODES[padding], "cval": fill}
    slant = math.tan(math.radians(17))
    pairs = [
        (step("rotate", degrees=-31), ndimage.rotate(IMAGE, -31, (2, 1), reshape=False, **options)),
        (step("rotate", degrees=200), ndimage.rotate(IMAGE, 200, (2, 1), reshape=False, **options)),
        (step("translate", right=1.4, down=-3), ndimage.shift(IMAGE, (0, -3, 1.4), **options)),
        (step("translate", right=40, down=0.25), ndimage.shift(IMAGE, (0, 0.25, 40), **options)),
        (step("scale", factor=0.73), about_centre(np.eye(2) / 0.73, **options)),
        (step("shear", degrees=17), about_centre([[1, 0], [slant, 1]], **options)),
        (step("shear", {"direction": "vertical"}, degrees=17), about_centre([[1, slant], [0, 1]], **options)),
    ]
    for each, expected in pairs:
        ours = render(each, interpolation=interpolation, padding=padding, fill=fill)
        np.testing.assert_allclose(ours, expected, atol=1e-5, err_msg=str(each))


@pytest.mark.parametrize("interpolation", ["nearest", "bilinear", "bicubic"])
def test_rotation_agrees_with_pillow_away_from_the_borders(interpolation):
    expected = picture().rotate(23, Image.Resampling[interpolation.upper()])
    ours = render(step("rotate", degrees=23), interpolation=interpolation)
    assert levels_apart(ours, expected)[:, 6:-6, 6:-6].max() <= 1


def test_a_bicubic_shift_agrees_with_pillow():
    expected = picture().rotate(0, Image.Resampling.BICUBIC, translate=(1.3, -0.6))
    ours = render(step("translate", right=1.3, down=-0.6), interpolation="bicubic")
    assert levels_apart(ours, expected)[:, 4:-4, 4:-4].max() <= 1


@pytest.mark.parametrize(("across", "down"), [(0, 0), (1, 0.3)])
def test_a_crop_agrees_with_pillow(across, down):
    left, top = across * 0.4 * 26, down * 0.4 * 21
    expected = picture().resize((26, 21), Image.Resampling.BILINEAR, (left, top, left + 15.6, top + 12.6))
    assert levels_apart(render(step("crop", side=0.6, across=across, down=down)), expected).max() <= 1


def test_closed_forms():
    covered = IMAGE.copy()
    covered[:, :7, -7:] = 0.5
    pairs = [
        (step("flip", flipped=1), IMAGE[:, :, ::-1]),
        (step("flip", {"direction": "vertical"}, flipped=1), IMAGE[:, ::-1]),
        (step("brightness", amount=-0.2), IMAGE - 0.2),
        (step("contrast", {"centre": 0.25}, factor=1.5), 0.25 + 1.5 * (IMAGE - 0.25)),
        (step("contrast", {"about": "mean"}, factor=0.4), IMAGE.mean() + 0.4 * (IMAGE - IMAGE.mean())),
        (step("gamma", power=0.5), np.sqrt(IMAGE)),
        (step("blur", sigma=1.2), ndimage.gaussian_filter(IMAGE, (0, 1.2, 1.2), mode="nearest")),
        (step("occlusion", {"fill": 0.5}, side=1 / 3, across=1, down=0), covered),
    ]
    for each, expected in pairs:
        np.testing.assert_allclose(render(each), np.clip(expected, 0, 1), atol=1e-6, err_msg=str(each))


@pytest.mark.parametrize("degrees", [-180, -20, 77, 120])
def test_hue_agrees_with_colorsys(degrees):
    image = IMAGE.copy()
    image[:, 0, 0] = 0.5
    turned = [
        colorsys.hsv_to_rgb((hue + degrees / 360) % 1, saturation, value)
        for hue, saturation, value in (
            colorsys.rgb_to_hsv(*pixel) for pixel in image.reshape(3, -1).T.tolist()
        )
    ]
    ours = render(step("hue", degrees=degrees), image=image)
    np.testing.assert_allclose(ours.reshape(3, -1).T, turned, atol=1e-5)


@pytest.mark.parametrize("factor", [0, 0.5, 1.5])
def test_saturation_agrees_with_pillow(factor):
    expected = ImageEnhance.Color(picture()).enhance(factor)
    assert levels_apart(render(step("saturation", factor=factor)), expected).max() <= 1


@pytest.mark.parametrize("channels", [1, 3])
def test_jpeg_is_pillows(channels):
    file = io.BytesIO()
    picture(IMAGE[:channels]).save(file, "JPEG", quality=35)
    assert not levels_apart(render(step("jpeg", quality=35), image=IMAGE[:channels]), Image.open(file)).any()


@pytest.mark.parametrize("kind", sorted(set(TRANSFORMS) - {"jpeg"}))
@pytest.mark.parametrize("options", [{}, {"interpolation": "bicubic", "fill": 0.3, "canvas": "enlarged"}])
def test_the_neutral_setting_changes_no_bit(kind, options):
    setting = {axis.name: axis.neutral or 0 for axis in TRANSFORMS[kind]().axes()}
    assert np.array_equal(render(step(kind, **setting), **options), IMAGE)


@pytest.mark.parametrize("seed", range(12))
def test_any_composition_is_the_same_alone_or_in_a_batch(seed):
    stream = np.random.default_rng(seed)
    threat = Semantic(
        transforms=[
            {"kind": kind} | {"about": "mean"} if kind == "contrast" else {"kind": kind}
            for kind in stream.permutation(list(TRANSFORMS)).tolist()
        ],
        interpolation=["nearest", "bilinear", "bicubic"][seed % 3],
        padding=["constant", "edge", "reflect"][seed // 4],
        canvas=["frame", "enlarged"][seed % 2],
        encoding="float32",
    )
    image, (first, second) = IMAGE[: 1 if seed % 4 == 3 else 3], drawn(threat, stream, 2)
    batch = [
        [pair[choice] for pair, choice in zip(zip(first, second, strict=True), row, strict=True)]
        for row in stream.integers(0, 2, (6, len(first)))
    ]
    for parameters, rendered in zip(batch, render_many(threat, image, batch), strict=True):
        assert rendered.dtype == np.float32
        assert 0 <= rendered.min() <= rendered.max() <= 1
        assert all(check.passed for check in threat.checks(image, rendered, parameters))
    assert np.array_equal(IMAGE, from_levels(LEVELS))


def test_rounding_happens_once():
    faint = step("contrast", factor=0.01), step("contrast", factor=100)
    assert np.array_equal(render(*faint, encoding="uint8"), IMAGE)


def test_only_an_enlarged_canvas_brings_back_what_left_the_frame():
    wide = {"pixels": [-9, 9]}
    there_and_back = step("translate", wide, right=9, down=0), step("translate", wide, right=-9, down=0)
    assert np.array_equal(render(*there_and_back, canvas="enlarged"), IMAGE)
    assert np.array_equal(render(*there_and_back), IMAGE * (np.arange(26) < 17))


def test_an_enlarged_canvas_is_as_good_as_an_endless_one():
    padded = np.pad(IMAGE, [(0, 0), (60, 60), (60, 60)])
    steps = step("scale", factor=1.2), step("rotate", degrees=30), step("translate", right=3, down=-3)
    expected = render(*steps, image=padded)[:, 60:-60, 60:-60]
    np.testing.assert_allclose(render(*steps, canvas="enlarged"), expected, atol=1e-5)


@pytest.mark.parametrize(
    "each",
    [
        step("crop", side=0.7, across=0, down=1),
        step("occlusion", side=0.3, across=0.5, down=1),
        step("contrast", {"about": "mean"}, factor=0.7),
    ],
)
def test_these_keep_to_the_frame_on_an_enlarged_canvas(each):
    still = step("translate", right=0, down=0)
    assert np.array_equal(render(each, still, canvas="enlarged"), render(each, still))


def test_jpeg_blocks_keep_their_place_on_an_enlarged_canvas():
    steps, grey = (step("jpeg", quality=30), step("translate", right=0, down=0)), IMAGE[:1, :16, :24]
    assert np.array_equal(render(*steps, image=grey, canvas="enlarged"), render(*steps, image=grey))


@pytest.mark.parametrize(
    "parameters",
    [
        [],
        [{"quality": 40}, {"quality": 40}],
        [{}],
        [{"quality": 40, "extra": 1}],
        [{"other": 40}],
        [{"quality": 40.5}],
        [{"quality": 91}],
        [{"quality": math.nan}],
        [{"quality": "40"}],
        [None],
    ],
)
def test_odd_parameters_are_refused(parameters):
    threat = Semantic(transforms=[{"kind": "jpeg"}])
    image = threat.render(IMAGE, [{"quality": 40}])
    assert not any(check.passed for check in threat.checks(IMAGE, image, parameters))
    assert threat.distance(IMAGE, image, parameters) == math.inf
    assert threat.caption(parameters)


@pytest.mark.parametrize(
    ("keys", "place", "words"),
    [
        (
            {"transforms": [{"kind": "scale", "factor": [0, 1]}]},
            "threat.transforms.0.factor",
            "from 0.05 to 20",
        ),
        ({"transforms": [{"kind": "jpeg", "quality": [1.5, 9]}]}, "threat.transforms.0.quality", "whole"),
        ({"transforms": [{"kind": "crop", "grid": 10_000}]}, "threat.transforms", "limit is 10,000,000"),
        ({"padding": "edge", "fill": 1}, "threat.fill", "constant"),
        ({"within": {"epsilon": 8}}, "threat.within.epsilon", "8/255"),
    ],
)
def test_mistakes_name_their_place(keys, place, words):
    threat = {"family": "semantic", "transforms": [{"kind": "rotate"}]} | keys
    with pytest.raises(InputError, match=words) as raised:
        parse_protocol(document(threat, search={"methods": ["grid"]}))
    assert raised.value.place == place


def test_a_huge_grid_is_sampled_by_default_and_the_rendering_is_recorded():
    protocol = parse_protocol(
        document({"family": "semantic", "transforms": [{"kind": kind} for kind in TRANSFORMS]})
    )
    assert protocol.methods == ("random", "refine")
    recorded = protocol.document()["threat"]
    assert [recorded[key] for key in ("interpolation", "padding", "fill", "canvas")] == [
        "bilinear",
        "constant",
        0,
        "frame",
    ]
    assert parse_protocol(protocol.document()).threat == protocol.threat


def test_colour_transforms_refuse_two_channels():
    with pytest.raises(InputError, match="1 or 3 channels"):
        Semantic(transforms=[{"kind": "hue"}]).require_shape((2, 8, 8))
