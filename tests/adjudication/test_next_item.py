import pytest
from django.db import IntegrityError, transaction
from django.utils import timezone

from adjudication import studies
from adjudication.leases import next_lease
from adjudication.models import Lease
from adjudication.turns import Status, next_turn
from tests.adjudication.reading import add, let_leases_lapse, read, study_with


def test_asking_again_gives_the_same_item_even_after_the_lease_lapses(readers):
    study = study_with(readers, keys="abcdefgh")
    first = next_lease(study, readers[0])
    assert next_lease(study, readers[0]) == first
    let_leases_lapse()
    renewed = next_lease(study, readers[0])
    assert renewed == first and renewed.expires > timezone.now()


def test_a_third_reader_waits_until_a_seat_lapses(readers):
    study = study_with(readers)
    read(study, readers[0])
    next_lease(study, readers[1])
    assert next_turn(study, readers[2]).status == Status.WAITING
    let_leases_lapse()
    assert next_turn(study, readers[2]).status == Status.READING
    assert next_turn(study, readers[3]).status == Status.WAITING


def test_an_empty_study_is_not_called_finished(readers):
    study = study_with(readers, keys="")
    assert next_turn(study, readers[0]).status == Status.EMPTY
    add(study, "a")
    read(study, readers[0])
    assert next_turn(study, readers[0]).status == Status.FINISHED


def test_withdrawing_frees_the_seat_and_keeps_the_judgments(readers):
    study = study_with(readers)
    read(study, readers[0])
    next_lease(study, readers[1])
    for reader in readers[:2]:
        studies.withdraw(study, reader)
    read(study, readers[2])
    assert studies.resolutions(study, ["a"]) == {"a": 0}
    assert [list(studies.studies_of(reader)) for reader in readers[1:3]] == [[], [study]]


def test_each_reader_has_an_order_of_their_own(readers):
    keys = list("abcdefghijklmnop")
    study = study_with(readers, keys=keys)
    first, second = ([read(study, reader).item.key for _ in keys] for reader in readers[:2])
    assert sorted(first) == sorted(second) == keys
    assert keys != first != second


def test_siblings_go_to_different_readers_one_after_another(readers):
    study = study_with(readers)
    add(study, "sibling", source="source-a")
    assert [read(study, reader).item.key for reader in readers[:2]] == ["a", "a"]
    assert next_turn(study, readers[0]).status == Status.SPOILED
    assert [read(study, reader).item.key for reader in readers[2:]] == ["sibling", "sibling"]


def test_being_served_a_source_bars_it_in_other_studies(readers):
    next_lease(study_with(readers), readers[0])
    let_leases_lapse()
    other = study_with(readers, keys="ab")
    assert read(other, readers[0]).item.key == "b"
    assert next_turn(other, readers[0]).status == Status.SPOILED


def test_a_lone_reader_gets_repeats_last_and_not_blind(readers):
    read(study_with(readers), readers[0])
    study = study_with(readers[:1], keys="ab", reads=1)
    judgments = [read(study, readers[0]) for _ in range(2)]
    assert [(judgment.item.key, judgment.blind) for judgment in judgments] == [("b", True), ("a", False)]
    assert next_turn(study, readers[0]).status == Status.FINISHED


def test_a_repeat_is_left_to_a_colleague_if_there_is_one(readers):
    study = study_with(readers[:2], reads=1)
    add(study, "sibling", source="source-a")
    read(study, readers[0])
    assert next_lease(study, readers[0]) is None
    assert read(study, readers[1]).blind


def test_the_database_itself_limits_seats_and_sightings(readers):
    study = study_with(readers)
    held = next_lease(study, readers[0])
    sibling = add(study, "sibling", source="source-a")
    common = {"source": "source-a", "served": held.served, "expires": held.expires}
    for item, reader, seat in [(held.item, 1, held.seat), (held.item, 1, 3), (sibling, 0, 0)]:
        with pytest.raises(IntegrityError), transaction.atomic():
            Lease.objects.create(item=item, reader=readers[reader], seat=seat, **common)
