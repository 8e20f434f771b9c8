"""Turns pydantic's account of a bad document into one message that names the place and the fix."""

import re

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from solver.errors import InputError
from solver.names import suggestion
from solver.records import DECIMAL_COMMA, USE_A_POINT

# pydantic speaks of Python's types, where a user has written TOML or filled in a form.
PLAIN = {
    "bool_parsing": "should be true or false",
    "bool_type": "should be true or false",
    "float_type": "should be a number",
    "int_type": "should be a whole number",
    "float_parsing": "should be a number",
    "int_parsing": "should be a whole number",
    "int_from_float": "should be a whole number",
    "missing": "is required",
    "model_type": "should be a section of keys and values",
    "tuple_type": "should be a list in square brackets",
    "too_short": "needs more entries",
    "too_long": "has too many entries",
    "string_type": "should be text in quotes",
    "string_too_short": "cannot be empty",
}


def first_mistake(error: ValidationError) -> InputError:
    return _mistake(error.errors()[0])


def all_mistakes(error: ValidationError) -> list[InputError]:
    """For a form. pydantic also calls a list too short when its only entry is wrong, which is left out."""
    mistakes = [_mistake(detail) for detail in error.errors()]
    return [
        mistake
        for mistake in mistakes
        if not any(other.place.startswith(f"{mistake.place}.") for other in mistakes)
    ]


def _mistake(detail: ErrorDetails) -> InputError:
    cause = detail.get("ctx", {}).get("error")
    place = ".".join(map(str, detail["loc"]))
    if isinstance(cause, InputError):
        return InputError(cause.message, ".".join(filter(None, [place, cause.place])))
    return InputError(str(cause) if cause else _message(detail), place)


def _message(detail: ErrorDetails) -> str:
    message = PLAIN.get(detail["type"], detail["msg"].removeprefix("Input ").removeprefix("String "))
    advice = _advice(detail, detail["input"]) if isinstance(detail["input"], str) else ""
    return f"{message}. {advice}" if advice else message


def _advice(detail: ErrorDetails, typed: str) -> str:
    if detail["type"] in ("float_parsing", "int_parsing") and DECIMAL_COMMA.fullmatch(typed):
        return f"{USE_A_POINT}."
    if detail["type"] not in ("enum", "literal_error"):
        return ""
    advice = suggestion(typed, re.findall("'([^']+)'", detail.get("ctx", {}).get("expected", "")))
    return advice if advice.endswith("?") else ""
