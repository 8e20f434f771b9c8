from itertools import product

import pytest

from adjudication.choices import UNUSABLE
from adjudication.design import MOST_READS, Design, Rule
from adjudication.settling import Basis, Settlement, seats_wanted, settle

CHOICES = [0, 1, None, UNUSABLE]


def majorities(answers):
    return [choice for choice in CHOICES if answers.count(choice) > len(answers) / 2]


def by_brute_force(answers, reads, rule):
    """The reads used, and their outcome. One more is asked for if any answer to it would make a majority."""
    first = answers[:reads]
    could_help = not majorities(first) and any(majorities((*first, choice)) for choice in CHOICES)
    used = answers[: reads + 1] if rule is Rule.THIRD_READ and could_help else first
    if len(set(used)) == 1:
        return len(used), Settlement(used[0], Basis.AGREED)
    if majorities(used) and rule is not Rule.UNANIMITY:
        return len(used), Settlement(majorities(used)[0], Basis.MAJORITY)
    return len(used), Settlement(None, Basis.DISPUTED)


@pytest.mark.parametrize("rule", Rule)
@pytest.mark.parametrize("reads", range(1, MOST_READS + 1))
def test_every_sequence_of_answers(reads, rule):
    most = 0
    for answers in product(CHOICES, repeat=reads + 1):
        used, settlement = by_brute_force(answers, reads, rule)
        assert settle(answers, reads, rule) == settle(answers[:used], reads, rule) == settlement
        assert settle(answers[: used - 1], reads, rule) is None
        assert seats_wanted(answers[:reads], reads, rule) == used
        most = max(most, used)
    assert Design(reads=reads, rule=rule).most_reads == most
