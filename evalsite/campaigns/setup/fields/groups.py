"""The controls that hold other controls: a record, a part from a catalogue, and an ordered list of parts."""

import inspect
import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from django.http import QueryDict

from evalsite.campaigns.setup.fields.controls import Control, Entry, Option, Slot, titled, typed
from solver.catalogue import Catalogue
from solver.records import Record


@dataclass(frozen=True)
class Group(Control):
    """A record's fields. An optional record is left out unless its box is ticked."""

    entries: list[Entry]
    optional: bool = False
    template = "group"

    def read(self, posted: QueryDict, place: str) -> Any:
        if self.optional and place not in posted:
            return None
        values = {entry.place: entry.read(posted, f"{place}.") for entry in self.entries}
        return {key: value for key, value in values.items() if value is not None}

    def fill(self, slot: Slot, value: Any) -> None:
        values = value or {}
        slot.children = [entry.show(values.get(entry.place), f"{slot.place}.") for entry in self.entries]
        if self.optional:
            slot.template = "optional_group"
            slot.options = [Option("on", slot.title, value is not None)]


@dataclass(frozen=True)
class Part(Control):
    """A choice among a catalogue's records, followed by the fields of the chosen one."""

    catalogue: Catalogue
    entries_of: Callable[[type[Record]], list[Entry]]
    optional: bool = False
    template = "part"

    def read(self, posted: QueryDict, place: str) -> Any:
        name = typed(posted, place)
        if name not in self.catalogue:
            return None
        # Just after the choice changes, the inputs on the page still belong to the earlier one.
        changed = typed(posted, f"{place}:shown") != name
        return {self.catalogue.tag: name, **({} if changed else self._group(name).read(posted, place))}

    def fill(self, slot: Slot, value: Any) -> None:
        slot.text = (value or {}).get(self.catalogue.tag, "")
        blank = [Option("", "None", not slot.text)] if self.optional else []
        slot.options = blank + [self.option(name, name == slot.text) for name in self.catalogue]
        if slot.place.count(".") > 1:  # inside another part, where cards would crowd the page
            slot.template = "part_menu"
        if slot.text:
            self._group(slot.text).fill(slot, value)

    def option(self, name: str, chosen: bool = False) -> Option:
        record = self.catalogue[name]
        summary = inspect.cleandoc(record.__doc__ or "").partition("\n\n")[0]
        return Option(name, record.model_config.get("title") or titled(name), chosen, summary)

    def _group(self, name: str) -> Group:
        entries = self.entries_of(self.catalogue[name])
        return Group([entry for entry in entries if entry.place != self.catalogue.tag])


@dataclass(frozen=True)
class PartList(Control):
    """Parts in order. Its buttons post `<place>:add`, `<place>:remove` or `<place>:raise` with the form."""

    part: Part
    optional: bool = False
    template = "part_list"

    def read(self, posted: QueryDict, place: str) -> Any:
        parts = list(self._parts(posted, place))
        positions = {str(position): position for position in range(len(parts))}
        if (name := typed(posted, f"{place}:add")) in self.part.catalogue:
            parts.append({self.part.catalogue.tag: name})
        elif (position := positions.get(typed(posted, f"{place}:remove"))) is not None:
            del parts[position]
        elif position := positions.get(typed(posted, f"{place}:raise")):
            parts.insert(position - 1, parts.pop(position))
        return None if self.optional and not parts else parts

    def fill(self, slot: Slot, value: Any) -> None:
        slot.options = [self.part.option(name) for name in self.part.catalogue]
        for position, part in enumerate(value or ()):
            option = self.part.option(part[self.part.catalogue.tag])
            entry = Entry(f"{slot.place}.{position}", option.title, option.help, None, self.part)
            slot.children.append(entry.show(part))

    def _parts(self, posted: QueryDict, place: str) -> Iterator[Any]:
        parts = (self.part.read(posted, f"{place}.{position}") for position in itertools.count())
        return itertools.takewhile(bool, parts)
