"""Finding the parts of one kind, such as stages, so that a new part is one new file and no list names it."""

import difflib
import importlib
import logging
import pkgutil
from collections.abc import Iterator, Mapping
from functools import cached_property
from importlib.metadata import EntryPoint
from typing import Any, Generic, TypeVar

from solver import plugins
from solver.errors import InputError
from solver.names import suggestion
from solver.records import UNKNOWN_KEY, Record, respelt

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
        name = respelt(value[self.tag], tuple(self))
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
