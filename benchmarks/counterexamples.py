"""A check of a printed VNN-LIB counterexample that shares no code with the solver.

It knows only what the competition's files use: and, or, <= and >= between variables and decimals.
"""

import re
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

ERRORS_ONLY = 3


def is_counterexample(model: Path, specification: Path, assignment: str) -> bool:
    """The inputs are float32s, the outputs are onnxruntime's, and every assertion holds exactly."""
    printed = {name: float(value) for name, value in re.findall(r"\(([XY]_\d+) ([^\s()]+)\)", assignment)}
    commands = _parse(specification.read_text())
    names = {command[1] for command in commands if command[0] == "declare-const"}
    if set(printed) != names:
        return False
    inputs = np.array(
        [printed[f"X_{index}"] for index in range(sum(name[0] == "X" for name in names))], np.float32
    )
    actual = _named("X", inputs) | _named("Y", _outputs(model, inputs))
    return actual == printed and all(
        _holds(command[1], actual) for command in commands if command[0] == "assert"
    )


def _named(letter: str, values: np.ndarray) -> dict[str, float]:
    return {f"{letter}_{index}": value for index, value in enumerate(values.ravel().tolist())}


def _outputs(model: Path, inputs: np.ndarray) -> np.ndarray:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, ERRORS_ONLY
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    (declared,) = session.get_inputs()
    shape = [size if isinstance(size, int) else 1 for size in declared.shape]
    return session.run(None, {declared.name: inputs.reshape(shape)})[0]


def _parse(text: str) -> list[Any]:
    stack: list[list[Any]] = [[]]
    for token in re.findall(r"[()]|[^\s()]+", re.sub(r";.*", "", text)):
        if token == "(":
            stack.append([])
        else:
            item = stack.pop() if token == ")" else token
            stack[-1].append(item)
    return stack[0]


def _holds(formula: list[Any], values: dict[str, float]) -> bool:
    operator, *arguments = formula
    if operator in ("and", "or"):
        return (all if operator == "and" else any)(_holds(argument, values) for argument in arguments)
    left, right = (Fraction(values.get(word, word)) for word in arguments)
    return {"<=": left <= right, ">=": left >= right}[operator]
