import json
import re
from collections.abc import Iterable

from solver.errors import InputError
from solver.tables.sheet import key_of, refuse_rows

OPENING = re.compile(r'[\s\[]*\{\s*"')


def objects_in(lines: Iterable[str]) -> list[tuple[int, dict[str, str]]]:
    """Each with its line, and its values as the text of cells."""
    filled = [(at, line) for at, line in enumerate(lines, 1) if line.strip()]
    if filled[0][1].lstrip().startswith("["):
        raise InputError("The file is one JSON array. Save it as JSON Lines, with one object on each line.")
    parsed = [(at, _object(line)) for at, line in filled]
    refuse_rows(
        [(at, "is not a JSON object") for at, values in parsed if values is None],
        "JSON Lines has one whole object on each line.",
    )
    return [(at, values) for at, values in parsed if values]


def _object(line: str) -> dict[str, str] | None:
    try:
        values = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return {key_of(key): _cell(value) for key, value in values.items()} if isinstance(values, dict) else None


def _cell(value: object) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
