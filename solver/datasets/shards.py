"""Parquet files in batches of rows. What their footers promise is held to the limits before anything is expanded."""

import json
import re
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import compress
from pathlib import Path
from typing import IO, Any

from solver.archives import Archive, open_archive
from solver.datasets.footers import Part, RowGroup, row_groups
from solver.datasets.readers import CHUNK_VALUES, Request
from solver.datasets.sources import Source
from solver.datasets.splits import chosen_split, require_split, splits_in
from solver.errors import InputError
from solver.limits import limits_in_force
from solver.names import some_of

MAGIC, SUFFIX = b"PAR1", ".parquet"
SHARD_NUMBER = re.compile(r"(^|[-_./])[0-9]+([-_.][^/]*)?$")
SHARD_COUNT = re.compile(r"-of-([0-9]{1,9})")
MOST_ROWS = 1024
BUFFER_BYTES = 2**20
WIDEST_VALUE = 8


@dataclass(frozen=True)
class Shard:
    name: str
    open: Callable[[], AbstractContextManager[IO[bytes]]]

    def schema(self) -> Any:
        with self._opened() as file:
            schema = file.schema_arrow
            schema.to_string()  # a damaged name fails only once it is decoded
            return schema

    def features(self) -> dict[str, Any]:
        """What Hugging Face says of each column."""
        metadata = self.schema().metadata or {}
        with suppress(KeyError, TypeError, ValueError, RecursionError):
            features = dict(json.loads(metadata[b"huggingface"])["info"]["features"])
            return {column: each for column, each in features.items() if isinstance(each, dict)}
        return {}

    def extent(self, columns: list[str]) -> tuple[int, int]:
        """Its rows, and the unpacked bytes of these columns."""
        groups = self._groups(columns)
        parts = [part for group in groups for part in group.parts]
        return sum(group.rows for group in groups), sum(map(_unpacked, parts))

    def batches(self, columns: list[str]) -> Iterator[Any]:
        groups = self._groups(columns)
        with self._opened() as file:
            for at, group in enumerate(groups):
                found = 0
                for batch in file.iter_batches(_batch_length(group), [at], columns, use_threads=False):
                    batch.validate(full=True)
                    found += len(batch)
                    yield batch
                if found != group.rows:
                    raise InputError(f"{self.name} is damaged: it lacks rows. Copy or download it again.")

    def _groups(self, columns: list[str]) -> list[RowGroup]:
        """With only these columns' parts."""
        starts = tuple(f"{column}." for column in columns)
        with self._opened() as file, self.open() as raw:
            is_wanted = [f"{leaf.path}.".startswith(starts) for leaf in file.schema]
            return [RowGroup(each.rows, list(compress(each.parts, is_wanted))) for each in row_groups(raw)]

    @contextmanager
    def _opened(self) -> Iterator[Any]:
        from pyarrow import ArrowException, parquet

        try:
            with self.open() as file:
                yield parquet.ParquetFile(
                    file, buffer_size=BUFFER_BYTES, pre_buffer=False, page_checksum_verification=True
                )
        except InputError:
            raise
        except (ArrowException, OSError, ValueError, OverflowError, MemoryError):
            raise InputError(f"{self.name} is damaged or cut short. Copy or download it again.") from None


def is_shard(name: str) -> bool:
    """Hugging Face's metadata.parquet only describes the pictures beside it."""
    return name.lower().endswith(SUFFIX) and name.rpartition("/")[2] != f"metadata{SUFFIX}"


def shards_of(source: Source, request: Request) -> list[Shard]:
    """Those of one split, in order."""
    if source.head and source.is_gzipped:
        raise InputError("The Parquet file is gzipped. Unpack it first.")
    if source.head.startswith(MAGIC):
        return [Shard("The Parquet file", source.open_raw)]
    archive = request.open_files.enter_context(open_archive(source.given))
    names = _one_split(list(filter(is_shard, archive.names)), request)
    if source.is_folder:
        return [Shard(name, partial(archive.open, name)) for name in names]
    scratch = Path(request.open_files.enter_context(tempfile.TemporaryDirectory()))
    return [_unzipped(archive, name, scratch / str(at)) for at, name in enumerate(names)]


def require_room(shards: list[Shard], columns: list[str]) -> None:
    rows, size = map(sum, zip(*(shard.extent(columns) for shard in shards), strict=True))
    limits = limits_in_force()
    limits.require("files", rows, "The number of rows in the Parquet data")
    limits.require("unpacked_bytes", size, "The Parquet data's unpacked size, in bytes,")
    if rows < 1:
        raise InputError("The Parquet data has no rows.")


def _one_split(names: list[str], request: Request) -> list[str]:
    by_split = defaultdict(list)
    for name in names:
        stem = name[: -len(SUFFIX)]
        split = SHARD_NUMBER.sub("", stem)
        by_split[split if splits_in(split) == splits_in(stem) else stem].append(name)
    chosen = by_split[chosen_split(by_split, request)] if len(by_split) > 1 else names
    require_split(chosen[0], request)
    request.note(f"The rows are those of {some_of(chosen)}.")
    if (count := SHARD_COUNT.search(chosen[0])) and int(count[1]) > len(chosen):
        request.note(f"Only {len(chosen):,} of the split's {int(count[1]):,} files are here.")
    return chosen


def _unzipped(archive: Archive, name: str, path: Path) -> Shard:
    """Parquet is read from its end, and each step back in a zip's member unpacks it anew."""
    with path.open("wb") as file:
        archive.copy(name, file)
    return Shard(name, lambda: path.open("rb"))


def _unpacked(part: Part) -> int:
    size = max(part.size, part.values)
    limits_in_force().require("tensor_bytes", size, "The unpacked size of one Parquet row group, in bytes,")
    return size


def _batch_length(group: RowGroup) -> int:
    """With a dictionary, every row may repeat one value that is as large as its whole column."""
    size, values = sum(map(_unpacked, group.parts)), sum(part.values for part in group.parts)
    row_values = values // max(1, group.rows)
    limits = limits_in_force()
    limits.require("tensor_bytes", row_values * WIDEST_VALUE, "The size of one Parquet row, in bytes,")
    return max(
        1, min(MOST_ROWS, limits.tensor_bytes // 4 // max(1, size), CHUNK_VALUES // max(1, row_values))
    )
