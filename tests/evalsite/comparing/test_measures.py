import random
from collections import Counter

from evalsite.audit.comparing.measures import CERTIFIED, FAILING, finding_of
from evalsite.audit.comparing.pairing import pair_up
from solver.states import State


def rows(*standings):
    """Each is a count, a state, and perhaps a clean outcome."""
    listed = [(state, *(clean or ["correct"])) for count, state, *clean in standings for _ in range(count)]
    return [(index, f"source {index}", 0, *standing) for index, standing in enumerate(listed)]


def test_pairing_is_the_intersection_of_two_multisets():
    stream = random.Random(0)
    for _ in range(50):
        here, there = (
            [
                (at, stream.choice("abcdef"), stream.randrange(2), stream.choice(list(State)), "correct")
                for at in range(size)
            ]
            for size in (stream.randrange(15), stream.randrange(15))
        )
        pairing, common = (
            pair_up(here, there),
            Counter(row[1:3] for row in here) & Counter(row[1:3] for row in there),
        )
        pairs = pairing.pairs(lambda _: True)
        assert Counter(here[own][1:3] for own, _ in pairs) == common
        assert all(here[own][1:3] == there[other][1:3] for own, other in pairs)
        assert sorted([own for own, _ in pairs] + pairing.only_here) == list(range(len(here)))
        assert sorted([other for _, other in pairs] + pairing.only_there) == list(range(len(there)))
        assert pairing.shared - pairing.repeats == len({source for source, _ in common})
        for group, own_pairs in pairing.groups.items():
            assert {(here[own][3:], there[other][3:]) for own, other in own_pairs} == {group[:2]}


def test_a_system_that_rejects_everything_gets_no_credit():
    pairing = pair_up(rows((20, "certified", "rejected")), rows((10, "certified"), (10, "unbroken")))
    certified, failing = finding_of(pairing, CERTIFIED), finding_of(pairing, FAILING)
    assert (certified.here, certified.there, certified.leader) == (0, 10, -1)
    assert (failing.here, failing.there, failing.leader) == (20, 0, 1)


def test_unsettled_cases_are_not_a_lead():
    broken = rows((20, "broken"))
    for state, clean in [("contested", "correct"), ("pending", ""), ("error", ""), ("conflict", "correct")]:
        unsettled = rows((20, state, clean))
        for sides in [(unsettled, broken), (broken, unsettled)]:
            finding = finding_of(pair_up(*sides), FAILING)
            assert finding.test.leader() and not finding.leader and finding.unknown == 20
    assert finding_of(pair_up(rows((14, "contested"), (6, "certified")), broken), FAILING).leader == -1
    assert finding_of(pair_up(rows((20, "pending", "")), rows((20, "certified"))), CERTIFIED).leader == 0


def test_copies_of_one_original_count_once():
    here, there = (
        [(at, "same", 0, state, "correct") for at in range(20)] for state in ("certified", "broken")
    )
    finding = finding_of(pair_up(here, there), CERTIFIED)
    assert (finding.test.pairs, finding.test.only_first, finding.leader) == (1, 1, 0)
