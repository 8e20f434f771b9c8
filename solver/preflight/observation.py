"""What a check of the system has to say."""

from dataclasses import dataclass
from typing import Literal

from pydantic import ConfigDict

from solver.records import Record

Level = Literal["ok", "warning", "blocking"]


class Observation(Record):
    model_config = ConfigDict(title="Preflight observation")

    code: str
    title: str
    level: Level
    """A blocking fault would make the campaign's evidence meaningless."""
    message: str
    """What was seen and, for a fault, its likely cause and the fix."""
    place: str
    """The campaign-file key to change."""


@dataclass(frozen=True)
class Check:
    code: str
    title: str
    place: str

    def ok(self, message: str) -> Observation:
        return self._observed("ok", message, "")

    def warning(self, message: str, place: str = "") -> Observation:
        return self._observed("warning", message, place)

    def blocking(self, message: str, place: str = "") -> Observation:
        return self._observed("blocking", message, place)

    def _observed(self, level: Level, message: str, place: str) -> Observation:
        return Observation(
            code=self.code, title=self.title, level=level, message=message, place=place or self.place
        )
