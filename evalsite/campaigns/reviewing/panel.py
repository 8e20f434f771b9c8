"""The review of one case, for its page."""

from dataclasses import dataclass

from django.contrib.auth.models import User

from evalsite.campaigns.history import review_log
from evalsite.campaigns.models import Case, CaseNote, NoteKind
from evalsite.campaigns.reviewing import rechecks, samples
from evalsite.campaigns.showing.case_filters import Selection


@dataclass(frozen=True)
class Panel:
    remarks: list[CaseNote]
    """Oldest first."""
    is_flagged: bool
    is_marked: bool
    """As reviewed, by this user."""
    recheck: CaseNote | None
    """The latest."""
    alarm: CaseNote | None
    """The latest recheck that disagreed."""
    waiting: rechecks.Waiting | None
    sample: samples.Sample | None
    """The one that the user is going through."""
    imported_at: int

    @property
    def left_proof_unchecked(self) -> bool:
        checks = self.recheck.entry.facts["checks"] if self.recheck else []
        return any(check.get("passed") is None for check in checks)


def panel_of(case: Case, user: User, selection: Selection) -> Panel:
    # Asked first, so that a recheck which ends in between is seen twice rather than not at all.
    waiting = rechecks.waiting_for(case)
    notes = list(case.notes.select_related("entry"))
    numbers = selection.chosen.get("sample")
    return Panel(
        [note for note in notes if note.kind in review_log.REMARKS],
        review_log.open_flags(case.campaign).filter(case=case).exists(),
        review_log.has_marked(user, case),
        next((note for note in reversed(notes) if note.entry.event == review_log.RECHECK), None),
        next((note for note in reversed(notes) if note.kind == NoteKind.DISAGREED), None),
        waiting,
        next(iter(samples.samples_of(case.campaign, int(numbers[0]))), None) if numbers else None,
        review_log.imported_at(case.campaign),
    )
