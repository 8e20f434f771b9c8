import gzip
import itertools
from fractions import Fraction

import numpy as np
import pytest

from solver.errors import InputError
from solver.vnnlib.specification import read_specification

DECLARATIONS = "".join(f"(declare-const {name} Real)\n" for name in ("X_0", "X_1", "Y_0", "Y_1"))
BOX = "(assert (>= X_0 -1))\n(assert (<= X_0 1))\n(assert (>= X_1 0))\n(assert (<= X_1 0.5))\n"
PLAIN = DECLARATIONS + BOX + "(assert (<= Y_0 Y_1))\n"
GRID = [-1.5, -1.0, -0.25, 0.0, 0.25, 0.5, 1.0]


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "spec.vnnlib"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_specification(path)

    return read


def assert_means(specification, meaning):
    """The file and the function of X_0, X_1, Y_0 and Y_1 agree at every point of a grid."""
    for point in itertools.product(GRID, repeat=4):
        inputs, outputs = np.float32(point[:2]), np.float32(point[2:])
        is_met = any(
            (query.nearest_input(inputs) == inputs).all() and query.is_met(inputs, outputs)
            for query in specification.queries
        )
        assert is_met == meaning(*point), point


def in_box(x0, x1):
    return -1 <= x0 <= 1 and 0 <= x1 <= 0.5


@pytest.mark.parametrize(
    "content",
    [
        PLAIN,
        "\ufeff" + PLAIN.replace("\n", "\r\n"),
        "; a comment\r" + PLAIN.replace("\n", "\r"),
        PLAIN.encode("utf-16"),
        gzip.compress(PLAIN.encode()),
        "; caf\xe9 (\n".encode("latin-1") + PLAIN.replace("\n", " ; (assert false)\n").encode(),
        PLAIN.replace("\n", "").replace(" ", "\t\n").replace("(", " ( "),
        "(set-logic QF_LRA)\n" + PLAIN.replace(" Real", " () Real").replace("const", "fun") + "(check-sat)",
        PLAIN.replace("-1", "(- 1.0)").replace("0.5", "+5E-01").replace("X_0 1", "X_0 1."),
        PLAIN.replace("(>= X_0 -1)", "(<= -1 X_0)").replace("(<= X_1 0.5)", "(>= (/ 1 2) X_1)"),
        PLAIN.replace("(<= X_0 1)", "(>= (* -2 X_0) -2)") + "(assert (<= X_1 7))",
        DECLARATIONS + "(assert (and (<= -1 X_0 1) (and (>= .5 X_1 0) (not (> Y_0 Y_1)))))",
    ],
    ids=lambda content: "",
)
def test_spellings_of_one_specification(read, content):
    assert_means(read(content), lambda x0, x1, y0, y1: in_box(x0, x1) and y0 <= y1)


@pytest.mark.parametrize(
    ("formula", "meaning"),
    [
        ("true", lambda x0, x1, y0, y1: True),
        ("(< 1 1)", lambda x0, x1, y0, y1: False),
        ("(> Y_0 Y_1)", lambda x0, x1, y0, y1: y0 > y1),
        ("(< X_0 0.25)", lambda x0, x1, y0, y1: x0 < 0.25),
        ("(> X_0 1)", lambda x0, x1, y0, y1: False),
        ("(= X_1 0.25)", lambda x0, x1, y0, y1: x1 == 0.25),
        ("(not (= Y_0 X_0))", lambda x0, x1, y0, y1: y0 != x0),
        ("(<= X_0 X_1)", lambda x0, x1, y0, y1: x0 <= x1),
        ("(<= (- Y_0 Y_0) 0)", lambda x0, x1, y0, y1: True),
        (
            "(<= (+ (* 2 Y_0) (- X_1) 0.5) (- Y_1 X_0 1))",
            lambda x0, x1, y0, y1: 2 * y0 - x1 + 0.5 <= y1 - x0 - 1,
        ),
        (
            "(or (and (<= X_0 0) (or (>= Y_0 0.5) (< Y_1 0))) (and (>= X_0 0.5) (<= Y_0 Y_1)))",
            lambda x0, x1, y0, y1: (x0 <= 0 and (y0 >= 0.5 or y1 < 0)) or (x0 >= 0.5 and y0 <= y1),
        ),
        (
            "(and (or (<= X_0 -1) (>= X_1 0.5)) (not (and (<= Y_0 0) (<= Y_1 0))))",
            lambda x0, x1, y0, y1: (x0 <= -1 or x1 >= 0.5) and not (y0 <= 0 and y1 <= 0),
        ),
    ],
)
def test_formulas_keep_their_meaning(read, formula, meaning):
    specification = read(f"{DECLARATIONS}{BOX}(assert {formula})")
    assert_means(specification, lambda *point: in_box(*point[:2]) and meaning(*point))


@pytest.mark.parametrize(("low", "high"), [("0.1", "0.3"), ("-0.7", "-1e-50"), ("1e-400", "12345678.9")])
def test_decimals_are_rounded_outwards_for_proofs_and_inwards_for_counterexamples(read, low, high):
    (query,) = read(f"{DECLARATIONS}(assert (and (<= {low} X_0 {high}) (= X_1 0.1)))").queries
    outer, inner = query.outer[0, 0], query.inner[0, 0]
    assert Fraction(outer.lower) < Fraction(low) < Fraction(inner.lower)
    assert Fraction(inner.upper) < Fraction(high) < Fraction(outer.upper)
    assert np.float32([inner.lower, inner.upper]).tolist() == [inner.lower, inner.upper]
    assert query.nearest_input(np.zeros(2))[1] == np.float32(0.1)


def test_outputs_are_compared_with_the_decimal_itself(read):
    (query,) = read(f"{DECLARATIONS}{BOX}(assert (<= Y_0 0.1))").queries
    assert not query.is_met(np.zeros(2), np.array([0.1, 0]))  # the float is a little over a tenth
    assert query.is_met(np.zeros(2), np.array([np.nextafter(0.1, 0), 0]))
    assert not query.is_met(np.zeros(2), np.array([np.nan, 0]))


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        ("", 1, "X_0 is not declared"),
        (PLAIN + "(assert (<= Y_0 1)", 10, "never closed"),
        (PLAIN + ")", 10, "closes nothing"),
        (PLAIN + "(" * 5000, 10, "nested"),
        (PLAIN + "# a note", 10, "not a supported command"),
        (PLAIN + "(assert (<= Y_2 0))", 10, "'Y_2' is neither"),
        (PLAIN + "(assert (<= Y_0 0,5))", 10, "'0,5' is neither"),
        (PLAIN + "(assert (<= Y_0 nan))", 10, "'nan' is neither"),
        (PLAIN + "(assert (<= Y_0 1e999999999))", 10, "is neither"),
        (PLAIN + "(assert (<= Y_0 1e999))", 10, "beyond the range"),
        (PLAIN + "(assert (<= Y_0))", 10, "two sides"),
        (PLAIN + "(assert (or))", 10, "is empty"),
        (PLAIN + "(assert (<= Y_0 0) (<= Y_1 0))", 10, "one condition"),
        (PLAIN + "(assert (xor true false))", 10, "not a supported condition"),
        (PLAIN + "(assert (<= (* Y_0 Y_1) 0))", 10, "not linear"),
        (PLAIN + "(assert (<= (/ Y_0 0) 0))", 10, "divides"),
        (PLAIN + "(assert (<= (abs Y_0) 0))", 10, "not a linear term"),
        (PLAIN + "(declare-const X_0 Real)", 10, "already declared on line 1"),
        (PLAIN + "(declare-const X_3 Real)", 10, "X_2 is not"),
        (PLAIN + "(declare-const X_2 Int)", 10, "declaration is not supported"),
        (PLAIN + "(assert (or (<= Y_0 0) (<= Y_1 0)))" * 20, 10, "alternatives"),
        (PLAIN.replace("(assert (<= X_1 0.5))", ""), 2, "X_1 has no upper bound"),
        (PLAIN.replace("(>= X_0 -1)", "(or (>= X_0 -1) (<= Y_0 0))"), 1, "X_0 has no lower bound"),
        (PLAIN.replace("0.5", "1e39"), 2, "beyond the range"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_a_fault_is_reported_with_its_file_and_line(read, content, line, cause):
    with pytest.raises(InputError, match=f"spec.vnnlib, line {line}: .*{cause}"):
        read(content)
