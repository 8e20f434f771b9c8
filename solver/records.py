"""Typed parameter records: the one source for a part's campaign-file keys, form fields and reference docs."""

import difflib
import importlib
import logging
import pkgutil
import re
from collections.abc import Iterator, Mapping
from enum import Enum
from fractions import Fraction
from functools import cache, cached_property, reduce
from importlib.metadata import EntryPoint
from typing import Annotated, Any, ClassVar, Generic, Literal, TypeVar, get_args, get_origin

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    PlainSerializer,
    StringConstraints,
    model_validator,
)

from solver import plugins
from solver.errors import InputError

UNKNOWN_KEY = "is not a known key"
DECIMAL_COMMA = re.compile(r"\s*[-+]?[0-9]*,[0-9]+\s*")
USE_A_POINT = "Write decimals with a point, as in 0.5, and thousands with no separator"


class Record(BaseModel):
    """A frozen set of parameters. Unknown keys and non-finite numbers are errors."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, validate_default=True)

    rank: ClassVar[int] = 1
    """Catalogues list the parts that most people want first, at rank 0."""

    @model_validator(mode="before")
    @classmethod
    def _read_leniently(cls, values: Any) -> Any:
        """Names any unknown key, and takes a choice in any case."""
        if not isinstance(values, Mapping):
            return values
        for key in values:
            if key not in cls.model_fields:
                raise InputError(f"{UNKNOWN_KEY}. {suggestion(key, list(cls.model_fields))}", key)
        return {key: _respelt(value, _choices(cls, key)) for key, value in values.items()}


@cache
def _choices(record: type[Record], key: str) -> tuple[Any, ...]:
    return tuple(_choices_in(record.model_fields[key].annotation))


def _choices_in(annotation: Any) -> Iterator[Any]:
    if get_origin(annotation) is Literal:
        yield from get_args(annotation)
    elif isinstance(annotation, type) and issubclass(annotation, Enum):
        yield from (member.value for member in annotation)
    else:
        yield from (choice for inner in get_args(annotation) for choice in _choices_in(inner))


def _respelt(value: Any, choices: tuple[Any, ...]) -> Any:
    """The one choice that `value` spells, or else `value` itself."""
    if not choices or not isinstance(value, str) or value in choices:
        return value
    alike = [choice for choice in choices if _plain(str(choice)) == _plain(value)]
    return alike[0] if len(alike) == 1 else value


def _plain(word: str) -> str:
    return re.sub(r"(?<=[a-z])[ _-](?=[a-z0-9])", "", word.strip().casefold())


def attached_files(record: Record, prefix: str = "") -> dict[str, str]:
    """The name in every `FileName` field of a record and of those inside it, by its dotted place."""
    found: dict[str, str] = {}
    for name, field in type(record).model_fields.items():
        value = getattr(record, name)
        if isinstance(value, str) and _is_file_name(field.rebuild_annotation()):
            found[prefix + name] = value
        inner = (
            {f"{name}.{at}": part for at, part in enumerate(value)}
            if isinstance(value, tuple)
            else {name: value}
        )
        for place, part in inner.items():
            found |= attached_files(part, f"{prefix}{place}.") if isinstance(part, Record) else {}
    return found


def set_at(document: Any, place: str, value: str) -> None:
    """Changes plain data at a dotted place, such as one of `attached_files`."""
    *way, key = [int(step) if step.isdigit() else step for step in place.split(".")]
    reduce(lambda inner, step: inner[step], way, document)[key] = value


def files_within(files: Mapping[str, bytes], place: str) -> dict[str, bytes]:
    """Those of a protocol's files that belong to the record at `place`, by their places inside it."""
    return {key.removeprefix(f"{place}."): file for key, file in files.items() if key.startswith(f"{place}.")}


def _is_file_name(annotation: Any) -> bool:
    return annotation == ATTACHED or any(map(_is_file_name, get_args(annotation)))


def suggestion(word: str, choices: list[str]) -> str:
    """What to tell someone who wrote `word` where one of `choices` belongs."""
    if not choices:
        return "Remove it."
    close = difflib.get_close_matches(word[:100].strip().lower(), choices, n=1)
    return f'Did you mean "{close[0]}"?' if close else f"Choose from: {', '.join(choices)}."


def _parse_amount(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("expected a number")
    if not isinstance(value, str):
        return value
    if DECIMAL_COMMA.fullmatch(value):
        raise ValueError(f'"{value}" has a comma. {USE_A_POINT}')
    try:
        numerator, slash, denominator = value.partition("/")
        return float(numerator) / float(denominator) if slash else float(value)
    except (ValueError, ZeroDivisionError):
        raise ValueError(
            f'"{value}" is neither a number, such as 0.1, nor a fraction, such as 8/255'
        ) from None


def write_amount(value: float) -> float | str:
    """The shortest exact spelling: 0.1 stays 0.1, and 0.03137... becomes "8/255"."""
    levels = round(Fraction(value) * 255)
    return f"{levels}/255" if levels / 255 == value and round(value, 6) != value else value


def _ordered(span: tuple[float, float]) -> tuple[float, float]:
    if span[0] > span[1]:
        raise ValueError(f"the range runs backwards; write it as [{span[1]:g}, {span[0]:g}]")
    return span


Amount = Annotated[float, BeforeValidator(_parse_amount), PlainSerializer(write_amount, when_used="json")]
Span = Annotated[tuple[float, float], AfterValidator(_ordered)]
Sha256 = Annotated[str, StringConstraints(pattern="^[0-9a-f]{64}$")]

ATTACHED = "attached file"
FileName = Annotated[str, StringConstraints(min_length=1, max_length=1000, pattern="^[^\x00]*$"), ATTACHED]
"""A field of this type names a further file, which is stored and frozen with the campaign."""

Part = TypeVar("Part", bound=Record)


class Catalogue(Mapping[str, type[Part]], Generic[Part]):
    """Every subclass of `base` in a package, by the default of its `tag` field.

    The package's modules are found by looking, so a new part is one new file. Installed plug-ins add theirs
    under an entry-point group that is named after the package, such as `counterproof.stages`.
    """

    def __init__(self, base: type[Part], package: str, tag: str = "kind") -> None:
        self.base = base
        self.package = package
        self.tag = tag
        self._faults: dict[str, str] = {}

    @cached_property
    def _parts(self) -> dict[str, type[Part]]:
        parts = self._built_in()
        for name, entry in plugins.installed(self.package.rpartition(".")[2]).items():
            try:
                parts[name] = self._plugged_in(entry, is_taken=name in parts)
            except plugins.BrokenPlugin as fault:
                self._faults[name] = str(fault)
                logging.getLogger(__name__).warning("%s", fault)
        return dict(sorted(parts.items(), key=lambda pair: (pair[1].rank, pair[0])))

    def _built_in(self) -> dict[str, type[Part]]:
        for module in pkgutil.iter_modules(importlib.import_module(self.package).__path__):
            importlib.import_module(f"{self.package}.{module.name}")
        ours = [part for part in _descendants(self.base) if part.__module__.startswith(f"{self.package}.")]
        fields = [(part.model_fields[self.tag], part) for part in ours]
        return {field.default: part for field, part in fields if not field.is_required()}

    def _plugged_in(self, entry: EntryPoint, is_taken: bool) -> type[Part]:
        if is_taken:
            raise plugins.BrokenPlugin(entry, "a built-in part has this name")
        part = plugins.load(entry)
        if not (isinstance(part, type) and issubclass(part, self.base)):
            raise plugins.BrokenPlugin(entry, f"{entry.value} is not a subclass of {self.base.__name__}")
        if part.model_fields[self.tag].default != entry.name:
            raise plugins.BrokenPlugin(entry, f'its {self.tag} must default to "{entry.name}"')
        return part

    def __getitem__(self, name: str) -> type[Part]:
        return self._parts[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._parts)

    def __len__(self) -> int:
        return len(self._parts)

    def parse(self, value: Any) -> Part:
        if isinstance(value, self.base):
            return value
        if not isinstance(value, Mapping) or not isinstance(value.get(self.tag), str):
            self._refuse_misspelt_tag(value)
            raise ValueError(f'needs a "{self.tag}" key, set to one of: {", ".join(self)}')
        name = _respelt(value[self.tag], tuple(self))
        if name not in self:
            unknown = f'there is no {self.tag} "{name}". {suggestion(name, list(self))}'
            raise ValueError(self._faults.get(name, unknown))
        return self[name].model_validate({**value, self.tag: name})

    def _refuse_misspelt_tag(self, value: Any) -> None:
        for key in value if isinstance(value, Mapping) and self.tag not in value else ():
            if difflib.get_close_matches(str(key).lower(), [self.tag], cutoff=0.7):
                raise InputError(f'{UNKNOWN_KEY}. Did you mean "{self.tag}"?', key)


def _descendants(base: type[Part]) -> Iterator[type[Part]]:
    for child in base.__subclasses__():
        yield child
        yield from _descendants(child)
