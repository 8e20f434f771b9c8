"""How much a user's file may hold. An operator sets each with COUNTERPROOF_MAX_ and its name in capitals."""

import os
from dataclasses import dataclass, fields

from pydantic import ByteSize, TypeAdapter, ValidationError

from solver.errors import InputError

PREFIX = "COUNTERPROOF_MAX_"
GB = 10**9


@dataclass(frozen=True)
class Limits:
    upload_bytes: int = 20 * GB
    unpacked_bytes: int = 50 * GB
    """Of one archive or data set, once expanded or decoded."""
    files: int = 2_000_000
    """In one archive or folder."""
    pixels: int = 100_000_000
    """Of one image."""
    tensor_bytes: int = GB
    """Of one tensor in a model, or one array that has to be read whole."""
    text_length: int = 100_000
    """In characters, of one text."""
    candidates: int = 10_000_000
    """For each case."""

    def require(self, name: str, amount: int, subject: str, place: str = "") -> None:
        """Raises InputError if `amount` is past the limit `name`. `subject` opens the message: "The zip's size"."""
        if amount > (limit := getattr(self, name)):
            raise InputError(
                f"{subject} is {amount:,}, and the limit is {limit:,}. "
                f"Use less, or ask whoever runs this installation to raise {PREFIX}{name.upper()}.",
                place,
            )


def limits_in_force() -> Limits:
    given = {field.name: os.environ.get(PREFIX + field.name.upper()) for field in fields(Limits)}
    return Limits(**{name: _amount(name, text) for name, text in given.items() if text})


def _amount(name: str, text: str) -> int:
    try:
        return int(TypeAdapter(ByteSize).validate_python(text))
    except ValidationError:
        raise InputError(
            f'{PREFIX}{name.upper()} is "{text}". Set it to a number, such as 5000 or 2GB.'
        ) from None
