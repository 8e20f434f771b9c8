"""What reviewers say about a case. None of it changes a state."""

from django.contrib.auth.models import User
from django.db import transaction

from evalsite.campaigns.history import review_log
from evalsite.campaigns.models import Campaign, Case, NoteKind
from solver.errors import InputError


def flag(case: Case, by: User, reason: str) -> None:
    _note(case, NoteKind.FLAG, by, reason=reason)


@transaction.atomic
def clear_flag(case: Case, by: User, reason: str) -> None:
    """Raises InputError if the case is not flagged."""
    if not review_log.open_flags(Campaign.lock(case.campaign_id)).filter(case=case).exists():
        raise InputError("This case has no open flag. Someone may have cleared it just now.")
    _note(case, NoteKind.CLEAR, by, reason=reason)


def comment(case: Case, by: User, text: str) -> None:
    _note(case, NoteKind.COMMENT, by, text=text)


@transaction.atomic
def mark_reviewed(case: Case, by: User) -> None:
    """Marking a case twice does nothing more."""
    Campaign.lock(case.campaign_id)
    if not review_log.has_marked(by, case):
        _note(case, NoteKind.REVIEWED, by)


@transaction.atomic
def _note(case: Case, kind: NoteKind, by: User, **facts: str) -> None:
    review_log.append(Campaign.lock(case.campaign_id), kind.value, by, case=case.index, **facts)
