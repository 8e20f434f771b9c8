"""Typed parameter records: the one source for a part's campaign-file keys, form fields and reference docs."""

import re
from collections.abc import Iterator, Mapping
from enum import Enum
from fractions import Fraction
from functools import cache, reduce
from typing import Annotated, Any, ClassVar, Literal, get_args, get_origin

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    PlainSerializer,
    StringConstraints,
    model_validator,
)

from solver.errors import InputError
from solver.names import suggestion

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
        return {key: respelt(value, _choices(cls, key)) for key, value in values.items()}


@cache
def _choices(record: type[Record], key: str) -> tuple[Any, ...]:
    return tuple(choices_in(record.model_fields[key].annotation))


def choices_in(annotation: Any) -> Iterator[Any]:
    """The values of every literal and enum in a field's type."""
    if get_origin(annotation) is Literal:
        yield from get_args(annotation)
    elif isinstance(annotation, type) and issubclass(annotation, Enum):
        yield from (member.value for member in annotation)
    else:
        yield from (choice for inner in get_args(annotation) for choice in choices_in(inner))


def respelt(value: Any, choices: tuple[Any, ...]) -> Any:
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
