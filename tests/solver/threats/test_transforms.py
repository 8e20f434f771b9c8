import numpy as np
import pytest
from scipy import ndimage

from solver.attacks import grid
from solver.threats.semantic import Semantic
from solver.threats.transforms.rotate import Rotate
from solver.threats.transforms.translate import Translate

IMAGES = np.random.default_rng(0).random((2, 3, 9, 12), dtype=np.float32)
BILINEAR = {"order": 1, "mode": "grid-constant"}


@pytest.mark.parametrize("degrees", [-30, 0, 7.5, 90, 200])
def test_rotation_agrees_with_scipy(degrees):
    expected = ndimage.rotate(IMAGES, degrees, axes=(3, 2), reshape=False, **BILINEAR)
    assert Rotate().apply(IMAGES, {"degrees": degrees}) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(("right", "down"), [(0, 0), (1.5, -3), (-0.25, 2), (40, 0)])
def test_translation_agrees_with_scipy(right, down):
    expected = ndimage.shift(IMAGES, (0, 0, down, right), **BILINEAR)
    assert Translate().apply(IMAGES, {"right": right, "down": down}) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("batch_values", [1, 2000, 10**6])
def test_the_grid_holds_every_combination_exactly_as_rendered_alone(monkeypatch, batch_values):
    monkeypatch.setattr(grid, "BATCH_VALUES", batch_values)
    threat = Semantic(transforms=[Rotate(grid=4), Translate(grid=3)], encoding="float32")
    seen = set()
    for settings, images in grid.render_grid([[]], IMAGES[:1], threat.transforms):
        for parameters, image in zip(settings, images, strict=True):
            assert threat.allows(parameters)
            assert np.array_equal(image, threat.render(IMAGES[0], parameters))
            seen.add(threat.caption(parameters))
    assert len(seen) == threat.images_per_case() == 4 * 3 * 3
