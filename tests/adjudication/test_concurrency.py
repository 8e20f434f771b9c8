from collections import Counter

import pytest

from adjudication import studies
from adjudication.answers import record_answer
from adjudication.leases import next_lease
from adjudication.models import Judgment, Lease, Resolution
from tests.adjudication.reading import add, study_with
from tests.adjudication.threads import all_at_once

pytestmark = pytest.mark.django_db(transaction=True)


def test_a_crowd_neither_overfills_an_item_nor_loses_an_answer(django_user_model):
    crowd = [django_user_model.objects.create_user(f"reader{number}") for number in range(12)]
    study = study_with(crowd, keys="")
    for number in range(20):
        add(study, str(number), source=f"source-{number // 2}")

    def read_everything(reader):
        acknowledged = []
        while lease := next_lease(study, reader):
            acknowledged.append(record_answer(lease, reader.pk % 3).pk)
        return acknowledged

    # A reader stops at the first wait, so the last pass is one reader at a time.
    passes = all_at_once(read_everything, crowd) + [read_everything(reader) for reader in crowd * 2]
    acknowledged = [pk for answers in passes for pk in answers]
    assert sorted(acknowledged) == sorted(Judgment.objects.values_list("pk", flat=True))
    assert set(Counter(Lease.objects.values_list("reader", "item__source")).values()) == {1}
    assert Resolution.objects.count() == 20
    for reads in studies.judgments(study, map(str, range(20))).values():
        assert len(reads) == (2 if reads[0].answer == reads[1].answer else 3)


def test_a_rush_on_one_item_fills_exactly_its_seats(readers):
    study = study_with(readers)
    leases = all_at_once(lambda reader: next_lease(study, reader), readers)
    assert sorted(lease.seat for lease in leases if lease) == [0, 1]


def test_one_readers_tabs_in_different_studies_get_a_source_once(readers):
    tabs = [study_with(readers) for _ in range(4)]
    leases = all_at_once(lambda study: next_lease(study, readers[0]), tabs)
    assert leases.count(None) == 3


def test_simultaneous_submits_store_one_answer(readers):
    lease = next_lease(study_with(readers, reads=1), readers[0])
    judgments = all_at_once(lambda answer: record_answer(lease, answer), [0, 1, 2, None])
    assert set(judgments) == {Judgment.objects.get()}
    assert Resolution.objects.get().answer == judgments[0].answer
