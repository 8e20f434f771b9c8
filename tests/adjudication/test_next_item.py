import pytest
from django.db import IntegrityError, connection, transaction
from django.db.models import F
from django.utils import timezone

from adjudication import leases, studies
from adjudication.answers import record_answer, skip
from adjudication.design import Mode
from adjudication.leases import next_lease
from adjudication.models import Lease, Outsider
from adjudication.signals import items_expected
from adjudication.turns import Status, has_work, next_turn, turn_of
from tests.adjudication.reading import add, let_leases_lapse, read, study_with


def test_asking_again_gives_the_same_item_even_after_the_lease_lapses(readers):
    study = study_with(readers, keys="abcdefgh")
    first = next_lease(study, readers[0])
    assert next_lease(study, readers[0]) == first
    let_leases_lapse()
    renewed = next_lease(study, readers[0])
    assert renewed == first and renewed.expires > timezone.now()


def test_fault_absent_readers_starve_the_rest(readers):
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


def test_fault_more_readers_than_the_overlap_is_refused_by_the_database(readers):
    study = study_with(readers)
    held = [next_lease(study, reader) for reader in readers[:2]]
    add(study, "b")
    common = {"source": "source-a", "served": held[0].served, "expires": held[0].expires}
    for seat in range(held[0].seat_id - 1, held[0].seat_id + 12):  # taken, not wanted, or another item's
        with pytest.raises(IntegrityError), transaction.atomic():
            Lease.objects.create(item=held[0].item, reader=readers[2], seat_id=seat, **common)
            connection.check_constraints()


def test_the_database_itself_limits_sightings(readers):
    study = study_with(readers)
    held, sibling = next_lease(study, readers[0]), add(study, "sibling", source="source-a")
    with pytest.raises(IntegrityError):
        sibling.leases.create(reader=readers[0], source="source-a", served=held.served, expires=held.expires)


def test_fault_all_done_while_others_hold_leases(readers):
    study = study_with(readers)
    held = [next_lease(study, reader) for reader in readers[:2]]
    assert next_turn(study, readers[2]).status == Status.WAITING and not has_work(study, readers[2])
    record_answer(held[0], 0), record_answer(held[1], 1)
    assert has_work(study, readers[2])
    read(study, readers[2])
    assert {next_turn(study, reader).status for reader in readers} == {Status.FINISHED}
    items_expected.connect(lambda **kwargs: True, weak=False)
    assert next_turn(study, readers[0]).status == Status.WAITING


def hold(study, reader, count):
    tokens = []
    while len(tokens) < count and (lease := next_lease(study, reader, tokens)):
        tokens.append(lease.token)
    return tokens


def test_three_leases_at_most_and_a_reload_gives_them_back_in_order(readers):
    study = study_with(readers, keys="abcdefgh")
    tokens = hold(study, readers[0], 9)
    assert len(set(tokens)) == 3
    assert next_turn(study, readers[0], tokens).status == Status.HOLDING
    assert hold(study, readers[0], 9) == tokens
    assert next_lease(study, readers[0], [*tokens[1:], "made-up"]).token == tokens[0]


def test_a_reader_with_nothing_on_screen_gets_the_last_item_while_their_answer_can_be_undone(readers):
    study = study_with(readers, keys="ab")
    next_lease(study, readers[1])
    held, enrolment = [next_lease(study, readers[0]).token], study.enrolments.get(reader=readers[0])
    assert turn_of(enrolment, held, ahead=True).status == Status.HOLDING
    assert turn_of(enrolment, held, ahead=False).status == Status.READING


def test_nobody_fetches_ahead_the_last_item_while_a_colleague_is_there(readers):
    study = study_with(readers[:2], keys="abc", reads=1)
    theirs = next_lease(study, readers[1])
    assert len(hold(study, readers[0], 3)) == 1
    record_answer(theirs, 0)
    assert next_lease(study, readers[1])


def test_a_closed_tab_soon_gives_up_its_items(readers):
    study = study_with(readers[:2], keys="ab", reads=1)
    hold(study, readers[0], 2)
    Lease.objects.update(expires=F("expires") - leases.PREFETCH_LIFETIME)
    assert len(hold(study, readers[1], 2)) == 1
    leases.release(study, readers[0])
    read(study, readers[1])
    assert read(study, readers[1]) and studies.progress(study).settled == 2


def test_a_quota_counts_what_is_held(readers):
    study = study_with(readers[:2], keys="abcd")
    study.enrolments.update(quota=2)
    read(study, readers[0])
    assert len(hold(study, readers[0], 3)) == 1
    read(study, readers[0])
    assert next_turn(study, readers[0]).status == Status.FINISHED


def test_someone_unblinded_gets_only_a_seat_that_nobody_else_could_fill(readers):
    study = study_with(readers)
    for reader in readers[:2]:
        studies.record_unblinding(reader, ["source-a"])
    assert next_turn(study, readers[0]).status == Status.PASSED_OVER
    skip(next_lease(study, readers[2]))
    lease = next_lease(study, readers[0])
    assert next_lease(study, readers[1]) is None
    assert [record_answer(lease, 0).blind, read(study, readers[3]).blind] == [False, True]


def test_paired_mode_repeats_a_source_and_records_the_sighting(readers):
    study = study_with(readers[:2], mode=Mode.PAIRED)
    sibling = add(study, "sibling", source="source-a")
    judgments = [read(study, readers[0]) for _ in range(2)]
    assert {judgment.item.key for judgment in judgments} == {"a", "sibling"}
    assert {judgment.reference_sha256 for judgment in judgments} == {sibling.reference_id}
    assert next_turn(study, readers[0]).status == Status.WAITING  # settling may bring another
    assert next_turn(study_with(readers), readers[0]).status == Status.SPOILED


def test_a_lone_readers_skip_does_not_stall_its_sibling(readers):
    study = study_with(readers[:1], reads=1)
    add(study, "sibling", source="source-a")
    skip(next_lease(study, readers[0]))
    assert read(study, readers[0]).item.key == "sibling"


def test_a_panels_first_participant_is_not_taken_for_a_lone_reader(readers):
    study = study_with(readers[:1], reads=1)
    Outsider.objects.create(user=readers[0], origin="panel", name="scripted")
    add(study, "sibling", source="source-a")
    read(study, readers[0])
    assert next_turn(study, readers[0]).status == Status.SPOILED
