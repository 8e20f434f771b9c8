"""Linear terms over a model's inputs and outputs, in exact rational arithmetic."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce

from solver.vnnlib.syntax import Expression, Form, SpecError, Word, quote

# The lengths are capped because the exact value of 1e999999999 would not fit in memory.
_NUMBER = re.compile(r"[+-]?(\d{1,400}\.?\d{0,1100}|\.\d{1,1100})([eE][+-]?0*\d{1,3})?", re.ASCII)


@dataclass(frozen=True, slots=True)
class Term:
    """sum(weights[column] * value[column]) + constant. The values are the inputs and then the outputs."""

    weights: Mapping[int, Fraction]  # none is 0
    constant: Fraction = Fraction(0)

    def plus(self, other: "Term") -> "Term":
        weights = dict(self.weights)
        for column, weight in other.weights.items():
            weights[column] = weights[column] + weight if column in weights else weight
        nonzero = {column: weight for column, weight in weights.items() if weight}
        return Term(nonzero, self.constant + other.constant)

    def negated(self) -> "Term":
        return Term({column: -weight for column, weight in self.weights.items()}, -self.constant)

    def times(self, factor: Fraction) -> "Term":
        weights = {column: weight * factor for column, weight in self.weights.items() if factor}
        return Term(weights, self.constant * factor)

    def at(self, values: Sequence[float]) -> Fraction:
        products = (weight * Fraction(values[column]) for column, weight in self.weights.items())
        return sum(products, self.constant)


def read_term(expression: Expression, columns: Mapping[str, int]) -> Term:
    """`columns` gives the place of each declared variable."""
    if isinstance(expression, Word):
        return _read_word(expression, columns)
    if expression.operator not in ("+", "-", "*", "/") or not expression.arguments:
        raise SpecError(
            expression.line,
            f"{quote(expression)} is not a linear term. Use numbers, variables, +, -, * and /.",
        )
    first, *rest = (read_term(argument, columns) for argument in expression.arguments)
    if expression.operator == "+":
        return reduce(Term.plus, rest, first)
    if expression.operator == "-":
        return reduce(Term.plus, map(Term.negated, rest), first) if rest else first.negated()
    if expression.operator == "/":
        rest = [_reciprocal(divisor, expression) for divisor in rest]
    return reduce(lambda left, right: _product(left, right, expression), rest, first)


def _read_word(word: Word, columns: Mapping[str, int]) -> Term:
    if word.text in columns:
        return Term({columns[word.text]: Fraction(1)})
    if _NUMBER.fullmatch(word.text):
        return Term({}, Fraction(word.text))
    raise SpecError(
        word.line,
        f"{quote(word)} is neither a number nor a declared variable. "
        "Write numbers like -0.25 or 1e-3, and declare variables like (declare-const X_0 Real).",
    )


def _product(left: Term, right: Term, form: Form) -> Term:
    if left.weights and right.weights:
        raise SpecError(form.line, "a product of variables is not linear. Multiply by numbers only.")
    return left.times(right.constant) if left.weights else right.times(left.constant)


def _reciprocal(divisor: Term, form: Form) -> Term:
    if divisor.weights or not divisor.constant:
        raise SpecError(form.line, "this divides by a variable or by 0. Divide by other numbers only.")
    return Term({}, 1 / divisor.constant)
