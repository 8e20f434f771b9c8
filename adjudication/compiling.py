"""Queries that are written with the ORM, and compiled to SQL only once."""

from collections.abc import Callable, Iterable, Sequence
from itertools import count
from typing import Any

from django.db.models import QuerySet

from adjudication import statements

Argument = int | str | list[int] | list[str]
Shape = tuple[type | tuple[type, ...], ...]

FIRST_STAND_IN = 2_000_000_000


class Compiled:
    """Decorates a function that builds a `values_list` from ids, strings and lists of them, without branching.

    The function is called with stand-ins, once for each length of list, and its SQL is kept.
    """

    def __init__(self, build: Callable[..., QuerySet[Any, Any]]) -> None:
        self.build = build
        self.queries: dict[Shape, _Query] = {}

    def __call__(self, *arguments: Argument) -> Sequence[Sequence[Any]]:
        values = _flat(arguments)
        if [] in arguments or len(values) > statements.MOST_PARAMETERS:
            return list(self.build(*arguments))
        shape = tuple(tuple(map(type, each)) if isinstance(each, list) else type(each) for each in arguments)
        if shape not in self.queries:
            stand_ins = _stand_ins(shape)
            self.queries[shape] = _Query(self.build(*stand_ins), _flat(stand_ins))
        return self.queries[shape].run(values)


class _Query:
    def __init__(self, built: QuerySet[Any, Any], stand_ins: list[Any]) -> None:
        compiler = built.query.get_compiler(connection=statements.database())
        self.sql, self.parameters = compiler.as_sql()
        self.columns = statements.Columns([expression for expression, *_ in compiler.select])
        self.stand_ins = stand_ins
        assert set(stand_ins) <= set(self.parameters), "every argument reaches the SQL unchanged"

    def run(self, values: list[Any]) -> list[list[Any]]:
        given = dict(zip(self.stand_ins, values, strict=True))
        found = statements.fetch(self.sql, [given.get(each, each) for each in self.parameters])
        return self.columns.convert(found)


def _stand_ins(shape: Shape) -> list[Any]:
    numbers = count(FIRST_STAND_IN)
    return [
        [kind(next(numbers)) for kind in each] if isinstance(each, tuple) else each(next(numbers))
        for each in shape
    ]


def _flat(arguments: Iterable[Any]) -> list[Any]:
    return [value for each in arguments for value in (each if isinstance(each, list) else [each])]
