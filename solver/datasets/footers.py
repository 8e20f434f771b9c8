"""The sizes that a Parquet file's footer promises.

pyarrow can tell them too, but asking it about a damaged column aborts the process. The footer is a struct in
Thrift's compact protocol, whose field numbers are those of parquet.thrift.
"""

import io
import os
from dataclasses import dataclass
from typing import IO, Any

LARGEST_FOOTER = 2**25
TAIL_BYTES = 8
TRUE, FALSE, BYTE, I16, I32, I64, DOUBLE, BINARY, LIST, SET, MAP, STRUCT = range(1, 13)
LONG_LIST = 15
ROW_GROUPS, COLUMNS, ROWS, METADATA, VALUES, UNPACKED_BYTES = 4, 1, 3, 3, 5, 6


@dataclass(frozen=True)
class Part:
    """One column of one row group."""

    values: int
    size: int
    """In bytes, unpacked."""


@dataclass(frozen=True)
class RowGroup:
    rows: int
    parts: list[Part]
    """In the order of the schema's leaves."""


def row_groups(file: IO[bytes]) -> list[RowGroup]:
    """Raises ValueError if the footer is damaged."""
    file.seek(-TAIL_BYTES, os.SEEK_END)
    if (size := int.from_bytes(file.read(4), "little")) > LARGEST_FOOTER:
        raise ValueError("The footer is too large.")
    file.seek(-TAIL_BYTES - size, os.SEEK_END)
    try:
        return list(map(_row_group, _struct(io.BytesIO(file.read(size)))[ROW_GROUPS]))
    except (LookupError, TypeError, RecursionError) as error:
        raise ValueError("The footer is damaged.") from error


def _row_group(fields: dict[int, Any]) -> RowGroup:
    columns = [column[METADATA] for column in fields[COLUMNS]]
    return RowGroup(
        abs(fields[ROWS]), [Part(abs(each[VALUES]), abs(each[UNPACKED_BYTES])) for each in columns]
    )


def _struct(stream: IO[bytes]) -> dict[int, Any]:
    fields, number = {}, 0
    while header := stream.read(1)[0]:
        step, kind = divmod(header, 16)
        number = number + step if step else _signed(stream)
        fields[number] = kind == TRUE if kind in (TRUE, FALSE) else _value(stream, kind)
    return fields


def _value(stream: IO[bytes], kind: int) -> Any:
    if kind in (TRUE, FALSE, BYTE):
        return stream.read(1)[0]
    if kind in (I16, I32, I64):
        return _signed(stream)
    if kind in (DOUBLE, BINARY):
        return stream.read(8 if kind == DOUBLE else _unsigned(stream))
    if kind in (LIST, SET):
        length, inner = divmod(stream.read(1)[0], 16)
        return [_value(stream, inner) for _ in range(_unsigned(stream) if length == LONG_LIST else length)]
    if kind != STRUCT:
        raise ValueError("The footer holds a type that Parquet does not use.")
    return _struct(stream)


def _unsigned(stream: IO[bytes]) -> int:
    number = 0
    for shift in range(0, 70, 7):
        number |= ((byte := stream.read(1)[0]) & 0x7F) << shift
        if byte < 0x80:
            break
    return number


def _signed(stream: IO[bytes]) -> int:
    number = _unsigned(stream)
    return (number >> 1) ^ -(number & 1)
