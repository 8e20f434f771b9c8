"""The controls for single values. They carry what was typed and judge none of it: the records do that."""

import json
import math
import re
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

from django.http import QueryDict


@dataclass(frozen=True)
class Option:
    value: str
    title: str
    chosen: bool = False
    help: str = ""


@dataclass
class Slot:
    """A control as it stands on a page, with its value and what is wrong with it."""

    place: str
    title: str
    help: str
    template: str
    text: str = ""
    placeholder: str = ""
    options: list[Option] = field(default_factory=list)
    children: list["Slot"] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    refreshes: str = ""
    """Selectors of the other parts of the page that depend on this value."""
    is_hidden: bool = False
    """A single value that has no bearing on this campaign still passes through the form."""

    @property
    def id(self) -> str:
        return id_of(self.place)

    @property
    def template_name(self) -> str:
        template = "carried" if self.is_hidden and not self.errors else self.template
        return f"campaigns/setup/fields/{template}.html"

    @property
    def has_errors(self) -> bool:
        return bool(self.errors) or any(child.has_errors for child in self.children)


class Control:
    template: ClassVar[str]

    def read(self, posted: QueryDict, place: str) -> Any:
        """Plain data for the record to validate, or None to leave the key out."""
        raise NotImplementedError

    def fill(self, slot: Slot, value: Any) -> None:
        raise NotImplementedError


@dataclass(frozen=True)
class Entry:
    """One field of a record, and the control that edits it."""

    place: str
    title: str
    help: str
    default: Any
    control: Control

    def read(self, posted: QueryDict, prefix: str = "") -> Any:
        return self.control.read(posted, prefix + self.place)

    def show(self, value: Any, prefix: str = "") -> Slot:
        slot = Slot(prefix + self.place, self.title, self.help, self.control.template)
        self.control.fill(slot, self.default if value is None else value)
        return slot


def id_of(place: str) -> str:
    return "id-" + place.replace(".", "-")


def typed(posted: QueryDict, name: str) -> str:
    # PostgreSQL cannot store a NUL.
    return posted.get(name, "").replace("\x00", "").strip()


def spelled(value: Any) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return "" if value is None else str(value)


def titled(name: str) -> str:
    words = name.replace("_", " ")
    return words[:1].upper() + words[1:]


@dataclass(frozen=True)
class Text(Control):
    """A line of text. Numbers use it too: a number input cannot hold 8/255, and sends a typo as nothing."""

    numeric: bool = False
    template = "text"

    def parse(self, text: str) -> Any:
        for number in (int, float) if self.numeric else ():
            with suppress(ValueError, OverflowError):
                if math.isfinite(number(text)):
                    return number(text)
        return text

    def read(self, posted: QueryDict, place: str) -> Any:
        text = typed(posted, place)
        return self.parse(text) if text else None

    def fill(self, slot: Slot, value: Any) -> None:
        slot.text = spelled(value)


class Paragraphs(Text):
    template = "paragraphs"

    def parse(self, text: str) -> Any:
        # A browser sends every line break as CR LF, which would change the protocol's hash.
        return text.replace("\r\n", "\n")


@dataclass(frozen=True)
class Range(Control):
    """A low end and a high end."""

    end: Text
    template = "range"

    def read(self, posted: QueryDict, place: str) -> Any:
        ends = [typed(posted, f"{place}.{position}") for position in (0, 1)]
        return [self.end.parse(text) for text in ends] if any(ends) else None

    def fill(self, slot: Slot, value: Any) -> None:
        low, high = value or (None, None)
        slot.options = [Option(spelled(low), "from"), Option(spelled(high), "to")]


class Numbers(Control):
    template = "text"

    def read(self, posted: QueryDict, place: str) -> Any:
        # Brackets are let through because these lists are usually pasted from code.
        words = re.findall(r"[^\s,\[\]()]+", typed(posted, place))
        return [Text(numeric=True).parse(word) for word in words] or None

    def fill(self, slot: Slot, value: Any) -> None:
        slot.text = ", ".join(map(spelled, value or ()))
        slot.help += " Separate values with commas."


class Names(Control):
    template = "lines"

    def read(self, posted: QueryDict, place: str) -> Any:
        lines = [line.strip() for line in typed(posted, place).split("\n")]
        return [line for line in lines if line] or None

    def fill(self, slot: Slot, value: Any) -> None:
        slot.text = "\n".join(value or ())
        slot.help += " One on each line."


class Switch(Control):
    template = "switch"

    def read(self, posted: QueryDict, place: str) -> Any:
        return place in posted

    def fill(self, slot: Slot, value: Any) -> None:
        slot.options = [Option("on", slot.title, bool(value))]


@dataclass(frozen=True)
class Choice(Control):
    values: tuple[Any, ...]
    optional: bool = False
    template = "choice"

    def parse(self, text: str) -> Any:
        return next((value for value in self.values if str(value) == text), text)

    def read(self, posted: QueryDict, place: str) -> Any:
        text = typed(posted, place)
        return self.parse(text) if text else None

    def fill(self, slot: Slot, value: Any) -> None:
        blank = [Option("", "Default")] if self.optional else []
        slot.text = spelled(value)
        slot.options = blank + [Option(str(each), self._title(each), each == value) for each in self.values]

    def _title(self, value: Any) -> str:
        return ("Yes" if value else "No") if isinstance(value, bool) else titled(str(value))


@dataclass(frozen=True)
class Ticks(Control):
    """Any number of a few values."""

    values: tuple[Any, ...]
    template = "ticks"

    def read(self, posted: QueryDict, place: str) -> Any:
        return [Choice(self.values).parse(text) for text in posted.getlist(place)] or None

    def fill(self, slot: Slot, value: Any) -> None:
        # The chosen values come first and in their own order, which a browser then sends back unchanged.
        chosen = list(value or ())
        ordered = chosen + [each for each in self.values if each not in chosen]
        slot.options = [Option(str(each), titled(str(each)), each in chosen) for each in ordered]


class Named(str):
    """A file's name, with the token that stands for its content. It goes wherever its part is moved."""

    token: str

    def __new__(cls, name: str, token: str = "") -> Self:
        named = super().__new__(cls, name)
        named.token = token
        return named


class File(Control):
    """An attached file. The view stores what `<place>:upload` brings, and posts its name and token instead."""

    template = "attached"

    def read(self, posted: QueryDict, place: str) -> Any:
        name = typed(posted, place)
        return Named(name, typed(posted, f"{place}:held")) if name else None

    def fill(self, slot: Slot, value: Any) -> None:
        slot.options = [Option(getattr(value, "token", ""), value)] if value else []


class Carried(Control):
    """A value of a type that no control edits. It passes through the form unchanged."""

    template = "carried"

    def read(self, posted: QueryDict, place: str) -> Any:
        with suppress(ValueError, RecursionError):
            return json.loads(typed(posted, place))
        return None

    def fill(self, slot: Slot, value: Any) -> None:
        slot.text = json.dumps(value)
