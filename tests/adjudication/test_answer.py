import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from adjudication import studies
from adjudication.answers import record_answer
from adjudication.append_only import AppendOnlyError
from adjudication.leases import next_lease
from adjudication.models import Judgment, Resolution
from adjudication.signals import item_resolved
from adjudication.turns import next_turn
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
    assert judgment.study_version == study.version != study_with([], classes=["dog", "cat", "deer"]).version


def test_answering_twice_keeps_the_first_answer(readers):
    lease = next_lease(study_with(readers), readers[0])
    first, second = record_answer(lease, 0), record_answer(lease, 1)
    assert first == second == Judgment.objects.get(answer=0)


@pytest.mark.parametrize("answer", [-1, 3])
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


def test_a_late_answer_never_overfills_an_item(readers):
    study = study_with(readers)
    late = next_lease(study, readers[0])
    let_leases_lapse()
    read(study, readers[1])
    next_lease(study, readers[2])
    assert record_answer(late, 0) is None
    assert Judgment.objects.get().reader == readers[1]


def test_unblinding_marks_only_later_reads_of_that_source_by_that_user(readers):
    study = study_with(readers, keys="ab")
    for _ in range(2):
        studies.record_unblinding(readers[0], ["source-a"])
    for reader in readers[:2] * 2:
        read(study, reader)
    studies.record_unblinding(readers[1], ["source-a", "source-b"])
    not_blind = Judgment.objects.filter(blind=False).values_list("reader__username", "item__key")
    assert list(not_blind) == [("reader1", "a")]


def test_a_receiver_sees_the_resolution_and_can_add_an_item(readers):
    study, seen = study_with(readers[:1], reads=1), []

    def receiver(study, key, **kwargs):
        seen.append(studies.resolutions(study, [key]))
        add(study, "further", source="source-a")

    item_resolved.connect(receiver)
    read(study, readers[0], 1)
    assert seen == [{"a": 1}]
    assert next_lease(study, readers[0]).item.key == "further"


def test_a_failing_receiver_undoes_the_answer_so_that_it_can_be_sent_again(readers):
    lease = next_lease(study_with(readers, reads=1), readers[0])

    def receiver(**kwargs):
        raise OSError

    item_resolved.connect(receiver)
    with pytest.raises(OSError):
        record_answer(lease, 1)
    assert not Judgment.objects.exists() and not Resolution.objects.exists()
    item_resolved.disconnect(receiver)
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
    monkeypatch.setattr("adjudication.leases.random_position", lambda: start)

    def count_queries(keys):
        study = study_with(readers, keys=keys)
        lease = next_lease(study, readers[0])
        with CaptureQueriesContext(connection) as queries:
            record_answer(lease, 0)
            next_turn(study, readers[0])
            studies.progress(study)
        return len(queries)

    assert count_queries("ab") == count_queries([str(number) for number in range(100)])
