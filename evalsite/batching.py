from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

Each = TypeVar("Each")
AT_ONCE = 500


def batched(things: Iterable[Each], size: int = AT_ONCE) -> Iterator[list[Each]]:
    """Few enough for one query's parameters. itertools has this only from Python 3.12."""
    remaining = iter(things)
    while batch := list(islice(remaining, size)):
        yield batch
