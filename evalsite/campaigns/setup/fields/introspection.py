"""Which control edits which type."""

import inspect
from dataclasses import dataclass
from enum import Enum
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import TypeAdapter
from pydantic.fields import FieldInfo

from evalsite.campaigns.setup.fields import controls, groups
from evalsite.campaigns.setup.fields.controls import Control, Entry
from solver.catalogue import Catalogue
from solver.records import ATTACHED, Record

BOUNDS = {"ge": "at least", "gt": "more than", "le": "at most", "lt": "less than"}
# A bound this large guards against overflow, and tells a person nothing.
UNREMARKABLE_BOUND = 1_000_000


@dataclass(frozen=True)
class Bare:
    """A type with `Annotated` and `| None` taken off."""

    type: Any
    notes: tuple[Any, ...] = ()
    optional: bool = False


def entries_of(record: type[Record], prefix: str = "") -> list[Entry]:
    """A record's own fields come before those it inherits, which are the less telling ones."""
    owners, fields = list(enumerate(record.__mro__)), record.model_fields
    inherited_from = {name: depth for depth, owner in owners for name in inspect.get_annotations(owner)}
    return [_entry(prefix, name, fields[name]) for name in sorted(fields, key=inherited_from.__getitem__)]


def _entry(prefix: str, name: str, info: FieldInfo) -> Entry:
    bare = _bare(info.rebuild_annotation())
    help_text = f"{info.description or ''} {_bounds(bare)}".strip()
    return Entry(
        prefix + name, info.title or controls.titled(name), help_text, _default(info), _control(bare)
    )


def _default(info: FieldInfo) -> Any:
    if info.is_required():
        return None
    adapter: TypeAdapter[Any] = TypeAdapter(info.rebuild_annotation())
    default = adapter.validate_python(info.get_default(call_default_factory=True))
    return adapter.dump_python(default, mode="json")


def _bounds(bare: Bare) -> str:
    limits = [(words, getattr(note, key, None)) for key, words in BOUNDS.items() for note in bare.notes]
    phrases = [
        f"{words} {limit:,g}" for words, limit in limits if limit is not None and limit < UNREMARKABLE_BOUND
    ]
    return f"{', '.join(phrases).capitalize()}." if phrases else ""


def _bare(annotation: Any, notes: tuple[Any, ...] = (), optional: bool = False) -> Bare:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return _bare(arguments[0], (*notes, *arguments[1:]), optional)
    if origin in (Union, UnionType) and len(arguments) == 2 and NoneType in arguments:
        return _bare(next(each for each in arguments if each is not NoneType), notes, optional=True)
    return Bare(annotation, notes, optional)


def _control(bare: Bare) -> Control:
    if catalogue := _catalogue(bare):
        return groups.Part(catalogue, entries_of, bare.optional)
    if ATTACHED in bare.notes:
        return controls.File()
    if get_origin(bare.type) is tuple:
        return _tuple_control(get_args(bare.type), bare.optional)
    if bare.type is bool:
        return controls.Choice((True, False), optional=True) if bare.optional else controls.Switch()
    if values := _choices(bare.type):
        return controls.Choice(values, bare.optional)
    if bare.type in (int, float, str):
        return controls.Text(numeric=bare.type is not str)
    if _is_a(bare.type, Record):
        return groups.Group(entries_of(bare.type), bare.optional)
    return controls.Carried()


def _tuple_control(arguments: tuple[Any, ...], optional: bool) -> Control:
    element, any_length = _control(_bare(arguments[0])), arguments[-1] is Ellipsis
    match element:
        case groups.Part() if any_length:
            return groups.PartList(element, optional)
        case controls.Choice() if any_length:
            return controls.Ticks(element.values)
        case controls.Text(numeric=True):
            return controls.Range(element) if len(arguments) == 2 and not any_length else controls.Numbers()
        case controls.Text():
            return controls.Names()
    return controls.Carried()


def _catalogue(bare: Bare) -> Catalogue | None:
    """A part's type is marked by having its catalogue's `parse` as a validator."""
    owners = (getattr(getattr(note, "func", None), "__self__", None) for note in bare.notes)
    return next((owner for owner in owners if isinstance(owner, Catalogue)), None)


def _choices(annotation: Any) -> tuple[Any, ...]:
    if _is_a(annotation, Enum):
        return tuple(member.value for member in annotation)
    return get_args(annotation) if get_origin(annotation) is Literal else ()


def _is_a(annotation: Any, base: type) -> bool:
    return get_origin(annotation) is None and isinstance(annotation, type) and issubclass(annotation, base)
