"""What the log itself holds for a report: its version, and auditors' notes."""

from dataclasses import dataclass, field
from typing import Any, Self

from evalsite.bundle_format import layout
from evalsite.bundle_format.reader import Bundle
from evalsite.bundle_format.records import EntryRecord
from evalsite.campaigns.deriving.version import EVIDENCE_EVENTS


@dataclass
class History:
    last: EntryRecord | None = None
    last_evidence: str | None = None
    disagreements: int = 0
    sign_offs: list[dict[str, Any]] = field(default_factory=list)
    noted: dict[str, set[int]] = field(default_factory=lambda: {"disagreed": set(), "flagged": set()})
    """The cases that each of the gallery's review filters gives."""

    @classmethod
    def of(cls, bundle: Bundle) -> Self:
        history = cls()
        for entry in bundle.rows(layout.LOG):
            history._add(entry)
        return history

    def _add(self, entry: EntryRecord) -> None:
        self.last, facts = entry, entry.facts
        if entry.event in EVIDENCE_EVENTS:
            self.last_evidence = entry.sha256
        elif entry.event == "recheck" and facts["outcome"] == "disagreed":
            self.disagreements += 1
            self.noted["disagreed"].add(facts["case"])
        elif entry.event == "sign-off":
            self.sign_offs.append({"by": entry.actor, "at": entry.at.isoformat(timespec="seconds"), **facts})
        elif entry.event == "flag":
            self.noted["flagged"].add(facts["case"])
        elif entry.event == "clear-flag":
            self.noted["flagged"].discard(facts["case"])
