"""Ordering names, and listing or suggesting them in a message."""

import difflib
import re

DIGITS = re.compile(r"([0-9]+)")


def natural_key(name: str) -> tuple[str, str]:
    """Folder by folder, without regard to case, and with 2 before 10."""
    return DIGITS.sub(_sortable, name.casefold()).replace("/", "\0"), name


def some_of(names: list[str], shown: int = 5) -> str:
    more = f" and {len(names) - shown:,} more" if len(names) > shown else ""
    return ", ".join(name[:120] for name in names[:shown]) + more


def _sortable(digits: re.Match[str]) -> str:
    number = digits[0].lstrip("0")
    return f"{len(number):05}{number}"


def suggestion(word: str, choices: list[str]) -> str:
    """What to tell someone who wrote `word` where one of `choices` belongs."""
    if not choices:
        return "Remove it."
    close = difflib.get_close_matches(word[:100].strip().lower(), choices, n=1)
    return f'Did you mean "{close[0]}"?' if close else f"Choose from: {', '.join(choices)}."
