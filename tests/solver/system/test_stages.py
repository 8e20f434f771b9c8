import io

import numpy as np
import pytest
import torch
from PIL import Image
from scipy import ndimage, optimize
from torch.nn import functional

from solver.errors import InputError
from solver.protocol import parse_protocol
from solver.system import STAGES, RandomStage
from solver.system.gradients import follow
from solver.system.pipeline import apply_stage
from solver.system.surrogates import NONE, PREFERRED, surrogate_name
from tests.support.linear import document

SETTINGS = {
    "normalize": {"mean": 0.4, "std": 0.3},
    "resize": {"height": 7, "width": 20, "method": "bicubic"},
    "crop": {"height": 5, "width": 8},
    "random_resize_pad": {"smallest": 0.5},
}


def stage(kind, **settings):
    return STAGES.parse({"kind": kind, **(settings or SETTINGS.get(kind, {}))})


def images(*shape):
    return np.random.default_rng(0).random(shape or (4, 3, 11, 13), dtype=np.float32)


def draws(step, batch):
    stream = np.random.default_rng(1)
    is_random = isinstance(step, RandomStage)
    return np.stack([step.draw(batch.shape[1:], stream) for _ in batch]) if is_random else None


def gradient(step, batch, weights, surrogate=NONE):
    tensor = torch.tensor(batch, requires_grad=True)
    (follow(step, tensor, draws(step, batch), surrogate) * torch.tensor(weights)).sum().backward()
    return tensor.grad.numpy()


@pytest.mark.parametrize("kind", STAGES)
def test_an_image_gets_the_same_bits_alone_and_in_a_batch(kind):
    step, batch = stage(kind), images()
    drawn = draws(step, batch)
    together = apply_stage(step, batch, drawn)
    alone = [apply_stage(step, batch[[row]], None if drawn is None else drawn[[row]]) for row in range(4)]
    assert together.tobytes() == np.concatenate(alone).tobytes()
    assert together.shape[1:] == step.output_shape(batch.shape[1:])


@pytest.mark.parametrize("kind", STAGES)
def test_every_surrogate_keeps_the_real_values_and_gives_a_gradient_on_a_flat_image(kind):
    step, batch = stage(kind), images() * (np.arange(4) > 0).astype(np.float32)[:, None, None, None]
    real = apply_stage(step, batch, draws(step, batch))
    for name in (PREFERRED, *step.surrogates()):
        followed = follow(step, torch.tensor(batch, requires_grad=True), draws(step, batch), name)
        assert np.array_equal(followed.detach().numpy(), real)
        slopes = gradient(step, batch, images(*real.shape), name)
        assert np.isfinite(slopes).all() and slopes.any(axis=(1, 2, 3)).all()


@pytest.mark.parametrize("kind", [kind for kind, part in STAGES.items() if part.has_derivative()])
def test_the_true_derivative_matches_finite_differences(kind):
    step, stream = stage(kind), np.random.default_rng(2)
    # Values that lie well apart keep the median and the clipping on one side of their kinks.
    batch = (stream.permutation(143).reshape(1, 1, 11, 13) / 143).astype(np.float32)
    drawn, direction = draws(step, batch), stream.choice(np.float32([-1e-4, 1e-4]), batch.shape)
    change = apply_stage(step, batch + direction, drawn) - apply_stage(step, batch - direction, drawn)
    assert 2 * (gradient(step, batch, change) * direction).sum() == pytest.approx((change**2).sum(), rel=0.02)


@pytest.mark.parametrize("kind", ["quantize", "jpeg"])
def test_rounding_has_no_gradient_and_says_so(kind):
    assert stage(kind).obstacle and not gradient(stage(kind), images(), images()).any()


def test_a_surrogate_is_preferred_only_where_the_true_derivative_misleads():
    chosen = [surrogate_name(stage(kind), PREFERRED) for kind in ("median", "jpeg", "total_variation")]
    assert chosen == [None, "identity", "unrolled"]
    assert surrogate_name(stage("median"), "smooth") == "smooth"


@pytest.mark.parametrize("size", [1, 2, 3, 4, 5, 7, 15])
def test_the_median_is_scipys(size):
    expected = ndimage.median_filter(images(), (1, 1, size, size), mode="nearest")
    assert np.array_equal(stage("median", size=size).apply(images()), expected)


def test_tied_values_share_the_medians_gradient_as_a_box_blur_does():
    flat, weights = np.zeros((1, 1, 5, 6), np.float32), images(1, 1, 5, 6)
    assert np.allclose(*(gradient(stage("median"), flat, weights, name) for name in (NONE, "smooth")))


@pytest.mark.parametrize("mode", ["L", "RGB"])
def test_jpeg_is_a_saved_and_reopened_file(mode):
    batch, file = images(1, len(mode), 11, 13), io.BytesIO()
    pixels = np.round(255 * batch[0]).astype(np.uint8).transpose(1, 2, 0)
    Image.frombytes(mode, (13, 11), pixels.tobytes()).save(file, "JPEG", quality=50)
    expected = np.atleast_3d(Image.open(file)).transpose(2, 0, 1)
    assert np.array_equal(stage("jpeg", quality=50).apply(batch)[0], expected / np.float32(255))


@pytest.mark.parametrize("channels", [1, 3])
def test_the_differentiable_jpeg_is_the_codec_once_its_rounding_is_made_hard(channels, monkeypatch):
    monkeypatch.setattr("solver.system.derivatives.jpeg.soft_round", torch.round)
    step, batch = stage("jpeg", quality=30), 0.3 + 0.4 * images(8, channels, 32, 27)
    real, ours = step.apply(batch), step.surrogates()["smooth"](torch.tensor(batch)).numpy()
    assert np.median(np.abs(ours - real)) < 1 / 255 < np.median(np.abs(batch - real)) / 8


@pytest.mark.parametrize("method", ["bilinear", "bicubic"])
def test_resizing_is_torchs_with_antialiasing(method):
    expected = functional.interpolate(torch.tensor(images()), (7, 20), mode=method, antialias=True)
    assert np.allclose(
        stage("resize", height=7, width=20, method=method).apply(images()), expected, atol=1e-5
    )


def test_a_crop_is_central_unless_placed():
    assert np.array_equal(stage("crop", height=6).apply(images()), images()[..., 2:8, 3:9])
    assert np.array_equal(
        stage("crop", height=2, width=3, top=0, left=9).apply(images()), images()[..., :2, 9:12]
    )
    with pytest.raises(ValueError, match="reaches outside"):
        stage("crop", height=12).output_shape((3, 11, 13))


def test_the_gaussian_filter_is_a_weighted_sum_with_edges_repeated():
    weights = np.exp(-(np.arange(-2, 3) ** 2) / (2 * 0.8**2))
    padded = np.pad(images(), [(0, 0), (0, 0), (2, 2), (2, 2)], mode="edge")
    squares = np.lib.stride_tricks.sliding_window_view(padded, (5, 5), axis=(2, 3))
    expected = squares @ weights @ weights / weights.sum() ** 2
    assert np.allclose(stage("gaussian", sigma=0.8, radius=2).apply(images()), expected, atol=1e-6)


def test_random_resizing_reaches_every_size_and_place_on_the_canvas():
    step, white = stage("random_resize_pad", smallest=0.8, size=10), np.ones((400, 1, 6, 6), np.float32)
    seen = set()
    for canvas in step.apply_drawn(white, draws(step, white))[:, 0]:
        rows, columns = np.nonzero(canvas)
        seen.add((rows.min(), columns.min(), round(canvas.sum())))
    assert seen == {(*corner, side**2) for side in (8, 9, 10) for corner in np.ndindex(11 - side, 11 - side)}


def test_the_denoiser_reaches_the_minimum_that_a_general_optimiser_finds():
    noisy = images(1, 1, 4, 4)

    def energy(flat):
        image = flat.reshape(4, 4)
        down, across = np.diff(image, axis=0, append=image[-1:]), np.diff(image, axis=1, append=image[:, -1:])
        return ((image - noisy) ** 2).sum() / 2 + 0.1 * np.sqrt(down**2 + across**2 + 1e-8).sum()

    best = optimize.minimize(energy, noisy.ravel().astype(np.float64)).x
    assert np.allclose(
        stage("total_variation", weight=0.1, iterations=500).apply(noisy).ravel(), best, atol=3e-3
    )


@pytest.mark.parametrize("kind", ["jpeg", "noise", "quantize"])
def test_a_stage_for_pixels_is_refused_after_normalisation(kind):
    stages = [{"kind": "normalize", "mean": 0.5, "std": 0.25}, {"kind": "median"}, {"kind": kind}]
    with pytest.raises(InputError, match=r"system\.stages\.2: .* -2 to 2\. Put it before"):
        parse_protocol(document(system={"stages": stages}))
    parse_protocol(document(system={"stages": stages[::-1]}))
