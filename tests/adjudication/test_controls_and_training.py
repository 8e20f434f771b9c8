import numpy as np
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from adjudication import briefing, drawing, managing, studies, training
from adjudication.answers import record_answer, skip
from adjudication.leases import next_lease
from adjudication.models import Judgment, Purpose
from adjudication.turns import Status, next_turn
from tests.adjudication.reading import CLASSES, add, read, study_with


@pytest.fixture
def always_a_control(monkeypatch):
    monkeypatch.setattr(drawing, "is_time_for_control", lambda share: True)


def test_controls_come_at_the_studys_share():
    assert sum(drawing.is_time_for_control(0.2) for _ in range(10_000)) == pytest.approx(2000, abs=120)


def test_a_control_comes_only_in_place_of_a_question_and_settles_nothing(readers, always_a_control):
    study = study_with(readers, keys="", reads=1, controls=0.1)
    add(study, "control", purpose=Purpose.CONTROL, expected=1)
    assert next_turn(study, readers[0]).status == Status.EMPTY
    add(study, "a")
    assert [read(study, reader).item.key for reader in readers[:2]] == ["control", "control"]
    next_lease(study, readers[0])
    assert next_turn(study, readers[2]).status == Status.WAITING
    assert studies.resolutions(study, ["control"]) == {}
    assert next_turn(study, readers[1]).answered == 1


def test_a_control_never_spoils_an_open_question_or_repeats_a_source(readers, always_a_control):
    study = study_with(readers, reads=1, controls=0.1)
    add(study, "control", source="source-a", purpose=Purpose.CONTROL)
    assert read(study, readers[0]).item.key == "a"
    add(study, "b")
    assert next_lease(study, readers[1]).item.key == "control"
    assert next_lease(study, readers[0]).item.key == "b"


def test_serving_a_control_takes_the_same_queries_as_a_question(readers, monkeypatch):
    study, seen = study_with(readers, controls=0.1), {}
    add(study, "control", purpose=Purpose.CONTROL, expected=1)
    monkeypatch.setattr(drawing, "random_position", lambda: 0)
    for reader, is_time in zip(readers, [True, False], strict=False):
        monkeypatch.setattr(drawing, "is_time_for_control", lambda share, is_time=is_time: is_time)
        with CaptureQueriesContext(connection) as queries:
            turn = next_turn(study, reader)
            record_answer(turn.lease, 0)
        seen[turn.lease.item.key] = turn.status, turn.training, training.feedback(turn.lease), len(queries)
    assert seen["control"] == seen["a"]


def test_confirming_comes_first_and_unblinds_the_examples(readers):
    example = studies.Example(np.zeros((1, 8, 8), np.uint8), "source-a", 1)
    study = studies.create_study(CLASSES, examples=[example], expertise="Knows deer")
    studies.enrol(study, readers[0])
    add(study, "a")
    assert next_turn(study, readers[0]).status == Status.BRIEFING
    assert briefing.confirm(study, readers[0], 1)
    assert not read(study, readers[0]).blind


def with_training(readers):
    study = study_with(readers, qualification=0.6)
    for key in "xyz":
        add(study, key, purpose=Purpose.TRAINING, expected=1)
    return study


def test_training_comes_first_with_feedback_after_each_answer(readers):
    study = with_training(readers)
    for done, choice in enumerate([1, 0, 1]):
        turn = next_turn(study, readers[0])
        assert (turn.status, turn.training) == (Status.TRAINING, training.Progress(done, 3))
        assert next_turn(study, readers[0], [turn.lease.token]).status == Status.HOLDING
        assert training.feedback(turn.lease) is None
        record_answer(turn.lease, choice)
        assert training.feedback(turn.lease) == training.Feedback(choice, 1)
    turn = next_turn(study, readers[0])
    assert (turn.status, turn.lease.item.key, turn.answered) == (Status.READING, "a", 0)
    assert readers[0].unblindings.count() == 3


def test_a_reader_who_fails_reads_nothing_until_they_pass_again(readers):
    study = with_training(readers)
    read(study, readers[0], 1), read(study, readers[0], 0)
    skip(next_lease(study, readers[0]))
    assert next_turn(study, readers[0]).status == Status.NOT_QUALIFIED
    with pytest.raises(ValueError, match="R2 has not failed"):
        managing.retrain(study, readers[1], None)
    managing.retrain(study, readers[0], None)
    assert [read(study, readers[0], 1).attempt for _ in range(4)] == [2, 2, 2, 1]
    assert (Judgment.objects.count(), study.events.get().facts) == (6, {"reader": "R1", "attempt": 2})
