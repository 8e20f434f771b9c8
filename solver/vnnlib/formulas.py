"""Boolean formulas over linear constraints, multiplied out into alternatives."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise, product

from solver.vnnlib.syntax import Expression, Form, SpecError, Word, quote
from solver.vnnlib.terms import Term, read_term

_MAX_ALTERNATIVES = 100_000
_MAX_RATIO = 10**60  # of a constant to the largest weight beside it; the verifier refuses far larger numbers
_COMPARISONS = ("<=", "<", ">=", ">", "=")


@dataclass(frozen=True, slots=True, eq=False)
class Constraint:
    """term <= 0, or term < 0 if strict. The largest weight has magnitude 1."""

    term: Term
    strict: bool
    line: int

    def holds(self, values: Sequence[float]) -> bool:
        value = self.term.at(values)
        return value < 0 if self.strict else value <= 0


Conjunction = tuple[Constraint, ...]
Alternatives = list[Conjunction]
"""Met where all the constraints of any one conjunction hold: [] is false, and [()] is true."""


def read_formula(expression: Expression, columns: Mapping[str, int], negated: bool = False) -> Alternatives:
    """The formula, or its negation, in disjunctive normal form."""
    if isinstance(expression, Word) and expression.text in ("true", "false"):
        return [()] if (expression.text == "true") != negated else []
    if isinstance(expression, Word) or expression.operator not in ("and", "or", "not", *_COMPARISONS):
        raise SpecError(
            expression.line,
            f"{quote(expression)} is not a supported condition. Use and, or, not, <=, >=, <, > and =.",
        )
    if expression.operator == "not":
        return read_formula(only_argument(expression), columns, not negated)
    if expression.operator in _COMPARISONS:
        parts = _comparisons(expression, columns, negated)
    elif expression.arguments:
        parts = [read_formula(argument, columns, negated) for argument in expression.arguments]
    else:
        raise SpecError(expression.line, f"({expression.operator}) is empty. Give it a condition.")
    is_union = (expression.operator == "or") != negated
    return list(chain.from_iterable(parts)) if is_union else conjoin(parts, expression.line)


def conjoin(parts: Sequence[Alternatives], line: int) -> Alternatives:
    if math.prod(map(len, parts)) > max(_MAX_ALTERNATIVES, max(map(len, parts), default=0)):
        raise SpecError(
            line,
            f"this multiplies out to over {_MAX_ALTERNATIVES:,} alternatives. Split it into several files.",
        )
    return [tuple(chain.from_iterable(choice)) for choice in product(*parts)]


def only_argument(form: Form) -> Expression:
    if len(form.arguments) != 1:
        raise SpecError(form.line, f"{form.operator} takes one condition. Join several with (and ...).")
    return form.arguments[0]


def _comparisons(form: Form, columns: Mapping[str, int], negated: bool) -> list[Alternatives]:
    """One part for each inequality that the comparison stands for; (<= a b c) stands for two."""
    if len(form.arguments) < 2:
        raise SpecError(form.line, f"{form.operator} needs two sides, as in ({form.operator} X_0 0.5).")
    terms = [read_term(argument, columns) for argument in form.arguments]
    ordered = list(pairwise(terms[::-1] if ">" in form.operator else terms))
    if form.operator == "=":
        ordered += pairwise(terms[::-1])
    if negated:
        ordered = [(greater, lesser) for lesser, greater in ordered]
    strict = ("=" not in form.operator) != negated
    return [_inequality(lesser.plus(greater.negated()), strict, form.line) for lesser, greater in ordered]


def _inequality(term: Term, strict: bool, line: int) -> Alternatives:
    if not term.weights:
        return [()] if Constraint(term, strict, line).holds([]) else []
    largest = max(map(abs, term.weights.values()))
    term = term if largest == 1 else term.times(1 / largest)
    if abs(term.constant) > _MAX_RATIO:
        raise SpecError(line, "this limit is beyond the range of float32. Use a smaller number.")
    return [(Constraint(term, strict, line),)]
