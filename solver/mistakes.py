"""Turns pydantic's account of a bad document into one message that names the place and the fix."""

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from solver.errors import InputError

# pydantic speaks of Python's types, where a user has written TOML or filled in a form.
PLAIN = {
    "missing": "is required",
    "model_type": "should be a section of keys and values",
    "tuple_type": "should be a list in square brackets",
    "too_short": "needs more entries",
    "too_long": "has too many entries",
    "string_type": "should be text in quotes",
    "string_too_short": "cannot be empty",
}


def first_mistake(error: ValidationError) -> InputError:
    detail = error.errors()[0]
    cause = detail.get("ctx", {}).get("error")
    place = ".".join(map(str, detail["loc"]))
    if isinstance(cause, InputError):
        return InputError(cause.message, ".".join(filter(None, [place, cause.place])))
    return InputError(str(cause) if cause else _message(detail), place)


def _message(detail: ErrorDetails) -> str:
    return PLAIN.get(detail["type"], detail["msg"].removeprefix("Input ").removeprefix("String "))
