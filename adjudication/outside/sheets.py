"""Tables that will be opened in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from datetime import datetime

FORMULA = re.compile(r'(^|[;\t\r\n])(?=[\s"]{0,200}+[=+\-@\uff1d\uff0b\uff0d\uff20]|[\s"]{200})')
"""Some spreadsheets start a new cell at a semicolon or a tab, even inside quotation marks."""


def write(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    file = io.StringIO()
    csv.writer(file).writerows(map(_cell, row) for row in [columns, *rows])
    return file.getvalue().encode()


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, datetime):
        return value.isoformat(timespec="seconds")
    return FORMULA.sub(r"\1'", value) if isinstance(value, str) else value
