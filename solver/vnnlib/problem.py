"""One query of a specification, in the verifier's terms."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import sparse

from solver.errors import InputError
from solver.models import OnnxModel
from solver.verify import folding
from solver.verify.goal import Clause
from solver.verify.network import UNIT_ROUNDOFF, Affine, Network, assemble
from solver.vnnlib.formulas import Constraint
from solver.vnnlib.specification import Query, Specification
from solver.vnnlib.syntax import SpecError


@dataclass(frozen=True)
class Problem:
    """The network takes flat inputs. Its outputs are the constraints' terms, and last the constant -1."""

    network: Network
    members: Sequence[np.ndarray]  # for each alternative, the outputs that must all be at most 0

    def goal(self) -> list[Clause]:
        outputs = np.arange(len(self.network.output))
        return [Clause((own[:, None] == outputs) * 1.0, np.zeros(len(own))) for own in self.members]


def pose(network: Network, query: Query) -> Problem:
    """Strict constraints are posed as closed ones, so a proof covers a little more than the query."""
    constraints = list(dict.fromkeys(constraint for each in query.alternatives for constraint in each))
    places = {constraint: place for place, constraint in enumerate(constraints)}
    members = [
        np.array([places[constraint] for constraint in each] or [len(places)]) for each in query.alternatives
    ]
    terms = folding.stack([_terms(network, constraints), folding.constant(-np.ones(1))])
    return Problem(assemble((network.widths[0],), network.layers, terms), members)


def _terms(network: Network, constraints: Sequence[Constraint]) -> Affine:
    """The drift takes in the rounding of the file's decimals."""
    inputs = network.widths[0]
    matrix = sparse.dok_array((len(constraints), inputs + len(network.output)))
    for row, constraint in enumerate(constraints):
        for column, weight in constraint.term.weights.items():
            matrix[row, column] = float(weight)
    variables = folding.stack([folding.source(0, inputs), folding.sparsified(network.output)])
    constants = np.array([float(constraint.term.constant) for constraint in constraints])
    terms = folding.add(
        folding.transform(matrix, variables), Affine({}, constants, UNIT_ROUNDOFF * abs(constants))
    )
    return Affine(
        {source: part for source, part in terms.weights.items() if part.nnz}, terms.bias, terms.drift
    )


def require_fit(specification: Specification, path: Path, model: OnnxModel) -> None:
    sides = [
        ("X", "input", specification.input_lines, math.prod(model.input_shape)),
        ("Y", "output", specification.output_lines, model.class_count),
    ]
    for letter, kind, lines, count in sides:
        if len(lines) != count:
            raise SpecError(
                lines[min(count, len(lines) - 1)],
                f"the {kind}s end at {letter}_{len(lines) - 1}, but those of {model.name} end at "
                f"{letter}_{count - 1}. Declare one variable for each, or use the model that this file is for.",
            ).in_file(path)


def require_order_only(specification: Specification, path: Path, model: OnnxModel) -> None:
    """For a model whose softmax was dropped: its logits have the outputs' order, and nothing else of them."""
    inputs = len(specification.input_lines)
    for query in specification.queries:
        for constraint in (constraint for each in query.alternatives for constraint in each):
            if max(constraint.term.weights) >= inputs and not _compares_two_outputs(constraint, inputs):
                raise _needs_values(constraint, path, model)


def _compares_two_outputs(constraint: Constraint, inputs: int) -> bool:
    term = constraint.term
    return min(term.weights) >= inputs and sorted(term.weights.values()) == [-1, 1] and not term.constant


def _needs_values(constraint: Constraint, path: Path, model: OnnxModel) -> InputError:
    return SpecError(
        constraint.line,
        f"{model.name} ends in a softmax, so only the order of its outputs can be verified, as in (<= Y_0 Y_1). "
        "Export the model without the softmax, and state this condition on its logits.",
    ).in_file(path)
