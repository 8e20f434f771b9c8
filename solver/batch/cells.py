"""Cells with their quotes, which `solver.tables` forgets. A summary is written back, and keeps them as typed."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass

from solver.tables.text import LINE_END, encoding_of

QUOTED = r' *"(?:[^"]|"")*+" *'
WHOLLY_QUOTED = re.compile(QUOTED)
NEEDS_QUOTES = re.compile(r'[,"\r\n]')


@dataclass(frozen=True)
class Record:
    line: int
    cells: list[str]
    """As typed, with any quotes."""
    ended: bool
    """Whether a line ending follows."""

    @property
    def is_blank(self) -> bool:
        return not any(unquote(cell).strip() for cell in self.cells)


def decode(content: bytes) -> tuple[str, str]:
    """The text, and the encoding to write it back in. UTF-16 becomes UTF-8, which MIPVerify can read."""
    encoding = encoding_of(io.BytesIO(content))
    # A crash can leave a file lengthened but not yet filled.
    if encoding.startswith(("utf-16", "utf-32")):
        return content.decode(encoding, "replace").rstrip("\0") if content.strip(b"\0") else "", "utf-8"
    return content.rstrip(b"\0").decode(encoding, "surrogateescape"), encoding


def records(text: str, separator: str) -> Iterator[Record]:
    """A quote that does not enclose a whole cell is an ordinary character."""
    cell = re.compile(rf"({QUOTED}|[^{separator}\r\n]*)([{separator}]|\r\n|\r|\n|\Z)")
    line, start = 1, 0
    cells: list[str] = []
    for found in cell.finditer(text):
        cells.append(found[1])
        if found[2] != separator:
            yield Record(line, cells, ended=bool(found[2]))
            line += len(LINE_END.findall(text, start, found.end()))
            start, cells = found.end(), []


def is_quoted(cell: str) -> bool:
    return '"' in cell and WHOLLY_QUOTED.fullmatch(cell) is not None


def unquote(cell: str) -> str:
    return cell.strip(" ")[1:-1].replace('""', '"') if is_quoted(cell) else cell


def quote(text: str) -> str:
    return '"' + text.replace('"', '""') + '"' if NEEDS_QUOTES.search(text) else text


def between_commas(cell: str) -> str:
    """The cell as typed, unless it would then run into its neighbours."""
    is_safe = is_quoted(cell) or not ("," in cell or cell.lstrip(" ").startswith('"'))
    return cell if is_safe else quote(cell)
