"""The 17 columns of `summary.csv`: how each is read and written."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from solver.tables import key_of, looks_numeric, number_in, truth_in, whole_in
from solver.tables.values import PLAIN_SIGNS

OBJECTIVES = ("closest", "worst", "feasibility")
MISSING = ("", "missing")
A_NUMBER = "a number such as 1234.5, with no separator for thousands"


def _read_index(text: str) -> int:
    if (whole := whole_in(text)) is None or whole < 1:
        raise ValueError("a whole number that counts from 1")
    return whole - 1


def _read_indexes(text: str) -> tuple[int, ...]:
    listed = re.fullmatch(r"\w*\[(.*)\]", text, re.DOTALL)
    try:
        return tuple(map(_read_index, re.findall(r"[^\s,;]+", listed[1]) if listed else [text]))
    except ValueError:
        raise ValueError("a list of classes that count from 1, such as [1, 3]") from None


def _read_number(text: str) -> float:
    if "," in text or (number := number_in(text)) is None:
        raise ValueError(A_NUMBER)
    return math.nan if math.isnan(number) else number


def _read_truth(text: str) -> bool:
    if (truth := truth_in(text)) is None:
        raise ValueError("true or false")
    return truth


def _read_objective(text: str) -> str:
    if text.lower() not in OBJECTIVES:
        raise ValueError("closest, worst or feasibility")
    return text.lower()


def write_number(value: float) -> str:
    return repr(float(value)).replace("nan", "NaN").replace("inf", "Inf")


def _write_last_number(value: float) -> str:
    """With no exponent, so that a line that is cut inside this cell can never overstate it."""
    return np.format_float_positional(float(value), trim="0") if math.isfinite(value) else write_number(value)


def with_decimal_point(text: str, decimal_comma: bool) -> str:
    """The number as MIPVerify can read it. Raises ValueError if its mark may separate thousands."""
    if looks_numeric(text) and number_in(text, decimal_comma) is None:
        raise ValueError(A_NUMBER)
    return text.translate(PLAIN_SIGNS).replace(",", ".")


@dataclass(frozen=True)
class Kind:
    read: Callable[[str], Any]
    """Raises ValueError with a description of what was expected."""
    write: Callable[[Any], str]
    is_number: bool = False


INDEX = Kind(_read_index, lambda index: str(index + 1))
INDEXES = Kind(_read_indexes, lambda indexes: str([int(index) + 1 for index in indexes]))
REAL = Kind(_read_number, write_number, is_number=True)
LAST_REAL = Kind(_read_number, _write_last_number, is_number=True)
TRUTH = Kind(_read_truth, lambda truth: "true" if truth else "false")
TEXT = Kind(str, str)
OBJECTIVE = Kind(_read_objective, str)


@dataclass(frozen=True)
class Column:
    heading: str
    field: str
    """The attribute of `Row`."""
    kind: Kind

    def read(self, text: str) -> Any:
        if text not in MISSING:
            return self.kind.read(text)
        if self.heading in REQUIRED:
            raise ValueError("filled in")
        return None

    def write(self, value: Any) -> str:
        return "" if value is None else self.kind.write(value)


REQUIRED = ("SampleNumber", "SolveStatus")
ORIGINAL_COLUMNS = (
    Column("SampleNumber", "sample_number", INDEX),
    Column("ResultRelativePath", "result_relative_path", TEXT),
    Column("PredictedIndex", "predicted_index", INDEX),
    Column("TargetIndexes", "target_indexes", INDEXES),
    Column("SolveTime", "solve_time", REAL),
    Column("SolveStatus", "solve_status", TEXT),
    Column("IsInfeasible", "is_infeasible", TRUTH),
    Column("ObjectiveValue", "objective_value", REAL),
    Column("ObjectiveBound", "objective_bound", REAL),
    Column("TighteningApproach", "tightening_approach", TEXT),
    Column("TotalTime", "total_time", REAL),
)
LATER_COLUMNS = (
    Column("AdversarialExampleObjective", "adversarial_example_objective", OBJECTIVE),
    Column("WitnessAvailable", "witness_available", TRUTH),
    Column("WitnessTargetVerified", "witness_target_verified", TRUTH),
    Column("WitnessPerturbationVerified", "witness_perturbation_verified", TRUTH),
    Column("WitnessVerified", "witness_verified", TRUTH),
    Column("WitnessMargin", "witness_margin", LAST_REAL),
)
COLUMNS = ORIGINAL_COLUMNS + LATER_COLUMNS
HEADINGS = tuple(column.heading for column in COLUMNS)


def plain_heading(heading: str) -> str:
    """A heading without the differences that a spreadsheet or a person may introduce."""
    return key_of(heading).replace("_", "")


BY_PLAIN_HEADING = {plain_heading(column.heading): column for column in COLUMNS}
