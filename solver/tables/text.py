"""From a file's bytes to its lines, a piece at a time."""

import codecs
import io
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from solver.errors import InputError

CHUNK = 1 << 16
LONGEST_LINE = 20_000_000
LINE_END = re.compile(r"\r\n|\r|\n")

Source = bytes | Path | IO[bytes]
"""An open file must be able to seek, and is left open."""


@contextmanager
def opened(source: Source) -> Iterator[IO[bytes]]:
    if not isinstance(source, Path):
        yield io.BytesIO(source) if isinstance(source, bytes) else source
        return
    try:
        file = source.open("rb")
    except OSError as error:
        raise InputError(f"Cannot read {source}: {error.strerror}. Check the path.") from None
    with file:
        yield file


def encoding_of(file: IO[bytes]) -> str:
    """UTF-8, UTF-16 or, failing those, Windows-1252."""
    file.seek(0)
    if (encoding := json.detect_encoding(file.read(4))) != "utf-8":
        return encoding
    # A file that is UTF-8 but for one damaged byte would turn to nonsense as Windows-1252.
    decoder, is_ascii = codecs.getincrementaldecoder(encoding)("ignore"), True
    for chunk in _chunks(file):
        if not decoder.decode(chunk).isascii():
            return encoding
        is_ascii = is_ascii and chunk.isascii()
    return encoding if is_ascii else "cp1252"


def decoded(content: bytes, save_as: str = "CSV") -> str:
    file = io.BytesIO(content)
    return "".join(lines_in(file, encoding_of(file), save_as))


def lines_in(file: IO[bytes], encoding: str, save_as: str = "CSV") -> Iterator[str]:
    """Each with its ending."""
    decoder, count, rest = codecs.getincrementaldecoder(encoding)(), 0, ""
    for chunk in _chunks(file):
        try:
            text = decoder.decode(chunk, final=not chunk)
        except UnicodeDecodeError as error:
            before = rest + error.object[: error.start].decode(encoding, "replace")
            fault = f"Line {count + len(LINE_END.findall(before)) + 1} is not readable as text"
            raise InputError(f"{fault}. Save the file as {save_as} in UTF-8.") from None
        if "\0" in text or len(rest) > LONGEST_LINE:
            raise InputError(f"The file is not plain text. Save it as {save_as} in UTF-8.")
        if chunk and "\n" not in text and "\r" not in text:
            rest += text
            continue
        lines = io.StringIO(rest + text, newline="").readlines()
        rest = lines.pop() if chunk else ""
        count += len(lines)
        # Files that were joined end to end keep their byte-order marks.
        yield from (line.lstrip("\ufeff") for line in lines)


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    """The last is empty. Several readings of one file may be under way at once."""
    position, chunk = 0, None
    while chunk != b"":
        if file.tell() != position:
            file.seek(position)
        chunk = file.read(CHUNK)
        position += len(chunk)
        yield chunk
