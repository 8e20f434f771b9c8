"""Taking a backup while others go on writing. It changes nothing, and so upgrades no database."""

import json
import tempfile
from collections.abc import Iterator
from importlib import metadata
from itertools import tee
from pathlib import Path
from typing import IO

from django.db.models import Exists, OuterRef
from django.utils import timezone

from evalsite.artifacts import store
from evalsite.keeping import layout, rows, writing
from evalsite.keeping.schema import Schema, Table
from evalsite.snapshot import snapshot
from solver.errors import InputError

ARTIFACTS, DISCARDS = "artifacts.artifact", "artifacts.discard"


def back_up(path: Path) -> layout.Manifest:
    """Artifacts never change, so they are copied once the snapshot of the rows is over."""
    with writing.new_backup(path) as writer, tempfile.TemporaryFile("w+", dir=path.parent) as listing:
        with snapshot():
            schema = _schema()
            _add_rows(writer, schema)
            _list_artifacts(schema, listing)
        return writer.finish(list(_add_artifacts(writer, listing, schema.lasting[ARTIFACTS])))


def _schema() -> Schema:
    schema = Schema.of_database()
    if schema.unknown:
        raise InputError(
            f"A newer release has changed this database ({schema.unknown[0]}). Back up with that."
        )
    if not schema.migrations and not schema.is_latest:
        raise InputError(
            "There is no installation here to back up. Check COUNTERPROOF_HOME and DATABASE_URL."
        )
    return schema


def _add_rows(writer: writing.Writer, schema: Schema) -> None:
    description = layout.Description(
        release=metadata.version("counterproof"),
        taken=timezone.now(),
        migrations=sorted(schema.migrations),
        columns=schema.columns,
    )
    writer.add_file(layout.DESCRIPTION, description.model_dump_json(indent=1).encode())
    for label, table in schema.lasting.items():
        for number, part in enumerate(rows.parts_of(table), start=1):
            writer.add_file(layout.rows_name(label, number), part)


def _list_artifacts(schema: Schema, listing: IO[str]) -> None:
    is_discarded = Exists(schema.lasting[DISCARDS]._base_manager.filter(pk=OuterRef("pk")))
    found = schema.lasting[ARTIFACTS]._base_manager.order_by("pk").values_list("pk", "size", is_discarded)
    listing.writelines(f"{json.dumps(row)}\n" for row in found.iterator())


def _add_artifacts(writer: writing.Writer, listing: IO[str], table: Table) -> Iterator[str]:
    """Yields those that are lost. One that was discarded before the snapshot, and removed since, is no loss."""
    listing.seek(0)
    listed, wanted = tee(map(json.loads, listing))
    contents = store.ahead(sha256 for sha256, _, _ in wanted)
    for (_, size, was_discarded), (sha256, parts) in zip(listed, contents, strict=True):
        is_added = writer.add_artifact(sha256, size, parts)
        if not is_added and (not was_discarded or table._base_manager.filter(pk=sha256).exists()):
            yield sha256
