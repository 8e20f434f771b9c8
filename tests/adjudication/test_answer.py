import hashlib
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from adjudication import briefing, managing, studies
from adjudication.answers import record_answer, record_elsewhere, skip
from adjudication.append_only import AppendOnlyError
from adjudication.leases import next_lease
from adjudication.models import Judgment, Lease, Purpose, Resolution, Round
from adjudication.signals import items_resolved
from adjudication.turns import Status, next_turn
from tests.adjudication.reading import add, let_leases_lapse, read, study_with


@pytest.mark.parametrize(
    ("answers", "resolution"),
    [
        ([0, 0], 0),
        ([None, None], None),
        ([0, 1, 0], 0),
        ([0, 1, 1], 1),
        ([None, 2, 2], 2),
        ([0, 1, 2], None),
        ([0, 1, None], None),
        ([0, None, None], None),
    ],
)
def test_two_reads_and_a_third_on_disagreement(readers, answers, resolution):
    study = study_with(readers)
    for reader, answer in zip(readers, answers, strict=False):
        assert studies.resolutions(study, ["a"]) == {}
        read(study, reader, answer)
    assert studies.resolutions(study, ["a", "unknown"]) == {"a": resolution}
    assert [judgment.answer for judgment in studies.judgments(study, ["a"])["a"]] == answers
    assert next_lease(study, readers[3]) is None


def test_one_read_settles_a_single_reader_study(readers):
    study = study_with(readers[:1], reads=1)
    read(study, readers[0], 2)
    assert studies.resolutions(study, ["a"]) == {"a": 2}


def test_a_judgment_records_what_was_judged(readers):
    study = study_with(readers)
    judgment = read(study, readers[0])
    assert (judgment.artifact_sha256, judgment.blind) == ("artifact-a", True)
    assert judgment.stimulus_sha256 == study.items.get().stimulus.sha256
    assert judgment.classes_sha256 == hashlib.sha256(b'["cat","dog","deer"]').hexdigest()
    assert (judgment.mode, judgment.reference_sha256, judgment.edition.number) == ("blind", "", 1)


def test_fault_classes_or_instructions_edited_under_an_open_tab(readers):
    study = study_with(readers, keys="ab")
    first, lease = study.edition, next_lease(study, readers[0])
    second = managing.revise(study, None, "Look twice.")
    assert next_turn(study, readers[0]).status == Status.BRIEFING
    assert not briefing.confirm(study, readers[0], 1)
    assert briefing.confirm(study, readers[0], 2)  # in another tab
    with pytest.raises(ValueError, match="no edition 3"):
        record_answer(lease, 0, edition=3)
    assert record_answer(lease, 0, edition=1).instructions_sha256 == first.sha256 != second.sha256
    assert read(study, readers[0]).edition == second
    study.classes.reverse()
    with pytest.raises(TypeError, match="never change"):
        study.save()


def test_the_pages_time_is_capped_by_the_servers(readers):
    study = study_with(readers, keys="ab")
    leases = [next_lease(study, reader) for reader in readers[:2]]
    Lease.objects.update(served=timezone.now() - timedelta(seconds=100))
    for seconds in [-1, float("nan"), float("inf")]:
        with pytest.raises(ValueError, match="time taken"):
            record_answer(leases[0], 0, seconds=seconds)
    assert record_answer(leases[0], 0, seconds=2.5).time_taken == timedelta(seconds=2.5)
    assert 100 <= record_answer(leases[1], 0, seconds=1e300).time_taken.total_seconds() < 1000


def test_a_comment_is_kept_in_a_form_that_any_database_holds(readers):
    lease = next_lease(study_with(readers), readers[0])
    with pytest.raises(ValueError, match="2,000 characters"):
        record_answer(lease, 0, comment="x" * 2001)
    assert record_answer(lease, 0, comment=" <b>\x00 ").comment == "<b>\ufffd"


def test_a_skip_is_final_and_frees_the_seat(readers):
    study = study_with(readers, reads=1)
    lease = next_lease(study, readers[0])
    assert skip(lease, "I know this one") and skip(lease, "again")
    assert record_answer(lease, 0) is None
    assert next_turn(study, readers[0]).status == Status.FINISHED
    assert Lease.objects.get().comment == "I know this one"
    other = next_lease(study, readers[1])
    assert record_answer(other, 0).round == Round.FIRST and not skip(other)


def test_reads_from_elsewhere_take_seats_and_the_surplus_is_kept(readers):
    study = study_with(readers[:1])
    item, held = study.items.get(), next_lease(study, readers[0])
    first, second = (record_elsewhere(item, reader, 1, seconds=3) for reader in readers[1:3])
    assert (first.round, first.elsewhere, first.blind, second.round) == (
        Round.FIRST,
        True,
        False,
        Round.SURPLUS,
    )
    assert record_elsewhere(item, readers[1], 2) == first
    record_answer(held, 0)
    assert record_elsewhere(item, readers[3], 0).round == Round.EXTRA
    assert studies.resolutions(study, ["a"]) == {"a": 0}
    assert not studies.studies_of(readers[1])


def test_fault_double_submits(readers):
    lease = next_lease(study_with(readers), readers[0])
    first, second = record_answer(lease, 0), record_answer(lease, 1)
    assert first == second == Judgment.objects.get(answer=0)


@pytest.mark.parametrize("answer", [-1, 3, True, 1.0, "1"])
def test_an_answer_must_be_a_class(readers, answer):
    with pytest.raises(ValueError, match="no class"):
        read(study_with(readers), readers[0], answer)


def test_a_late_answer_counts_while_the_item_has_room(readers):
    study = study_with(readers)
    late = next_lease(study, readers[0])
    let_leases_lapse()
    read(study, readers[1], 1)
    record_answer(late, 1)
    assert studies.resolutions(study, ["a"]) == {"a": 1}


def test_fault_more_readers_than_the_overlap_by_a_late_answer(readers):
    study = study_with(readers)
    late = next_lease(study, readers[0])
    let_leases_lapse()
    read(study, readers[1])
    held = next_lease(study, readers[2])
    assert record_answer(late, 1).round == Round.SURPLUS
    record_answer(held, 0)
    assert studies.resolutions(study, ["a"]) == {"a": 0}
    assert (studies.progress(study).judgments, Judgment.objects.count()) == (2, 3)


def test_unblinding_marks_only_later_reads_of_that_source_by_that_user(readers):
    study = study_with(readers[:2], keys="ab")
    for _ in range(2):
        studies.record_unblinding(readers[0], ["source-a"])
    for reader in readers[:2] * 2:
        read(study, reader)
    studies.record_unblinding(readers[1], ["source-a", "source-b"])
    not_blind = Judgment.objects.filter(blind=False).values_list("reader__username", "item__key")
    assert list(not_blind) == [("reader1", "a")]


def test_a_receiver_sees_the_resolution_and_can_add_an_item(readers):
    study, seen = study_with(readers[:1], reads=1), []

    def receiver(study, keys, **kwargs):
        seen.append(studies.resolutions(study, keys))
        add(study, "further", source="source-a")

    items_resolved.connect(receiver)
    read(study, readers[0], 1)
    assert seen == [{"a": 1}]
    assert next_lease(study, readers[0]).item.key == "further"


def test_fault_answers_lost_on_a_failed_save(readers):
    lease = next_lease(study_with(readers, reads=1), readers[0])

    def receiver(**kwargs):
        raise OSError

    items_resolved.connect(receiver)
    with pytest.raises(OSError):
        record_answer(lease, 1)
    assert not Judgment.objects.exists() and not Resolution.objects.exists()
    items_resolved.disconnect(receiver)
    assert record_answer(lease, 1).answer == 1


@pytest.mark.parametrize("model", [Judgment, Resolution])
def test_evidence_cannot_be_changed(readers, model):
    read(study_with(readers, reads=1), readers[0])
    row, rows = model.objects.get(), model.objects.all()
    for change in [row.save, row.delete, rows.delete, lambda: rows.update(answer=1)]:
        with pytest.raises(AppendOnlyError):
            change()


def test_the_latest_resolution_wins_among_many_keys(readers):
    study = study_with(readers, reads=1)
    Resolution.objects.create(item=read(study, readers[0], 0).item, answer=2)
    assert studies.resolutions(study, [*map(str, range(2000)), "a"]) == {"a": 2}


@pytest.mark.parametrize("start", [0, 2**62])
def test_queries_do_not_grow_with_the_study(readers, monkeypatch, start):
    monkeypatch.setattr("adjudication.drawing.random_position", lambda: start)
    monkeypatch.setattr("adjudication.drawing.is_time_for_control", lambda share: False)

    def count_queries(keys, reader):
        study = study_with(readers, keys=keys, controls=0.1)
        add(study, f"control-{len(keys)}", purpose=Purpose.CONTROL)
        for _ in keys[2:8]:
            read(study, reader)
        lease = next_lease(study, reader)
        with CaptureQueriesContext(connection) as queries:
            record_answer(lease, 0)
            next_turn(study, reader)
            studies.progress(study)
        return len(queries)

    assert count_queries("ab", readers[0]) == count_queries([str(number) for number in range(30)], readers[1])
