"""Cells: the small boxes that a set of inputs is cut into, each with what is known inside it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from solver.verify.ball import Ball
from solver.verify.box import Box
from solver.verify.network import UNDERFLOW

_ROUND_UP = 1 + 2.0**-50
_WIDEN = 1 + 1e-9  # far more than the rounding of a norm


@dataclass(frozen=True)
class Cells:
    """N cells. A part of a cell inherits all of this from the whole."""

    inputs: Box  # [N, inputs]
    layers: tuple[Box, ...]  # each layer's range before its ReLU
    lower: np.ndarray  # [N, clauses]: bounds on each clause's greatest output; above 0 closes it
    part: np.ndarray  # [N]: its number among all the cells that have been made

    def __len__(self) -> int:
        return len(self.lower)

    def __getitem__(self, index: Any) -> "Cells":
        layers = tuple(layer[index] for layer in self.layers)
        return Cells(self.inputs[index], layers, self.lower[index], self.part[index])

    def halved(self, axes: np.ndarray, made: int) -> "Cells":
        """Two cells for each, side by side, cut across its input `axes` [N]. `made` cells came before."""
        halves, first = self[np.repeat(np.arange(len(self)), 2)], 2 * np.arange(len(self))
        lower, upper = halves.inputs.lower.copy(), halves.inputs.upper.copy()
        upper[first, axes] = lower[first + 1, axes] = self.inputs.centre[np.arange(len(self)), axes]
        return replace(halves, inputs=Box(lower, upper), part=made + np.arange(len(halves)))


def join(parts: Sequence[Cells]) -> Cells:
    layers = tuple(map(_join_boxes, zip(*(part.layers for part in parts), strict=True)))
    lower = np.concatenate([part.lower for part in parts])
    numbers = np.concatenate([part.part for part in parts])
    return Cells(_join_boxes([part.inputs for part in parts]), layers, lower, numbers)


def _join_boxes(boxes: Sequence[Box]) -> Box:
    return Box(np.concatenate([box.lower for box in boxes]), np.concatenate([box.upper for box in boxes]))


def share_of(ball: Ball, cells: Box) -> Ball:
    """For each cell, a ball that holds all it shares with a single flat `ball`; the radius is negative if nothing.

    The new centre is the cell's nearest point to the old one. Each axis of the way to any other point of the cell
    passes through it, so the radius that was spent in getting there can be taken off.
    """
    centre = np.clip(ball.centre, cells.lower, cells.upper)
    spent = np.linalg.norm(centre - ball.centre, ball.norm, axis=1) / _WIDEN
    left = (ball.radii * _WIDEN + UNDERFLOW) ** ball.norm - spent**ball.norm
    radii = np.sign(left) * np.abs(left) ** (1 / ball.norm)
    room = np.maximum(radii, 0)[:, None]
    box = cells.intersect(Box(np.nextafter(centre - room, -np.inf), np.nextafter(centre + room, np.inf)))
    return Ball(box.lower, box.upper, centre, ball.norm, radii)


def clip(box: Box, coefficients: np.ndarray, least: np.ndarray) -> Box:
    """A box around the points of `box` where a linear function is at most 0, rounded outwards.

    The function has `coefficients` [N, inputs], and is at least `least` [N] at the corner where it is least. So
    no input can move further from that corner than -least / |coefficient|. The result may be empty.
    """
    travel = np.maximum(-least, 0)[:, None] / np.abs(coefficients) * _ROUND_UP
    upper = np.where(coefficients > 0, np.nextafter(box.lower + travel, np.inf), np.inf)
    lower = np.where(coefficients < 0, np.nextafter(box.upper - travel, -np.inf), -np.inf)
    return box.intersect(Box(lower, upper))
