"""Who waits for whom on PostgreSQL, while one answer is stopped just before it commits."""

from threading import Barrier

import pytest
from django.db import connection

from adjudication import locks, managing, signals
from adjudication.answers import record_answer
from adjudication.design import Mode
from adjudication.leases import next_lease
from adjudication.models import Judgment, Resolution
from tests.adjudication.reading import add, study_with
from tests.adjudication.threads import all_at_once, settling, waiters
from tests.support.processes import PATIENCE, wait_until

pytestmark = [
    pytest.mark.django_db(transaction=True),
    pytest.mark.skipif(connection.vendor != "postgresql", reason="SQLite has one writer at a time"),
]


def test_an_answer_holds_up_no_other_source(readers):
    study = study_with(readers, "abc", reads=1)
    first, second = (next_lease(study, reader) for reader in readers[:2])
    with settling(first) as start:
        assert start(record_answer, second, 1).result(PATIENCE)
        assert start(next_lease, study, readers[1]).result(PATIENCE)
        assert [each.answer for each in Resolution.objects.all()] == [1]


def test_items_of_one_source_are_settled_one_after_the_other(readers):
    study = study_with(readers, "", reads=1, mode=Mode.PAIRED)
    for key in "ab":
        add(study, key, source="shared")
    first, second = (next_lease(study, reader) for reader in readers[:2])
    with settling(first) as start:
        later = start(record_answer, second, 1)
        wait_until(waiters)
        assert not Judgment.objects.exists()
    assert later.result() and Resolution.objects.count() == 2


def test_a_readers_two_answers_are_both_counted(readers):
    study = study_with(readers[:1], "ab", reads=1)
    first = next_lease(study, readers[0])
    second = next_lease(study, readers[0], [first.token])
    with settling(first) as start:
        start(record_answer, second, 1)
        wait_until(waiters)
    assert study.enrolments.get().answered == 2


def test_locking_the_study_waits_for_an_answer_and_later_ones_cannot_overtake_it(readers):
    study = study_with(readers, "ab", reads=1)
    first, second = (next_lease(study, reader) for reader in readers[:2])
    with settling(first) as start:
        start(managing.lock, study, None)
        wait_until(waiters)
        later = start(record_answer, second, 1)
        wait_until(lambda: waiters() == 2)
    assert later.result() is None and Judgment.objects.get().reader == readers[0]


def test_answers_that_turn_out_to_need_the_whole_study_do_not_wait_for_each_other(readers):
    study, together, tried = study_with(readers, "abcd", reads=1), Barrier(len(readers)), set()

    def take_all(study, keys, **_):
        if keys[0] not in tried:
            tried.add(keys[0])
            together.wait(PATIENCE)
        locks.lock_study(study)

    signals.items_resolved.connect(take_all)
    leases = [next_lease(study, reader) for reader in readers]
    assert set(all_at_once(lambda lease: record_answer(lease, 0), leases)) == set(Judgment.objects.all())
    assert Resolution.objects.count() == 4
    assert {each.answered for each in study.enrolments.all()} == {1}
