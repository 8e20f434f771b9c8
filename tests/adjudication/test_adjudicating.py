import pytest

from adjudication import adjudicating, managing, studies
from adjudication.adjudicating import Vote
from adjudication.answers import record_answer
from adjudication.design import Rule
from adjudication.leases import next_lease
from adjudication.models import Round
from adjudication.turns import Status, has_work, next_turn
from tests.adjudication.reading import add, join, let_leases_lapse, read, study_with


@pytest.fixture
def study(readers):
    """The first two disagree on its one item, and the others adjudicate."""
    study = study_with(readers[:2], rule=Rule.MAJORITY)
    for reader in readers[2:]:
        join(study, reader, adjudicator=True)
    assert next_turn(study, readers[2]).status == Status.WAITING
    record_answer(next_lease(study, readers[0]), 2, comment="antlers")
    read(study, readers[1], 0)
    return study


def adjudicate(study, reader, choice):
    lease = next_lease(study, reader)
    record_answer(lease, 1)
    return lease, adjudicating.resolve(lease, choice, "It has antlers")


def test_a_blind_answer_then_the_votes_then_a_reason(study, readers):
    assert (studies.resolutions(study, ["a"]), studies.progress(study).disputed) == ({"a": None}, 1)
    lease = next_turn(study, readers[2]).lease
    judgment = record_answer(lease, 0)
    assert (judgment.round, judgment.blind) == (Round.ADJUDICATOR, True)
    assert studies.resolutions(study, ["a"]) == {"a": None}
    turn = next_turn(study, readers[2])
    assert (turn.status, turn.lease) == (Status.REVIEWING, lease) and has_work(study, readers[2])
    assert adjudicating.votes(lease) == [Vote(0, ""), Vote(2, "antlers")]
    assert readers[2].unblindings.get().source == "source-a"
    with pytest.raises(ValueError, match="Give a reason"):
        adjudicating.resolve(lease, 2, " ")
    assert adjudicating.resolve(lease, 2, "Antlers") == adjudicating.resolve(lease, 1, "Pressed twice")
    assert (studies.resolutions(study, ["a"]), studies.progress(study).disputed) == ({"a": 2}, 0)
    assert next_turn(study, readers[2]).status == Status.FINISHED


def test_fault_peers_answers_visible(study, readers):
    unanswered = next_lease(study, readers[2])
    join(study, readers[1], adjudicator=True)
    for lease in [unanswered, readers[0].leases.get(), readers[1].leases.get()]:
        with pytest.raises(ValueError, match=r"Only an adjudicator|your own answer first"):
            adjudicating.votes(lease)
        with pytest.raises(ValueError, match=r"Only an adjudicator|your own answer first"):
            adjudicating.resolve(lease, 0, "Mine")


def test_an_item_left_uncertain_is_not_offered_again(study, readers):
    adjudicate(study, readers[2], None)
    assert studies.resolutions(study, ["a"]) == {"a": None}
    assert next_turn(study, readers[3]).status == Status.FINISHED


def test_one_adjudicator_at_a_time_and_the_first_resolution_stands(study, readers):
    slow = next_lease(study, readers[2])
    assert next_turn(study, readers[3]).status == Status.WAITING
    let_leases_lapse()
    adjudicate(study, readers[3], 2)
    record_answer(slow, 0)
    assert adjudicating.resolve(slow, 0, "Late") is None
    assert studies.resolutions(study, ["a"]) == {"a": 2}


def test_never_an_item_that_they_voted_on_or_whose_source_they_saw(study, readers):
    join(study, readers[0], adjudicator=True)
    other = study_with(readers[2:3], keys="")
    add(other, "sibling", source="source-a")
    next_lease(other, readers[2])
    assert [next_turn(study, readers[at]).status for at in (0, 2)] == [Status.FINISHED, Status.SPOILED]


def test_an_unblinded_adjudicator_is_the_last_resort(study, readers):
    studies.record_unblinding(readers[2], ["source-a"])
    assert next_lease(study, readers[2]) is None
    studies.withdraw(study, readers[3])
    assert not read(study, readers[2]).blind


def test_excluding_a_voter_reopens_the_adjudication(study, readers):
    adjudicate(study, readers[2], 2)
    managing.exclude(study, readers[0], None, "Too fast")
    assert studies.resolutions(study, ["a"]) == {}
    managing.reinstate(study, readers[0], None, "It was the clock")
    assert studies.resolutions(study, ["a"]) == {"a": None}
    assert next_turn(study, readers[2]).status == Status.REVIEWING


def test_excluding_the_adjudicator_hands_their_items_to_another(study, readers):
    lease, _ = adjudicate(study, readers[2], 2)
    managing.exclude(study, readers[2], None, "Wrote the attack")
    assert studies.resolutions(study, ["a"]) == {"a": None}
    with pytest.raises(ValueError, match="Only an adjudicator"):
        adjudicating.resolve(lease, 2, "Again")
    adjudicate(study, readers[3], 0)
    assert studies.resolutions(study, ["a"]) == {"a": 0}
