import random
from collections import Counter

import pytest

from adjudication import managing, studies
from adjudication.answers import record_answer
from adjudication.leases import next_lease
from adjudication.models import Judgment, Lease, Purpose, Resolution, Round
from adjudication.turns import next_turn
from tests.adjudication.reading import add, study_with
from tests.adjudication.threads import all_at_once

pytestmark = pytest.mark.django_db(transaction=True)


def read_everything(study, reader):
    """As the page does, with an item fetched ahead, and sending some answers twice."""
    acknowledged, held, chance = {}, [], random.Random(reader.pk)
    while True:
        if len(held) < 2 and (lease := next_turn(study, reader, [each.token for each in held]).lease):
            held.append(lease)
        elif held:
            lease, choice = held.pop(0), chance.choice([0, 0, 0, 1, 2])
            for _ in range(chance.choice([1, 1, 2])):
                acknowledged[record_answer(lease, choice).pk] = choice
        else:
            return acknowledged


def test_thirty_readers_never_overfill_an_item_see_a_source_twice_or_lose_an_answer(django_user_model):
    crowd = [django_user_model.objects.create_user(f"reader{number}") for number in range(30)]
    study, keys = study_with(crowd, keys="", controls=0.2), [str(number) for number in range(30)]
    for key in keys:
        add(study, key, source=f"source-{int(key) // 2}")
    for number in range(12, 18):
        add(study, f"control-{number}", source=f"source-{number}", purpose=Purpose.CONTROL)

    def take_part(reader):
        acknowledged = read_everything(study, reader)
        if reader in crowd[:3]:
            managing.exclude(study, reader, None, "Scripted")
        return acknowledged

    # A reader stops at the first wait, so the rest is read by one at a time.
    passes = all_at_once(take_part, crowd)
    for reader in crowd * 2:
        passes += [read_everything(study, reader)] if study.items.filter(key__in=keys, settled=False) else []
    assert {pk: choice for each in passes for pk, choice in each.items()} == dict(
        Judgment.objects.values_list("pk", "answer")
    )
    assert set(Counter(Lease.objects.values_list("reader", "item__source")).values()) == {1}
    assert len(studies.resolutions(study, keys)) == 30
    for reads in studies.judgments(study, keys).values():
        votes = [each for each in reads if each.reader not in crowd[:3] and each.round != Round.SURPLUS]
        if len(votes) == len(reads):
            assert len(votes) == (2 if votes[0].answer == votes[1].answer else 3)
        assert len(votes) in (2, 3)


def test_a_rush_on_one_item_fills_exactly_its_seats(readers):
    study = study_with(readers)
    leases = all_at_once(lambda reader: next_lease(study, reader), readers)
    assert len({lease.seat_id for lease in leases if lease}) == leases.count(None) == 2


def test_one_readers_tabs_in_different_studies_get_a_source_once(readers):
    tabs = [study_with(readers) for _ in range(4)]
    leases = all_at_once(lambda study: next_lease(study, readers[0]), tabs)
    assert leases.count(None) == 3


def test_fault_double_submits_at_the_same_moment(readers):
    lease = next_lease(study_with(readers, reads=1), readers[0])
    judgments = all_at_once(lambda answer: record_answer(lease, answer), [0, 1, 2, None])
    assert set(judgments) == {Judgment.objects.get()}
    assert Resolution.objects.get().answer == judgments[0].answer
