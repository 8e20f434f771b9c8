"""What the log's entries say of the evidence, as pure functions of a bundle's records."""

import re
from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter
from typing import Any

from evalsite.bundle_format import records
from evalsite.bundle_format.canonical import Lines, digest
from evalsite.bundle_format.documents import Description

LOG_FORMAT = 1
UNNUMBERED_READER = "a reader"
"""Stands for someone who was given a reader's role, and never a pseudonym."""
PSEUDONYM = re.compile(rf"R[0-9]+|{UNNUMBERED_READER}")
DONE_TO_SOMEONE = "grant", "revoke"
"""Only these have a subject. Elsewhere, an invented one would excuse any name as the actor's."""


def _all_but(record: Any, *names: str) -> Callable[[Any], tuple[Any, ...]]:
    return attrgetter(*(name for name in record._fields if name not in names))


# The columns that each hash covers. The others are derived, or change as people read.
identity = attrgetter("case", "label", "source_sha256", "sampled")
clean_run = attrgetter(
    "case",
    "clean_outcome",
    "clean_fails",
    "clean_prediction",
    "clean_outputs",
    "clean_suspicion",
    "clean_measurement",
    "clean_verdict",
    "clean_run_forward",
    "clean_run_draws",
)
attempt = _all_but(records.AttemptRecord, "entry")
candidate = _all_but(
    records.CandidateRecord, "entry", "verdict", "verdict_source", "new_label", "outcome", "reading_inclusion"
)
item = _all_but(records.ItemRecord, "seats", "settled", "disputed")

SETTING = {
    "name",
    "trial",
    "launched",
    "classes",
    "provable",
    "notices",
    "preflight",
    "model",
    "data",
    "attached",
}


def entry_hash(entry: Any) -> str:
    """Of an `EntryRecord`, or of anything with its fields."""
    covered = "number", "at", "event", "facts", "seal", "previous"
    return digest({"format": LOG_FORMAT} | {name: getattr(entry, name) for name in covered})


def seal_of(salt: str, actor: str, subject: str) -> str:
    return digest([salt, actor, subject]) if actor or subject else ""


def is_sealed(entry: records.EntryRecord) -> bool:
    """Whether its people are those whom its hash covers, or else are withheld for being readers."""
    if entry.seal and not entry.salt:
        people = (entry.actor, entry.subject) if entry.event in DONE_TO_SOMEONE else (entry.actor,)
        return any(map(PSEUDONYM.fullmatch, people))
    return entry.seal == seal_of(entry.salt, entry.actor, entry.subject)


def of_freeze(
    campaign: Description, cases: Iterable[Any], development: Iterable[records.DevelopmentRecord]
) -> dict[str, Any]:
    """`cases` need only the fields of `identity`."""
    identities = Lines(map(identity, cases))
    return {
        "cases": identities.count,
        "cases_sha256": identities.sha256,
        "development_sha256": Lines(map(tuple, development)).sha256,
        "setting_sha256": digest(campaign.model_dump(include=SETTING)),
    }


class Stored:
    """What one job stored. Add its records in the order of their tables."""

    def __init__(self) -> None:
        self.clean_runs, self.attempts, self.candidates = Lines(), Lines(), Lines()

    def facts(self) -> dict[str, str]:
        return {f"{name}_sha256": lines.sha256 for name, lines in vars(self).items()}


def of_rows(**tables: Iterable[Sequence[Any]]) -> dict[str, Any]:
    """Each one's length and hash. Rows are only ever added, so these hold for the first rows ever after."""
    facts: dict[str, Any] = {}
    for name, rows in tables.items():
        lines = Lines(map(tuple, rows))
        facts |= {name: lines.count, f"{name}_sha256": lines.sha256}
    return facts


def of_judgments(judgments: Iterable[records.JudgmentRecord]) -> str:
    return Lines(map(tuple, judgments)).sha256
