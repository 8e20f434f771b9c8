"""Small problems about brightness and contrast, and the real transforms sampled densely."""

import itertools

import numpy as np

from solver.encoding import from_levels
from solver.evaluation import Evaluation
from solver.evidence import Case
from solver.models import load_model
from solver.protocol import parse_protocol
from solver.system import System
from solver.verify import Box
from tests.support.linear import document
from tests.support.networks import GraphBuilder, dense_network, random_layers

SHAPE = (1, 3, 3)
BRIGHTNESS = {"kind": "brightness", "amount": [-0.15, 0.15], "grid": 2}
CONTRAST = {"kind": "contrast", "factor": [0.7, 1.4], "grid": 2}
ABOUT_MEAN = {**CONTRAST, "about": "mean"}
CHAINS = [
    [BRIGHTNESS],
    [CONTRAST],
    [ABOUT_MEAN],
    [BRIGHTNESS, CONTRAST],
    [BRIGHTNESS, ABOUT_MEAN],
    [ABOUT_MEAN, BRIGHTNESS],
    [
        {**BRIGHTNESS, "amount": [-1, 1]},
        {**CONTRAST, "factor": [0, 100], "centre": 0.3},
        ABOUT_MEAN,
        BRIGHTNESS,
    ],
]
EVERY_LEVEL = from_levels(np.arange(256).reshape(1, 16, 16))


def evaluation_of(model, transforms, shape=SHAPE, threat=(), **sections):
    asked = document({"family": "semantic", "transforms": transforms, **dict(threat)}, **sections)
    protocol = parse_protocol(asked)
    return Evaluation(protocol, System(load_model(model), protocol.system.stages), shape)


def attempts_on(evaluation, case):
    (found,) = evaluation.screen([case])
    further = evaluation.settle(case, evaluation.protocol.search, []).attempts if found.unsettled else []
    return found.attempts + further


def random_problem(seed, transforms, **options):
    """A case that is right when clean, with some pixels that clip."""
    weights, biases = random_layers((9, 12, 12, 3), seed)
    biases[0] = biases[0] - 4 * weights[0].sum(axis=1)
    model = dense_network([8 * weights[0], *weights[1:]], biases, SHAPE, "batch")
    image = from_levels(np.random.default_rng(seed).integers(-30, 286, SHAPE).clip(0, 255))
    evaluation = evaluation_of(model, transforms, **options)
    return evaluation, Case(0, int(evaluation.referee.system.model.outputs(image[None]).argmax()), image)


def fails_among(evaluation, case, images):
    return (evaluation.referee.system.model.outputs(images).argmax(axis=1) != case.label).any()


def every_brightness(threat, image, low, high):
    """No pixel falls as the amount rises, so equal images have no other between them."""
    ends = [threat.render(image, [{"amount": amount}]) for amount in (low, high)]
    if np.array_equal(*ends) or np.nextafter(np.float32(low), np.float32(1)) >= np.float32(high):
        return {end.tobytes(): end for end in ends}
    middle = float(np.float32((low + high) / 2))
    return every_brightness(threat, image, low, middle) | every_brightness(threat, image, middle, high)


def fine_grid(threat, image, steps):
    images = image[None]
    for transform in threat.transforms:
        images = np.concatenate([transform.apply(images, setting) for setting in transform.settings(steps)])
    return threat.encoding.round(images)


def notch(weights, at, width, shape):
    """Class 1 wins only where `weights` times the pixels is within `width` of `at`."""
    first = np.array([weights, np.negative(weights)])
    return dense_network([first, [[1, 1], [0, 0]]], [[-at, at], [0, width]], shape, "batch")


def cells_of(lighting, rng, count):
    """From the whole range down to one point, half of them where brightness rounds a tie."""
    whole = lighting.whole
    centres = rng.uniform(whole.lower, whole.upper, (count, len(whole)))
    centres[::2] = (np.floor(centres[::2] * 255) + 0.5) / 255
    radii = whole.radius * 10.0 ** -rng.uniform(0, 9, (count, 1)) * (rng.random(centres.shape) < 0.9)
    return Box(*(np.clip(end, whole.lower, whole.upper) for end in (centres - radii, centres + radii)))


def places_in(cell, rng):
    corners = np.array(list(itertools.product((0.0, 1.0), repeat=len(cell))))
    shares = np.concatenate([corners, rng.random((8, len(cell)))])
    return np.clip(cell.lower + shares * (cell.upper - cell.lower), cell.lower, cell.upper)


def convolutions():
    """On images of 1 by 16 by 16, with four classes."""
    graph = GraphBuilder((1, 16, 16), batch="batch")
    value = graph.input
    for channels in (1, 3, 3):
        value = graph.relu(
            graph.node("Conv", value, graph.random(3, channels, 3, 3), graph.random(3, spread=0.1))
        )
    value = graph.node("Gemm", graph.node("Flatten", value), graph.random(4, 3 * 10 * 10), transB=1)
    return graph.content(value)


ONE_PIXEL = Case(0, 0, from_levels(np.full((1, 1, 1), 100)))
NARROW_FAILURE = notch([255], 117, 0.5, (1, 1, 1))
