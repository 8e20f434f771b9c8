"""TOML as people type it, and what to tell them where it is not TOML."""

import re
import tomllib
from typing import Any

from solver.errors import InputError
from solver.tables.text import LINE_END, decoded

LARGEST_BYTES = 4_000_000
SLASHES = 'Write the path with forward slashes, as in "data/test.npz"'
TOO_DEEP = "Its keys or brackets are nested far more deeply than a campaign file's can be."
# tomllib takes time and memory in proportion to the square of a dotted key's length.
LONG_DOTTED_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){200}""")
PLACED = re.compile(r"(.*) \(at (?:line ([0-9]+), column ([0-9]+)|end of document)\)", re.DOTALL)
QUOTED = re.compile(r""""(?:[^"\\]|\\.)*+"|'[^']*+'|#.*""")
ADVICE = (
    ("[\u2018-\u201f\u00ab\u00bb]", 'Replace the curly quotes with straight ones (").'),
    ("[\u00a0\u2000-\u200f\u202f\u3000]", "It has a special space, often from a web page. Type it again."),
    ("[\u2010-\u2015\u2212]", "Replace the dash with a plain minus (-)."),
    (r"\\", f"{SLASHES}."),
    (r"=\s*[-+]?[0-9]+,[0-9]", "Write decimals with a point, as in 0.5, and thousands with no separator."),
    (r"=\s*(?!true|false)(?i:true|false|yes|no)\b", "Write true or false, in lower case."),
    (r"[=\[,]\s*[-+]?\.[0-9]", "Write a digit before the point, as in 0.5."),
    (r"=\s*[0-9.]+\s*[/:]\s*[0-9]", 'Put a fraction or a range in quotes, as in "8/255" or "0:500".'),
    (r"=\s*[0-9.]+\s*%", "Write a share as a number from 0 to 1, such as 0.25."),
    (r"=\s*(?!true\b|false\b)[^\W\d]", "Put text in straight double quotes."),
    (r"^\s*[\w-]+\s*:", 'Write "=" between a key and its value.'),
    (r"^\s*(;|//)", "Start a comment with #."),
)


def campaign_text(content: bytes) -> str:
    if len(content) > LARGEST_BYTES:
        raise InputError(
            f"This is over {LARGEST_BYTES // 10**6} MB, which is too large to be a campaign file."
        )
    return LINE_END.sub("\n", decoded(content, save_as="plain text"))


def parse_toml(text: str) -> dict[str, Any]:
    if LONG_DOTTED_KEY.search(text):
        raise InputError(TOO_DEEP)
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(_explained(str(error), text.split("\n"))) from None
    except RecursionError:
        raise InputError(TOO_DEEP) from None
    except ValueError:
        raise InputError("It has a number with thousands of digits. Shorten it.") from None


def line_with_escape(text: str, value: str) -> int | None:
    """Where a backslash in double quotes put a control character into `value`, as "\\t" in "data\\test.npz" does."""
    if not re.search("[\b\t\n\f\r]", value):
        return None
    for line, typed in enumerate(text.split("\n"), 1):
        for quoted in QUOTED.findall(typed):
            if quoted.startswith('"') and "\\" in quoted and _value_of(quoted) == value:
                return line
    return None


def _value_of(quoted: str) -> object:
    try:
        return tomllib.loads(f"value = {quoted}")["value"]
    except tomllib.TOMLDecodeError:
        return None


def _explained(error: str, lines: list[str]) -> str:
    placed = PLACED.fullmatch(error)
    if placed is None or not placed[2]:
        return f"This is not valid TOML: {error}. Check that every quote and bracket is closed."
    typed = lines[int(placed[2]) - 1]
    advice = _advice(placed[1], typed) or f"{placed[1]}, at column {placed[3]}."
    return f"This is not valid TOML on line {placed[2]}: {typed.strip()[:80]} \u2014 {advice}"


def _advice(fault: str, typed: str) -> str:
    if "\\" in typed and re.search("escape|hex value", fault, re.IGNORECASE):
        return f"A backslash in double quotes is an escape. {SLASHES}, or put the text in single quotes."
    if re.search("overwrite|twice|Duplicate", fault):
        return "This key or table has been given already. Keep one of them."
    bare = QUOTED.sub('""', typed[:1000])
    return next((advice for pattern, advice in ADVICE if re.search(pattern, bare)), "")
