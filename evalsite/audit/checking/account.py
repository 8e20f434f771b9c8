"""What an audit has found so far."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from evalsite.bundle_format.cells import Malformed
from solver.errors import InputError

MOST_OF_A_KIND = 25
"""Problems of one kind beyond these are only counted, so that no flood hides the other kinds."""
LONGEST_VALUE = 160
LONGEST_MESSAGE = 700


class Kind(StrEnum):
    """In the order shown: causes come before what follows from them."""

    MANIFEST = "manifest"
    UNREADABLE = "unreadable"
    UNCHECKED = "unchecked"
    MODEL = "model"
    PROTOCOL = "protocol"
    CASES = "cases"
    ORIGINAL = "original"
    CANDIDATE = "candidate"
    PROOF = "proof"
    JUDGMENT = "judgment"
    LOG = "log"
    TABLE = "table"
    REPORT = "report"


@dataclass(frozen=True)
class Problem:
    kind: Kind
    file: str
    message: str
    case: int | None = None

    def __str__(self) -> str:
        place = ", ".join(filter(None, [self.file, "" if self.case is None else f"case {self.case}"]))
        return printable(f"{place}: {self.message}" if place else self.message)


@dataclass
class Account:
    found: dict[Kind, list[Problem]] = field(default_factory=lambda: defaultdict(list))
    wrong: Counter[Kind] = field(default_factory=Counter)
    counts: Counter[str] = field(default_factory=Counter)
    """Of what was rechecked, and of what could not be."""
    ties: list[Problem] = field(default_factory=list)
    """Decisions that differ here by no more than rounding. The whole audit shows whether that can be the cause."""
    notes: list[str] = field(default_factory=list)

    @property
    def problems(self) -> list[Problem]:
        return [problem for kind in Kind for problem in self.found.get(kind, ())]

    def add(self, kind: Kind, file: str, message: str, case: int | None = None) -> None:
        self.keep(Problem(kind, file, message, case))

    def keep(self, problem: Problem) -> None:
        listed = self.found[problem.kind]
        if problem in listed:
            return
        self.wrong[problem.kind] += 1
        if len(listed) < MOST_OF_A_KIND:
            listed.append(problem)

    def merge(self, other: "Account") -> None:
        for problem in other.problems:
            self.keep(problem)
        self.wrong.update({kind: count - len(other.found[kind]) for kind, count in other.wrong.items()})
        self.counts.update(other.counts)
        self.ties += other.ties
        self.notes += other.notes

    def damaged(self, error: Malformed) -> None:
        """It names its own file, so the many checks that read that file report it once."""
        file, *rest = re.split("[,:] ", str(error), maxsplit=1)
        self.add(Kind.UNREADABLE, file, "".join(rest))

    @contextmanager
    def reading(self, file: str, case: int | None = None) -> Iterator[None]:
        """A bundle can hold anything. Whatever stops one check is a problem, and the other checks go on."""
        try:
            yield
        except Malformed as error:
            self.damaged(error)
        except Exception as error:
            self.add(Kind.UNREADABLE, file, f"could not be checked. {explained(error)}", case)


def explained(error: Exception) -> str:
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, KeyError):
        return f"It lacks {error}, or refers to it where there is none."
    return f"It is not as Counterproof writes it ({type(error).__name__}: {error})."


def shown(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False, default=str)
    return text if len(text) <= LONGEST_VALUE else f"{text[:LONGEST_VALUE]}..."


def printable(text: str) -> str:
    """A bundle's text must not move the cursor, or start a line that looks like the audit's own."""
    cut = text if len(text) <= LONGEST_MESSAGE else f"{text[:LONGEST_MESSAGE]}..."
    return "".join(each if each.isprintable() else each.encode("unicode_escape").decode() for each in cut)
