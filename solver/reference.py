"""Writes the reference of campaign-file keys from the parameter records: `python -m solver.reference`."""

import inspect
from collections.abc import Iterator
from enum import Enum
from typing import Any, Literal, get_args, get_origin

import tomli_w
from pydantic import TypeAdapter
from pydantic.fields import FieldInfo

from solver.protocol import Protocol
from solver.records import Catalogue, Record
from solver.system import STAGES
from solver.threats import THREATS
from solver.threats.transforms import TRANSFORMS

INTRODUCTION = """# Campaign file keys

Every key of a [campaign file](campaign-file.md). `python -m solver.reference > docs/keys.md` writes this page from
the records that validate them."""


def reference() -> str:
    return "\n\n".join(_blocks()) + "\n"


def _blocks() -> Iterator[str]:
    yield from (INTRODUCTION, "## Top level", _table(Protocol, omit={*_sections(), "threat"}))
    for name, section in _sections().items():
        if section.model_fields:
            yield from (f"## `[{name}]`", _table(section, omit=set()))
    catalogues: dict[str, Catalogue[Any]] = {
        "`[threat]`": THREATS,
        "Stages": STAGES,
        "Transforms": TRANSFORMS,
    }
    for title, catalogue in catalogues.items():
        yield f"## {title}"
        for name, part in sorted(catalogue.items()):
            yield from (
                f'### `{catalogue.tag} = "{name}"`',
                inspect.getdoc(part) or "",
                _table(part, {catalogue.tag}),
            )


def _sections() -> dict[str, type[Record]]:
    kinds = {name: field.annotation for name, field in Protocol.model_fields.items() if name != "threat"}
    return {name: kind for name, kind in kinds.items() if isinstance(kind, type) and issubclass(kind, Record)}


def _table(record: type[Record], omit: set[str]) -> str:
    fields = {name: field for name, field in record.model_fields.items() if name not in omit}
    rows = [f"| `{name}` | {_default(field)} | {_meaning(field)} |" for name, field in fields.items()]
    return "\n".join(["| Key | Default | Meaning |", "|---|---|---|", *rows])


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    value = TypeAdapter(Any).dump_python(field.default, mode="json")
    if isinstance(value, list):
        return f"`{value}`"
    return "" if value is None else f"`{tomli_w.dumps({'_': value}).removeprefix('_ = ').strip()}`"


def _meaning(field: FieldInfo) -> str:
    choices = ", ".join(f"`{choice}`" for choice in _choices(field.annotation))
    sentences = [field.title and f"{field.title}.", field.description, choices and f"Values: {choices}."]
    return " ".join(filter(None, sentences))


def _choices(annotation: Any) -> list[Any]:
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    if isinstance(annotation, type) and issubclass(annotation, Enum):
        return [member.value for member in annotation]
    return [choice for part in get_args(annotation) for choice in _choices(part)]


if __name__ == "__main__":
    print(reference(), end="")
