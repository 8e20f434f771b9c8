"""Turns pydantic's account of a bad document into one message that names the place and the fix."""

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from solver.errors import InputError

# pydantic speaks of Python's types, where a user has written TOML or filled in a form.
PLAIN = {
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
    return PLAIN.get(detail["type"], detail["msg"].removeprefix("Input ").removeprefix("String "))
