import random

import pytest

from adjudication import managing, signals, studies
from adjudication.answers import record_answer, record_elsewhere, skip
from adjudication.design import Rule
from adjudication.leases import next_lease
from adjudication.models import VOTES, Judgment, Round, Seat
from adjudication.settling import settle
from adjudication.turns import Status, next_turn
from tests.adjudication.reading import add, let_leases_lapse, read, study_with


def test_exclusion_keeps_the_judgments_and_reopens_their_seats(readers):
    study, sent = study_with(readers, keys="ab"), []
    for reader in readers[:2] * 2:
        read(study, reader)
    signals.items_resolved.connect(lambda keys, **kwargs: sent.append(keys), weak=False)
    with pytest.raises(ValueError, match="Give a reason"):
        managing.exclude(study, readers[0], readers[3], "")
    for _ in range(2):
        managing.exclude(study, readers[0], readers[3], "Failed the controls")
    assert (sent, studies.resolutions(study, "ab"), Judgment.objects.count()) == ([["a", "b"]], {}, 4)
    assert study.events.get().facts == {"reader": "R1", "items": 2, "reopened": 2}
    assert next_turn(study, readers[0]).status == Status.EXCLUDED
    assert [read(study, readers[2]).round for _ in range(2)] == [Round.FIRST] * 2
    assert studies.resolutions(study, "ab") == {"a": 0, "b": 0}


def test_an_extra_read_settles_in_place_of_an_excluded_one_and_stays_extra(readers):
    study = study_with(readers)
    rounds = [read(study, reader, choice).round for reader, choice in zip(readers, [0, 1, 1], strict=False)]
    managing.exclude(study, readers[0], None, "Guessed")
    assert rounds == [Round.FIRST, Round.FIRST, Round.EXTRA]
    assert list(study.items.get().resolutions.values_list("basis", flat=True)) == ["majority", "agreed"]


def test_an_answer_in_flight_from_an_excluded_reader_is_kept_and_is_no_vote(readers):
    study = study_with(readers, reads=1)
    lease = next_lease(study, readers[0])
    managing.exclude(study, readers[0], None, "Guessed")
    assert record_answer(lease, 1).round == Round.SURPLUS
    assert read(study, readers[1]).round == Round.FIRST


@pytest.mark.parametrize("seed", range(3))
def test_resolutions_always_follow_from_the_votes_that_count(django_user_model, seed):
    team = [django_user_model.objects.create_user(f"reader{number}") for number in range(7)]
    study, chance, excluded, held = study_with(team, keys="abc"), random.Random(seed), set(), []
    for _ in range(60):
        reader, step = chance.choice(team), chance.random()
        if step < 0.2:
            (managing.reinstate if reader in excluded else managing.exclude)(study, reader, None, "Scripted")
            excluded ^= {reader}
        elif step < 0.25:
            let_leases_lapse()
        elif step < 0.6 and held:
            record_answer(held.pop(chance.randrange(len(held))), chance.randrange(2))
        elif lease := next_lease(study, reader):
            held.append(lease)
        votes = {
            key: [each.choice for each in given if each.round in VOTES and each.reader not in excluded]
            for key, given in studies.judgments(study, "abc").items()
        }
        expected = {key: end.choice for key in votes if (end := settle(votes[key], 2, Rule.THIRD_READ))}
        assert studies.resolutions(study, "abc") == expected
        assert Seat.objects.count() == sum(2 + (len(set(each[:2])) == 2) for each in votes.values())


def test_a_locked_study_serves_nothing_and_takes_no_answer(readers):
    study = study_with(readers, keys="ab")
    answered = next_lease(study, readers[0])
    judgment, held = record_answer(answered, 0), next_lease(study, readers[0])
    managing.lock(type(study).objects.get(), None)  # `study` does not know yet
    assert next_turn(study, readers[1]).status == Status.LOCKED
    assert (record_answer(answered, 0), record_answer(held, 0), skip(held)) == (judgment, None, False)
    with pytest.raises(ValueError, match="locked"):
        record_elsewhere(add(study, "c"), readers[3], 0)
    assert studies.progress(study).locked and Judgment.objects.count() == 1
    managing.unlock(study, None, "One more reader")
    assert next_lease(study, readers[0]) == held


def test_changes_after_a_lock_need_a_reason_and_are_amendments(readers):
    study = study_with(readers)
    assert managing.revise(study, None, "Look twice.") == managing.revise(study, None, "Look twice.")
    managing.lock(study, None), managing.lock(study, None)
    with pytest.raises(ValueError, match="Give a reason"):
        managing.unlock(study, None, "")
    managing.unlock(study, None, "A typing error")
    with pytest.raises(ValueError, match="Give a reason"):
        managing.revise(study, None, "Look thrice.")
    assert managing.revise(study, None, "Look thrice.", reason="A typing error").number == 3
    assert list(study.events.values_list("kind", "amendment")) == [
        ("revise", False),
        ("lock", False),
        ("unlock", True),
        ("revise", True),
    ]
