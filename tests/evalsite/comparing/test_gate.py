from fractions import Fraction

import pytest

from evalsite.campaigns.figures.gate import Gate, ceiling_from, floor_from
from solver.errors import InputError
from solver.states import State


def rulings(least=None, most=None, rejected=0, **counts):
    """`rejected` of the certified are not right when clean."""
    states = {State(name): count for name, count in counts.items()}
    correct = states | {State.CLEAN_FAILURE: 0, State.CERTIFIED: counts.get("certified", 0) - rejected}
    return Gate(least and floor_from(least), most and ceiling_from(most)).rulings(states, correct)


def passes(*arguments, **counts):
    return all(ruling.passed for ruling in rulings(*arguments, **counts))


def test_every_boundary_is_exact():
    """In floats, 0.07 * 100 is more than 7, and 0.29 * 100 is less than 29."""
    for count in range(1, 99):
        for written in (f"0.{count:02}", f"{count}%", f"{count}cases", f"{count} cases"):
            assert passes(written, certified=count, unbroken=100 - count)
            assert not passes(written, certified=count - 1, unbroken=101 - count)
            assert passes(None, written, broken=count, certified=100 - count)
            assert not passes(None, written, broken=count + 1, certified=99 - count)
    assert not passes("0.33333333333333334", certified=1, unbroken=2)


def test_bare_numbers_are_taken_only_where_they_cannot_mislead():
    assert floor_from("1").of(50) == ceiling_from("1.0").of(50) == 50 and ceiling_from("0").of(50) == 0
    assert ceiling_from(".5%").amount == Fraction(1, 200) and ceiling_from("1case").of(50) == 1
    for read, written in [(ceiling_from, "1"), (ceiling_from, "5"), (floor_from, "95")]:
        with pytest.raises(InputError, match=f"Write {written}% or {written}cases"):
            read(written)


@pytest.mark.parametrize(
    "written", ["", "nan", "inf", "-0.1", "101%", "1.5", "2.5cases", "0,5", "1e-2", "\u0665%"]
)
def test_nonsense_is_refused(written):
    with pytest.raises(InputError, match="case"):
        floor_from(written)


@pytest.mark.parametrize("state", ["contested", "error", "pending"])
def test_what_may_be_broken_counts_as_broken(state):
    assert not passes(None, "0", certified=9, **{state: 1})
    assert passes(None, "10%", certified=9, **{state: 1})


def test_the_line_says_what_was_needed_found_and_left_out():
    lines = rulings("50%", "0", certified=6, rejected=2, unbroken=2, clean_failure=1)
    assert [ruling.line for ruling in lines] == [
        "Gate FAILED: needed at least 5 of 9 cases (50%) certified, and found 4 (44.44%). "
        "Not counted: 2 certified, but wrong or rejected when clean.",
        "Gate passed: needed at most 0 of 9 cases (0) broken, and found 0 (0%). "
        "Not counted: 1 failing when clean, 2 unbroken but unproved.",
    ]


def test_a_conflict_or_a_useless_system_fails_any_gate_that_was_asked_for():
    assert not passes("0", certified=99, conflict=1) and not passes(None, "100%", certified=99, conflict=1)
    assert not passes(None, "0", clean_failure=10) and not passes(None, "0", certified=10, rejected=10)
    assert rulings(conflict=1) == []
