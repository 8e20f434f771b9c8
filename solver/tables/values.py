"""What a cell says. Each reader gives None for a cell that says something else, or that could mean two things."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from decimal import Decimal

import numpy as np

NUMBER = re.compile(
    r"[+-]?(?:(?:[0-9]++[.,]?[0-9]*+|[.,][0-9]++)(?:e[+-]?[0-9]{1,4})?|nan|inf|infinity)", re.I | re.A
)
MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}")
LARGEST_WHOLE = 10**15
# East Asian keyboards type wide digits, and typesetters a true minus.
PLAIN_SIGNS = str.maketrans({chr(ord(sign) + 0xFEE0): sign for sign in "0123456789+-.,"} | {"\u2212": "-"})
TRUTHS = {"true": True, "false": False, "yes": True, "no": False}
# A spreadsheet writes its own language's words.
TRUTHS |= dict.fromkeys(["wahr", "vrai", "verdadero", "vero", "waar", "verdadeiro"], True)
TRUTHS |= dict.fromkeys(["falsch", "faux", "falso", "onwaar"], False)


def looks_numeric(cell: str) -> bool:
    return NUMBER.fullmatch(_tidy(cell)) is not None


def number_in(cell: str, decimal_comma: bool = False) -> float | None:
    """0.5 or 0,5; also NaN and Inf. 1,234 and 1.234 are numbers only with the table's own decimal mark."""
    text = _tidy(cell)
    if not NUMBER.fullmatch(text) or (("," in text) != decimal_comma and MAYBE_THOUSANDS.fullmatch(text)):
        return None
    return float(text.replace(",", "."))


def numbers_in(cells: Sequence[str], decimal_comma: bool = False) -> np.ndarray:
    """`number_in` for a long row, in float64. Raises ValueError with a predicate for `refuse_rows`."""
    # Python would take 1_000, and the digits of any script.
    if (joined := "".join(cells)).isascii() and "_" not in joined and not (decimal_comma and "." in joined):
        with suppress(ValueError):
            return np.array(cells, np.float64)
    numbers = [number_in(cell, decimal_comma) for cell in cells]
    if None in numbers:
        raise ValueError(_fault(cells[numbers.index(None)].strip()))
    return np.array(numbers, np.float64)


def whole_in(cell: str) -> int | None:
    """3, 3.0, 3,0 or 3.000000e+00, but neither 3.000 nor 3,000, which are thousands to some."""
    text = _tidy(cell)
    if not NUMBER.fullmatch(text) or MAYBE_THOUSANDS.fullmatch(text):
        return None
    value = Decimal(text.replace(",", "."))
    is_whole = value.is_finite() and value.copy_abs() < LARGEST_WHOLE and value == value.to_integral_value()
    return int(value) if is_whole else None


def truth_in(cell: str) -> bool | None:
    """True, yes or 1, and their opposites, in any case."""
    whole = whole_in(cell)
    return bool(whole) if whole in (0, 1) else TRUTHS.get(cell.strip().casefold())


def has_decimal_commas(cells: Iterable[str], separator: str) -> bool:
    """Whether a table's numbers show that its commas are decimal. So do semicolons, where no number disagrees."""
    marked = [text for text in map(_tidy, cells) if ("," in text or "." in text) and NUMBER.fullmatch(text)]
    if any("," in text and not MAYBE_THOUSANDS.fullmatch(text) for text in marked):
        return True
    return separator == ";" and bool(marked) and not any("." in text for text in marked)


def name_in(cell: str) -> str:
    """Equal for spellings that differ only in case, in spacing or in how an accent is stored."""
    return unicodedata.normalize("NFC", " ".join(cell.split()).casefold())


def _tidy(cell: str) -> str:
    return (cell if cell.isascii() else cell.translate(PLAIN_SIGNS)).strip()


def _fault(cell: str) -> str:
    if looks_numeric(cell):
        return f'has "{cell}", which may have a separator for thousands'
    return f'has "{cell[:40]}", which is not a number' if cell else "has an empty cell"
