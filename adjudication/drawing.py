"""Which item a reader gets next. Nothing here writes or locks, so a long search holds nobody up.

The conditions are SQL because the ORM takes fifty times longer to build them than the database takes to run them.
"""

import secrets
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from django.db import connection
from django.utils import timezone

from adjudication import blinding, lookups, statements
from adjudication.design import Mode
from adjudication.models import Enrolment, Item, Purpose, Unblinding, random_position

PRESENT_FOR = timedelta(minutes=1)
MOST_LEFT_FOR_OTHERS = 10

ITEM_BY_ITEM = "LIMIT 1 OFFSET 0"
"""Ends a subquery that PostgreSQL must not make into a join, for which it would read all of the other side."""

OWN_LEASE = "SELECT 1 FROM adjudication_lease lease WHERE lease.reader_id = %(reader)s"
UNSERVED = f"NOT EXISTS ({OWN_LEASE} AND lease.item_id = item.id {ITEM_BY_ITEM})"
UNANSWERED = f"NOT EXISTS ({OWN_LEASE} AND lease.item_id = item.id AND (lease.answered OR lease.skipped))"
SOURCE_UNSEEN = f"NOT EXISTS ({OWN_LEASE} AND lease.source = item.source {ITEM_BY_ITEM})"
SIBLINGS_UNSEEN = f"NOT EXISTS ({OWN_LEASE} AND lease.source = item.source AND lease.item_id <> item.id)"
UNTRAINED = f"""NOT EXISTS (
    {OWN_LEASE} AND lease.item_id = item.id AND lease.attempt = %(attempt)s AND (lease.answered OR lease.skipped))"""
ANSWERS_UNSEEN = """NOT EXISTS (
    SELECT 1 FROM adjudication_unblinding shown WHERE shown.user_id = %(reader)s AND shown.source = item.source)"""

# Adding nothing keeps the database from the study's indexes, by which it would walk every item.
OPEN_SIBLING = """SELECT 1 FROM adjudication_item sibling WHERE sibling.study_id + 0 = item.study_id
    AND sibling.source = item.source AND sibling.purpose = 'question' AND NOT sibling.settled"""
# Side by side, siblings could split a small team and both stall.
FIRST_OF_ITS_SOURCE = f"NOT EXISTS ({OPEN_SIBLING} AND sibling.id < item.id {ITEM_BY_ITEM})"
SPOILS_NO_QUESTION = f"NOT EXISTS ({OPEN_SIBLING} {ITEM_BY_ITEM})"

# Those in the reader's role, as `blinding.team` counts them.
TEAM = """SELECT COUNT(*) FROM adjudication_enrolment member WHERE member.study_id = %(study)s
    AND member.adjudicator = %(adjudicator)s AND member.active AND NOT member.excluded
    AND member.qualified IS NOT FALSE AND (member.quota IS NULL OR member.answered < member.quota)"""
COLLEAGUES = f"{TEAM} AND member.reader_id <> %(reader)s AND member.asked > %(since)s"
HOLDS_A_SEAT = "lease.seat_id IS NOT NULL AND (lease.answered OR lease.expires > %(now)s)"
COULD_READ_BLIND = f"""({TEAM}
    AND NOT EXISTS (
        SELECT 1 FROM adjudication_unblinding shown
        WHERE shown.user_id = member.reader_id AND shown.source = item.source)
    AND NOT EXISTS (
        SELECT 1 FROM adjudication_lease lease
        WHERE lease.reader_id = member.reader_id AND lease.source = item.source
        AND CASE WHEN lease.item_id = item.id THEN lease.answered OR lease.skipped OR ({HOLDS_A_SEAT})
            ELSE %(blind_mode)s END))"""
FREE_SEATS = f"""(item.seats - (
    SELECT COUNT(*) FROM adjudication_lease lease WHERE lease.item_id = item.id AND {HOLDS_A_SEAT}))"""
# Someone who has seen the answers gets only a seat that the blind readers are too few to fill.
HAS_ROOM = f"{FREE_SEATS} > CASE WHEN {ANSWERS_UNSEEN} THEN 0 ELSE {COULD_READ_BLIND} END"
AWAITS_THIS_ADJUDICATOR = f"""({ANSWERS_UNSEEN} OR {COULD_READ_BLIND} = 0) AND NOT EXISTS (
    SELECT 1 FROM adjudication_lease lease WHERE lease.item_id = item.id
    AND lease.adjudicating AND lease.expires > %(now)s AND lease.reader_id <> %(reader)s)"""

QUESTION = "item.purpose = 'question' AND NOT item.settled"
CONTROL = "item.purpose = 'control' AND NOT item.settled"
TRAINING = "item.purpose = 'training' AND NOT item.settled"


def draw_item(enrolment: Enrolment, *, ahead: bool = False) -> Item | None:
    """A question, or at the study's share a control in its place.

    Nobody fetches `ahead` a question that a colleague could be reading now.
    """
    study, leaving = enrolment.study, _colleagues_present(enrolment) if ahead else 0
    draws = (_draw(enrolment, pool, leaving + 1) for pool in _questions(enrolment))
    questions = next(filter(None, draws), [])
    if len(questions) <= leaving:
        return None
    # A control is looked for every time, so that the wait says nothing of what comes.
    controls = _draw(enrolment, _controls(enrolment)) if study.controls else []
    return controls[0] if controls and is_time_for_control(study.controls) else questions[0]


def draw_training(enrolment: Enrolment) -> Item | None:
    return next(iter(_draw(enrolment, [TRAINING, UNTRAINED])), None)


def draw_dispute(enrolment: Enrolment) -> Item | None:
    return next(iter(_draw(enrolment, [*_disputes(enrolment), AWAITS_THIS_ADJUDICATOR])), None)


def may_get_dispute(enrolment: Enrolment) -> bool:
    """Now, or if other adjudicators leave it."""
    return bool(_draw(enrolment, _disputes(enrolment)))


def is_passed_over(enrolment: Enrolment) -> bool:
    """Whether an item is being kept from this person for colleagues who have not seen its answers."""
    seen = Unblinding.objects.filter(user=enrolment.reader_id).values("source")
    if not Item.objects.filter(study=enrolment.study_id, source__in=seen, purpose=Purpose.QUESTION).exists():
        return False
    if enrolment.adjudicator:
        pool = _disputes(enrolment)
    else:
        unseen = SOURCE_UNSEEN if enrolment.study.mode == Mode.BLIND else UNSERVED
        pool = [QUESTION, unseen, f"{FREE_SEATS} > 0", f"{FREE_SEATS} <= {COULD_READ_BLIND}"]
    return bool(_draw(enrolment, [f"NOT {ANSWERS_UNSEEN}", *pool, f"{COULD_READ_BLIND} > 0"]))


def is_time_for_control(share: float) -> bool:
    return secrets.SystemRandom().random() < share


def _questions(enrolment: Enrolment) -> Iterator[list[str]]:
    """Those that the reader has not been served, and may be, in order of preference."""
    if enrolment.study.mode == Mode.BLIND:
        yield [QUESTION, SOURCE_UNSEEN, FIRST_OF_ITS_SOURCE, HAS_ROOM]
    if blinding.allows_repeats(enrolment.study):
        yield [QUESTION, UNSERVED, HAS_ROOM]


def _controls(enrolment: Enrolment) -> list[str]:
    fresh = [UNSERVED] if enrolment.study.mode == Mode.PAIRED else [SOURCE_UNSEEN, SPOILS_NO_QUESTION]
    return [CONTROL, *fresh, ANSWERS_UNSEEN]


def _disputes(enrolment: Enrolment) -> list[str]:
    return ["item.disputed", UNANSWERED, *([SIBLINGS_UNSEEN] if enrolment.study.mode == Mode.BLIND else [])]


def _colleagues_present(enrolment: Enrolment) -> int:
    since = connection.ops.adapt_datetimefield_value(timezone.now() - PRESENT_FOR)
    ((present,),) = statements.fetch(COLLEAGUES, _parameters(enrolment) | {"since": since})
    return int(min(present, MOST_LEFT_FOR_OTHERS))


def _draw(enrolment: Enrolment, conditions: list[str], count: int = 1) -> list[Item]:
    """The first items after a fresh secret position: an order of each reader's own, with no sort."""
    parameters = _parameters(enrolment) | {"start": random_position()}
    found: list[Item] = []
    for side in ["item.position >= %(start)s", "item.position < %(start)s"]:
        if len(found) < count:
            where = " AND ".join(["item.study_id = %(study)s", side, *conditions])
            # A limit that is a parameter would have PostgreSQL plan the search anew each time.
            found += lookups.select(
                Item, f"item WHERE {where} ORDER BY item.position LIMIT {count}", parameters
            )
    return found[:count]


def _parameters(enrolment: Enrolment) -> dict[str, Any]:
    return {
        "study": enrolment.study_id,
        "reader": enrolment.reader_id,
        "adjudicator": enrolment.adjudicator,
        "attempt": enrolment.attempt,
        "blind_mode": enrolment.study.mode == Mode.BLIND,
        "now": connection.ops.adapt_datetimefield_value(timezone.now()),
    }
