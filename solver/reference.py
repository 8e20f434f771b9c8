"""Writes the reference of campaign-file keys from the parameter records: `python -m solver.reference`."""

import inspect
from collections.abc import Iterator
from typing import Any, get_args

import tomli_w
from pydantic import TypeAdapter
from pydantic.fields import FieldInfo

from solver.attacks import ATTACKS
from solver.catalogue import Catalogue
from solver.protocol import Protocol
from solver.records import Record, choices_in
from solver.system import DETECTORS, STAGES
from solver.threats import THREATS
from solver.threats.edits import EDITS
from solver.threats.transforms import TRANSFORMS

INTRODUCTION = """# Campaign file keys

Every key of a [campaign file](campaign-file.md). `python -m solver.reference > docs/keys.md` writes this page from
the records that validate them."""

CATALOGUES: dict[str, Catalogue[Any]] = {
    "`[threat]`": THREATS,
    "Stages": STAGES,
    "Rejection rules": DETECTORS,
    "Attacks": ATTACKS,
    "Transforms": TRANSFORMS,
    "Edits": EDITS,
}


def reference() -> str:
    return "\n\n".join(_blocks()) + "\n"


def _blocks() -> Iterator[str]:
    sections = dict(_sections(Protocol))
    yield from (INTRODUCTION, "## Top level", _table(Protocol, omit={*sections, "threat"}))
    for name, section in sections.items():
        yield from (f"## `[{name}]`", _table(section, omit=set()))
    for title, catalogue in CATALOGUES.items():
        yield f"## {title}"
        for name, part in sorted(catalogue.items()):
            yield f'### `{catalogue.tag} = "{name}"`'
            yield from filter(None, (inspect.getdoc(part), _table(part, {catalogue.tag})))


def _sections(record: type[Record], prefix: str = "") -> Iterator[tuple[str, type[Record]]]:
    """Every record that is written as a TOML table, optional or not, unless a catalogue lists its kinds."""
    listed = [catalogue.base for catalogue in CATALOGUES.values()]
    for name, field in record.model_fields.items():
        for kind in (field.annotation, *get_args(field.annotation)):
            if isinstance(kind, type) and issubclass(kind, Record) and kind not in listed:
                yield prefix + name, kind
                yield from _sections(kind, f"{prefix}{name}.")


def _table(record: type[Record], omit: set[str]) -> str:
    fields = {name: field for name, field in record.model_fields.items() if name not in omit}
    rows = [f"| `{name}` | {_default(field)} | {_meaning(field)} |" for name, field in fields.items()]
    return "\n".join(["| Key | Default | Meaning |", "|---|---|---|", *rows]) if rows else ""


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    value = TypeAdapter(Any).dump_python(field.default, mode="json")
    if isinstance(value, list):
        return f"`{value}`"
    return "" if value is None else f"`{tomli_w.dumps({'_': value}).removeprefix('_ = ').strip()}`"


def _meaning(field: FieldInfo) -> str:
    choices = ", ".join(f"`{choice}`" for choice in choices_in(field.annotation))
    sentences = [field.title and f"{field.title}.", field.description, choices and f"Values: {choices}."]
    return " ".join(filter(None, sentences))


if __name__ == "__main__":
    print(reference(), end="")
