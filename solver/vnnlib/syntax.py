"""The S-expressions of a VNN-LIB file, each with its line."""

import codecs
import gzip
import re
import zlib
from dataclasses import dataclass
from pathlib import Path

from solver.errors import InputError

_TOKEN = re.compile(r'[()]|;.*|"[^"]*"|[^\s();]+')
_LINE_END = re.compile(r"\r\n?|\n")
_GZIP_MAGIC = b"\x1f\x8b"
_MAX_DEPTH = 200  # formulas are read recursively


class SpecError(Exception):
    """A fault in a specification, to be reported with the file's name."""

    def __init__(self, line: int, message: str) -> None:
        super().__init__(message)
        self.line = line

    def in_file(self, path: Path) -> InputError:
        return InputError(f"{path}, line {self.line}: {self}")


@dataclass(frozen=True, slots=True)
class Word:
    text: str
    line: int


@dataclass(frozen=True, slots=True)
class Form:
    """`(operator argument ...)`. The operator is empty if the brackets do not start with a word."""

    operator: str
    arguments: tuple["Word | Form", ...]
    line: int


Expression = Word | Form


def read_text(path: Path) -> str:
    try:
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    if content.startswith(_GZIP_MAGIC):
        try:
            content = gzip.decompress(content)
        except (OSError, EOFError, zlib.error) as error:
            raise InputError(f"{path} is a damaged gzip file. Copy it again.") from error
    is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    # Only comments can hold anything but ASCII, so their encoding does not matter.
    text = content.decode("utf-16" if is_wide else "utf-8-sig", errors="replace")
    if "\0" in text:
        raise InputError(f"{path} is not a text file. Give the ONNX model first, then the VNN-LIB file.")
    return text


def parse(text: str) -> list[Expression]:
    """The top-level expressions."""
    items: list[Expression] = []
    enclosing: list[tuple[list[Expression], int]] = []
    for line, content in enumerate(_LINE_END.split(text), 1):
        for token in _TOKEN.findall(content):
            if token == "(":
                if len(enclosing) == _MAX_DEPTH:
                    raise SpecError(line, f"brackets are nested over {_MAX_DEPTH} deep. Flatten the formula.")
                enclosing.append((items, line))
                items = []
            elif token == ")":
                if not enclosing:
                    raise SpecError(line, "this ) closes nothing. Remove it, or add the missing (.")
                outer, opened = enclosing.pop()
                outer.append(_form(items, opened))
                items = outer
            elif not token.startswith(";"):
                items.append(Word(token, line))
    if enclosing:
        raise SpecError(enclosing[0][1], "this ( is never closed. Add the missing ), or copy the file again.")
    return items


def quote(expression: Expression) -> str:
    """Enough of an expression to find it by."""
    if isinstance(expression, Word):
        return repr(expression.text[:40])
    return repr(f"({expression.operator[:40]} ...)")


def _form(items: list[Expression], line: int) -> Form:
    if items and isinstance(items[0], Word):
        return Form(items[0].text, tuple(items[1:]), line)
    return Form("", tuple(items), line)
