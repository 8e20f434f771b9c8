"""A VNN-LIB file as boxes of inputs, each with the conditions that would make a counterexample there."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from solver.verify.box import Box
from solver.vnnlib.formulas import Alternatives, Conjunction, Constraint, conjoin, only_argument, read_formula
from solver.vnnlib.limits import FLOAT32_MAX, Limits, float_edges
from solver.vnnlib.syntax import Expression, Form, SpecError, Word, parse, quote, read_text

_VARIABLE = re.compile(r"[XY]_(0|[1-9][0-9]{0,8})")
_IGNORED = ("set-logic", "set-info", "set-option", "check-sat", "get-model", "exit")
_DECLARING = ("declare-const", "declare-fun")


@dataclass(frozen=True)
class Query:
    """Is there a point in one box where any of `alternatives` holds? Both boxes are [1, inputs]."""

    outer: Box  # holds every real point within the file's limits, so proofs are made over it
    inner: Box  # the least and greatest float32 within them, so counterexamples are taken from it
    alternatives: Alternatives

    def nearest_input(self, point: np.ndarray) -> np.ndarray:
        """float32 [inputs]"""
        return np.clip(point.ravel(), self.inner.lower[0], self.inner.upper[0]).astype(np.float32)

    def is_met(self, inputs: np.ndarray, outputs: np.ndarray) -> bool:
        """Decided exactly, against the file's decimals, for a point of the inner box."""
        values = [*inputs.tolist(), *outputs.tolist()]
        return bool(np.isfinite(values).all()) and any(
            all(constraint.holds(values) for constraint in conjunction) for conjunction in self.alternatives
        )


@dataclass(frozen=True)
class Specification:
    """Satisfiable if any of its queries is."""

    input_lines: tuple[int, ...]  # where each X is declared
    output_lines: tuple[int, ...]
    queries: tuple[Query, ...]


def read_specification(path: str | Path) -> Specification:
    """Raises `InputError` with the file, the line and the fix."""
    try:
        return _specification([_command(expression) for expression in parse(read_text(Path(path)))])
    except SpecError as error:
        raise error.in_file(Path(path)) from None


def _specification(commands: Sequence[Form]) -> Specification:
    declared = _declarations([command for command in commands if command.operator in _DECLARING])
    inputs, outputs = _numbered(declared, "X"), _numbered(declared, "Y")
    columns = {name: column for column, name in enumerate([*inputs, *outputs])}
    assertions = [command for command in commands if command.operator == "assert"]
    formulas = [read_formula(only_argument(assertion), columns) for assertion in assertions]
    input_lines = tuple(inputs.values())
    queries = _queries(formulas, input_lines, assertions[-1].line if assertions else 1)
    return Specification(input_lines, tuple(outputs.values()), queries)


def _command(expression: Expression) -> Form:
    if isinstance(expression, Form) and expression.operator in ("assert", *_DECLARING, *_IGNORED):
        return expression
    raise SpecError(
        expression.line,
        f"{quote(expression)} is not a supported command. "
        "Use (declare-const ...) and (assert ...), and start comments with a semicolon.",
    )


def _declarations(commands: Sequence[Form]) -> dict[str, int]:
    """The line of each variable."""
    lines: dict[str, int] = {}
    for command in commands:
        name = _declared_name(command)
        if name in lines:
            raise SpecError(command.line, f"{name} is already declared on line {lines[name]}. Remove one.")
        lines[name] = command.line
    return lines


def _declared_name(command: Form) -> str:
    match command.arguments:
        case (Word(name), Word("Real")) | (Word(name), Form("", ()), Word("Real")) if _VARIABLE.fullmatch(
            name
        ):
            return name
    raise SpecError(
        command.line,
        "this declaration is not supported. Write (declare-const X_0 Real) for an input "
        "and (declare-const Y_0 Real) for an output, numbered from 0.",
    )


def _numbered(declared: Mapping[str, int], letter: str) -> dict[str, int]:
    """The lines of the inputs or of the outputs, in the order of their numbers, which must leave no gap."""
    names = sorted((name for name in declared if name[0] == letter), key=lambda name: int(name[2:]))
    if not names:
        raise SpecError(1, f"{letter}_0 is not declared. Add (declare-const {letter}_0 Real).")
    for index, name in enumerate(names):
        if name != f"{letter}_{index}":
            raise SpecError(
                declared[name],
                f"{name} is declared but {letter}_{index} is not. Number them from 0, with no gap.",
            )
    return {name: declared[name] for name in names}


def _queries(formulas: Sequence[Alternatives], input_lines: Sequence[int], line: int) -> tuple[Query, ...]:
    """What holds in every alternative is worked through once, since it is usually most of the file."""
    inputs = len(input_lines)
    (common,) = conjoin([formula for formula in formulas if len(formula) == 1], line)
    common_limits, common_rest = _separate(common, inputs, {})
    grouped: dict[frozenset[tuple[int, Limits]], Alternatives] = {}
    for conjunction in conjoin([formula for formula in formulas if len(formula) != 1], line):
        limits, rest = _separate(conjunction, inputs, common_limits)
        grouped.setdefault(frozenset(limits.items()), []).append(common_rest + rest)
    boxes = ((common_limits | dict(limits), alternatives) for limits, alternatives in grouped.items())
    return tuple(
        _query(limits, alternatives, input_lines)
        for limits, alternatives in boxes
        if not any(side.is_empty for side in limits.values())
    )


def _separate(
    conjunction: Conjunction, inputs: int, known: Mapping[int, Limits]
) -> tuple[dict[int, Limits], Conjunction]:
    """The limits that the conjunction puts on single inputs, within those `known`, and its other constraints."""
    limits: dict[int, Limits] = {}
    rest: list[Constraint] = []
    for constraint in conjunction:
        column, *others = constraint.term.weights
        if others or column >= inputs:
            rest.append(constraint)
        else:
            limits[column] = (limits.get(column) or known.get(column) or Limits()).narrowed(constraint)
    return limits, tuple(rest)


def _query(limits: Mapping[int, Limits], alternatives: Alternatives, input_lines: Sequence[int]) -> Query:
    edges = [
        _edges(limits.get(index, Limits()), f"X_{index}", line) for index, line in enumerate(input_lines)
    ]
    lower, upper, least, greatest = np.array(edges).T[:, None] + 0.0  # adding 0 turns -0.0 into 0.0
    return Query(Box(lower, upper), Box(least, greatest), alternatives)


def _edges(limits: Limits, name: str, line: int) -> tuple[float, float, float, float]:
    if limits.above is None or limits.below is None:
        side, example = (
            ("upper", f"(<= {name} 1.0)") if limits.above is None else ("lower", f"(>= {name} 0.0)")
        )
        raise SpecError(
            line,
            f"{name} has no {side} bound. Give it one that holds in every alternative: (assert {example}).",
        )
    if max(abs(limits.above.value), abs(limits.below.value)) >= FLOAT32_MAX:
        raise SpecError(line, f"a bound on {name} is beyond the range of float32. Use a smaller number.")
    return float_edges(limits.above, limits.below)
