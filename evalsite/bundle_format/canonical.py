"""One spelling of plain data, so that its hash survives a database, a table and another machine."""

import hashlib
import json
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

EXACT = 2**53
"""Up to here, a float holds every whole number."""
_encode = json.JSONEncoder(sort_keys=True, separators=(",", ":"), check_circular=False).encode


def spelling(value: Any) -> bytes:
    """ASCII JSON with sorted keys and no spaces, in which a number's spelling depends only on its value."""
    return _encode(_by_value(value)).encode()


def digest(value: Any) -> str:
    return hashlib.sha256(spelling(value)).hexdigest()


def moment(at: datetime) -> str:
    return at.astimezone(UTC).isoformat(timespec="microseconds")


class Lines:
    """The hash of a sequence of values, each spelt on a line of its own."""

    def __init__(self, values: Iterable[Any] = ()) -> None:
        self._hash, self.count = hashlib.sha256(), 0
        for value in values:
            self.add(value)

    def add(self, value: Any) -> None:
        self._hash.update(spelling(value) + b"\n")
        self.count += 1

    @property
    def sha256(self) -> str:
        return self._hash.hexdigest()


def _by_value(value: Any) -> Any:
    """PostgreSQL gives back 1e+20 as a whole number, and -0.0 as 0.0."""
    kind = type(value)
    if kind is float:
        return int(value) if value.is_integer() and abs(value) <= EXACT else value
    if kind is int:
        return value if abs(value) <= EXACT or value.bit_length() > 1023 else float(value)
    if kind is dict:
        return {key: _by_value(each) for key, each in value.items()}
    if kind is list or kind is tuple:
        return [_by_value(each) for each in value]
    return moment(value) if kind is datetime else value
