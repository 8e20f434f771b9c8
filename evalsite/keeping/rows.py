"""A table's rows as compressed parts, each of which has a JSON list to a line."""

import gzip
import io
import json
from collections.abc import Iterable, Iterator
from typing import IO, Any

from django.db import connection, models

from evalsite.keeping import cells
from evalsite.keeping.schema import Table, fields_of

PART_BYTES = 2**22
ROWS_AT_ONCE, FILES_AT_ONCE = 500, 20
QUICKEST = 1

_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def parts_of(table: Table) -> Iterator[bytes]:
    lines = io.BytesIO()
    for row in _rows_of(table):
        lines.write(f"{_encode(row)}\n".encode())
        if lines.tell() >= PART_BYTES:
            yield gzip.compress(lines.getvalue(), QUICKEST)
            lines = io.BytesIO()
    if lines.tell():
        yield gzip.compress(lines.getvalue(), QUICKEST)


def load(table: Table, part: IO[bytes]) -> None:
    """Past the ORM, which would stamp rows with the present time, and take five times as long."""
    fields, quote = fields_of(table), connection.ops.quote_name
    target = f"{quote(table._meta.db_table)} ({', '.join(map(quote, fields))})"
    with gzip.open(part, "rt", encoding="ascii") as lines:
        rows = _converted(map(json.loads, lines), [cells.unpacker(field) for field in fields.values()])
        if connection.vendor == "postgresql":
            _copy(target, rows)
        else:
            insert = f"INSERT INTO {target} VALUES ({', '.join(['%s'] * len(fields))})"
            with connection.cursor() as cursor:
                cursor.executemany(insert, rows)  # type: ignore[arg-type]  # SQLite takes any iterable


def _rows_of(table: Table) -> Iterator[list[Any]]:
    fields = fields_of(table).values()
    has_files = any(isinstance(field, models.BinaryField) for field in fields)
    found = table._base_manager.order_by(table._meta.pk.attname).values_list(*map(cells.selected, fields))
    rows = found.iterator(FILES_AT_ONCE if has_files else ROWS_AT_ONCE)
    return _converted(map(list, rows), [cells.packer(field) for field in fields])


def _converted(rows: Iterable[list[Any]], converters: list[cells.Convert | None]) -> Iterator[list[Any]]:
    needed = [(at, convert) for at, convert in enumerate(converters) if convert]
    for row in rows:
        for at, convert in needed:
            if row[at] is not None:
                row[at] = convert(row[at])
        yield row


def _copy(target: str, rows: Iterable[list[Any]]) -> None:
    statement = f"COPY {target} FROM STDIN"
    with (
        connection.cursor() as cursor,
        connection.wrap_database_errors,
        cursor.cursor.copy(statement) as copy,
    ):
        for row in rows:
            copy.write_row(row)
