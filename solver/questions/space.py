"""The variables that a question is solved over: the pixels, or the weights of a blur kernel.

A kernel's weight on the unshifted image is 1 less the sum of the others. The others then range over the
positive part of an L1 ball of radius 1, so a blur is an ordinary ball in front of an affine map.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from solver.questions.blur import blur_image, identity_tap, shifts
from solver.questions.options import Objective
from solver.questions.question import Blur, Neighbourhood, Point, Question
from solver.verify import Ball, Bounds, Box, Network
from solver.verify.ball import flatten_set
from solver.verify.network import UNIT_ROUNDOFF, Affine, assemble
from solver.verify.norms import with_distance
from solver.verify.program import Program

_LEAD_TOLERANCE = 2e-7  # an LP's optimum can fall short of its row by HiGHS's tolerance
_ROUND_UP = 1 + 1e-9
_HINT_TOLERANCE = 1e-6  # a hint may have been rounded to float32


@dataclass(frozen=True)
class Space:
    """`network` takes the n variables. Regions of them are `Bounds` for one case, with no layers."""

    question: Question
    network: Network
    whole: Bounds
    origin: np.ndarray  # [n]: the variables that give the original
    basis: np.ndarray | None = None  # [pixels, n]: under a blur, the image's change for each variable

    def distance(self, variables: np.ndarray) -> float:
        change = variables - self.origin if self.basis is None else self.basis @ variables
        return float(np.linalg.norm(change, self.question.norm))

    def lead(self, variables: np.ndarray) -> float:
        return self.question.lead(self.network.evaluate(variables[None])[0])

    def cost(self, variables: np.ndarray) -> float:
        """The objective, as something to minimise."""
        if self.question.objective == Objective.CLOSEST:
            return self.distance(variables)
        return -self.lead(variables) if self.question.objective == Objective.WORST else 0.0

    @cached_property
    def scale(self) -> float:
        """The size of the outputs, to which their rounding errors are proportional."""
        return float(np.abs(self.network.evaluate(self.origin[None])).max(initial=1.0))

    def reaches(self, variables: np.ndarray, tolerance: float = _LEAD_TOLERANCE) -> bool:
        return self.lead(variables) >= self.question.margin - tolerance * self.scale

    @property
    def shrinks_exactly(self) -> bool:
        """Whether `within` gives just the points within the distance, and not a larger region."""
        ball, norm = self.whole.ball, self.question.norm
        return self.basis is None and (ball is None or norm in (ball.norm, math.inf))

    def within(self, distance: float) -> Bounds:
        """A region that holds every point of the domain at up to this distance from the original."""
        if self.basis is not None or distance == math.inf:
            return self.whole
        box, ball, norm = _near(self.whole.inputs, self.origin, distance), self.whole.ball, self.question.norm
        if ball is None:
            return _region(box, self.origin, norm, distance)
        radius = min(ball.radii[0], distance) if ball.norm == norm else ball.radii[0]
        return _region(box, self.origin, ball.norm, radius)

    def minimising_distance(self, program: Program, limit: float) -> Program:
        """With the distance as its cost, up to `limit`. The first columns must be the variables."""
        columns, centre = np.arange(len(self.origin)), self.origin
        if self.basis is not None:
            program, columns = _with_changes(program, self.basis)
            centre = np.zeros(len(columns))
        program, distance = with_distance(program, columns, centre, self.question.norm, limit)
        return program.minimising(distance)

    def shaped(self, region: Bounds) -> Box | Ball:
        """The region as `decide` takes it."""
        shape, ball = (1, *self.network.input_shape), region.ball
        lower, upper = region.inputs.lower.reshape(shape), region.inputs.upper.reshape(shape)
        if ball is None:
            return Box(lower, upper)
        return Ball(lower, upper, ball.centre.reshape(shape), ball.norm, ball.radius)

    def admit(self, variables: np.ndarray) -> np.ndarray:
        """A point of the domain, from one that a solver's tolerance may have left just outside it."""
        if self.whole.ball is not None:
            return self.whole.ball.pull_in(variables[None])[0]
        return np.clip(variables, self.whole.inputs.lower[0], self.whole.inputs.upper[0])

    def point(self, variables: np.ndarray) -> Point:
        original, domain = self.question.original, self.question.domain
        if not isinstance(domain, Blur):
            return Point(variables.reshape(original.shape).copy())
        weights = variables.copy()
        weights[identity_tap(domain.height, domain.width)] = max(1 - variables.sum(), 0.0)
        kernel = weights.reshape(domain.height, domain.width)
        return Point(blur_image(original, kernel), kernel)

    def variables(self, point: Point) -> np.ndarray | None:
        """None if the point is not in the domain."""
        given = point.image if self.basis is None else point.kernel
        if given is None or given.size != len(self.origin):
            return None
        variables = np.asarray(given, np.float64).ravel()
        if self.basis is not None:
            variables = variables * self.whole.inputs.upper[0].round()
        return variables if np.abs(self.admit(variables) - variables).max() <= _HINT_TOLERANCE else None


def space_of(network: Network, question: Question) -> Space:
    if question.original.shape != network.input_shape or not np.isfinite(question.original).all():
        raise ValueError(f"Expected a finite original of shape {network.input_shape}.")
    if isinstance(question.domain, Blur):
        return _kernel_space(network, question, question.domain)
    return _pixel_space(network, question, question.domain)


def _pixel_space(network: Network, question: Question, domain: Neighbourhood) -> Space:
    origin = np.asarray(question.original, np.float64).ravel()
    box, _ = flatten_set(Box(domain.lower[None], domain.upper[None]), network.input_shape)
    if not ((box.lower <= origin) & (origin <= box.upper)).all():
        raise ValueError("Expected a neighbourhood that contains the original.")
    whole = _region(_near(box, origin, domain.radius), origin, domain.norm, domain.radius)
    return Space(question, network, whole, origin)


def _kernel_space(network: Network, question: Question, blur: Blur) -> Space:
    taps, image = blur.height * blur.width, np.asarray(question.original, np.float64).ravel()
    basis = (shifts(question.original, blur.height, blur.width).reshape(taps, -1) - image).T
    *layers, output = (_behind(affine, image, basis) for affine in (*network.layers, network.output))
    origin, upper = np.zeros(taps), (np.arange(taps) != identity_tap(blur.height, blur.width)) * 1.0
    whole = _region(Box(origin[None], upper[None]), origin, 1, 1.0)
    return Space(question, assemble((taps,), layers, output), whole, origin, basis)


def _behind(affine: Affine, image: np.ndarray, basis: np.ndarray) -> Affine:
    """`affine`, with image + basis @ variables in place of its input."""
    # The reach no longer covers the pixels, and no blur makes one larger than the original's largest.
    drift = affine.drift * np.abs(image).max(initial=1.0)
    if 0 not in affine.weights:
        return replace(affine, drift=drift)
    matrix = affine.weights[0]
    terms = abs(matrix) @ (np.abs(image) + np.abs(basis).sum(axis=1)) + np.abs(affine.bias)
    drift = drift + (len(image) + 8) * UNIT_ROUNDOFF * terms
    return Affine({**affine.weights, 0: matrix @ basis}, affine.bias + matrix @ image, drift)


def _with_changes(program: Program, basis: np.ndarray) -> tuple[Program, np.ndarray]:
    """A column for the change to each pixel. The identity tap's column of zeros keeps 0 within each range."""
    ranges = Box(basis.min(axis=1) * _ROUND_UP, basis.max(axis=1) * _ROUND_UP)
    program, changes = program.with_columns(ranges)
    skipped = sparse.csr_array((len(basis), changes[0] - basis.shape[1]))
    return program.with_rows(sparse.hstack([-basis, skipped, sparse.eye_array(len(basis))]), 0, 0), changes


def _near(box: Box, origin: np.ndarray, distance: float) -> Box:
    lower, upper = np.nextafter(origin - distance, -np.inf), np.nextafter(origin + distance, np.inf)
    return box.intersect(Box(lower[None], upper[None]))


def _region(box: Box, origin: np.ndarray, norm: float, radius: float) -> Bounds:
    if math.inf in (norm, radius):
        return Bounds(box)
    return Bounds(box, ball=Ball(box.lower, box.upper, origin[None], int(norm), radius))
