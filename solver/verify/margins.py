"""Lower bounds for a batch of cases, with the dearer pass spent only on those still open."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from solver.certificate_format.steps import Proof
from solver.verify.advice import RECIPE, linear_pass
from solver.verify.ball import Ball, flatten_set
from solver.verify.box import Box
from solver.verify.errors import Unverifiable
from solver.verify.network import Network
from solver.verify.propagation import Bounds, bound_rows, interval, propagate, refine
from solver.verify.relaxation import adaptive, parallel
from solver.verify.screening import can_screen, screen

_BATCH_ENTRIES = 2_000_000  # cases times units; a dozen float64 arrays of this size are alive at once
_CLEAR_LEAD = 0.05  # as a share of how far the outputs can move; a smaller one needs its own slopes


@dataclass(frozen=True)
class Margins:
    lower: np.ndarray  # [N, rows]
    proofs: list[Proof]  # for each case, the steps by which the checker can reach its bounds


def bound_margins(network: Network, box: Box | Ball, labels: np.ndarray) -> np.ndarray:
    """[N, K]: lower bounds on output[label] - output[k] over each box, with +inf in the label's own column.

    They hold in real arithmetic on the stored weights. Where nothing is known the bound is -inf, never NaN.
    """
    return prove_margins(network, box, labels).lower


def prove_margins(network: Network, box: Box | Ball, labels: np.ndarray) -> Margins:
    """`bound_margins`, with the makings of a certificate for each case."""
    inputs, ball = flatten_set(box, network.input_shape)
    labels = np.asarray(labels)
    classes = len(network.output)
    require_classes(network, labels)
    if labels.shape != (len(inputs),):
        raise ValueError(f"Expected one label for each of {len(inputs)} boxes, not {labels.shape}.")
    margins = Margins(np.full((len(labels), classes), np.inf), [])
    step = max(_BATCH_ENTRIES // (sum(network.widths) + classes**2), 1)
    for start in range(0, len(labels), step):
        cases = slice(start, start + step)
        rivals = (labels[cases, None].astype(int) + np.arange(1, classes)) % classes
        rows = margin_rows(labels[cases], rivals, classes)
        found = _bound_outputs(network, inputs[cases], rows, None if ball is None else ball[cases])
        np.put_along_axis(margins.lower[cases], rivals, found.lower, axis=1)
        margins.proofs.extend(found.proofs)
    return margins


@np.errstate(all="ignore")  # an overflow ends as an infinite bound
def _bound_outputs(network: Network, inputs: Box, rows: np.ndarray, ball: Ball | None) -> Margins:
    """[N, rows]: lower bounds on `rows` [N, rows, K] times the outputs. Work on a case stops once all are > 0."""
    bounds, lower = first_pass(network, Bounds(inputs, ball=ball), rows)
    cases, proofs = np.flatnonzero(~(lower > 0).all(axis=1)), _first_proofs(network, bounds, rows, lower)
    if len(cases):
        # In a screened network, the slopes of the first layer make little difference to the second.
        is_screened = can_screen(network, bounds.before(0))
        second = (
            refine(network, bounds[cases], adaptive, 2)
            if is_screened
            else propagate(network, bounds[cases], adaptive)
        )
        lower[cases] = np.maximum(lower[cases], bound_rows(network, second, rows[cases], adaptive))
        for place, case in enumerate(cases):
            steps = linear_pass(second[np.array([place])], "adaptive")
            proofs[case] = Proof(parts=[proofs[case].parts[0] + steps])
    return Margins(lower, proofs)


def _first_proofs(network: Network, bounds: Bounds, rows: np.ndarray, lower: np.ndarray) -> list[Proof]:
    """Left to choose its own slopes, the checker can fall a little short of the verifier's bound."""
    spread = np.vecdot(np.abs(rows), interval(network.output, bounds).radius[:, None])
    is_clear = (lower > _CLEAR_LEAD * spread).all(axis=1)
    return [
        RECIPE if clear else Proof(parts=[linear_pass(bounds[np.array([case])], "parallel")])
        for case, clear in enumerate(is_clear)
    ]


def first_pass(
    network: Network, known: Bounds, rows: np.ndarray, checkpoint: Callable[[], None] = lambda: None
) -> tuple[Bounds, np.ndarray]:
    """The ranges of all layers and lower bounds [N, rows], from parallel relaxations by the cheapest route."""
    if can_screen(network, known):
        return screen(network, known.inputs, rows, checkpoint)
    bounds = propagate(network, known, parallel, checkpoint)
    return bounds, bound_rows(network, bounds, rows, parallel)


def margin_rows(labels: np.ndarray, rivals: np.ndarray, classes: int) -> np.ndarray:
    """[N, rivals, K]: the rows that give output[label] - output[rival], from labels [N] and rivals [N, rivals]."""
    columns = np.arange(classes)
    return (labels[:, None, None] == columns) * 1.0 - (rivals[:, :, None] == columns)


def require_classes(network: Network, indexes: np.ndarray) -> None:
    classes = len(network.output)
    if classes < 2:
        raise Unverifiable("The model has a single output. Export it with one score for each class.")
    if not np.isin(indexes, np.arange(classes)).all():
        raise ValueError(f"Classes must be whole numbers from 0 to {classes - 1}.")
