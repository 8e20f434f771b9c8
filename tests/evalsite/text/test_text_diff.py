import random

import pytest

from evalsite.campaigns.showing.text_diff import compare, excerpt


def marked(runs):
    return [
        (run.text, [piece.text for piece in run.pieces if piece.is_changed]) for run in runs if run.is_changed
    ]


def named(diff):
    return [
        tuple(each and (each.code, each.name) for each in (swap.before, swap.after)) for swap in diff.swaps
    ]


def test_a_look_alike_is_marked_and_named():
    diff = compare("a good good film", "a good go\u043ed film")
    assert marked(diff.after) == [("go\u043ed", ["\u043e"])]
    assert diff.after[0].text == "a good "
    assert named(diff) == [(("U+006F", "LATIN SMALL LETTER O"), ("U+043E", "CYRILLIC SMALL LETTER O"))]


@pytest.mark.parametrize("hidden", "\u200b\u202e\u00ad\u00a0\ufe0f\u3164\x07\U000e0041")
def test_what_cannot_be_seen_is_spelt_out(hidden):
    diff = compare("a fine film", f"a fi{hidden}ne film")
    spelt = [piece.invisible.code for run in diff.after for piece in run.pieces if piece.invisible]
    assert spelt == [f"U+{ord(hidden):04X}"]
    assert [swap.after.text for swap in diff.swaps] == [hidden]


def test_a_replaced_word_is_marked_whole_and_a_typo_by_its_letter():
    diff = compare("the film was great", "the movie was grest")
    assert marked(diff.before) == [("film", ["film"]), ("great", ["a"])]
    assert marked(diff.after) == [("movie", ["movie"]), ("grest", ["s"])]
    assert diff.swaps == []


def test_nothing_is_lost_and_what_is_unmarked_is_the_same():
    stream = random.Random(0)
    for _ in range(500):
        texts = ["".join(stream.choices("ab \n\u0430\u200b<", k=stream.randrange(12))) for _ in range(2)]
        diff = compare(*texts)
        sides = [[piece for run in runs for piece in run.pieces] for runs in (diff.before, diff.after)]
        assert ["".join(piece.text for piece in side) for side in sides] == texts
        assert len({"".join(piece.text for piece in side if not piece.is_changed) for side in sides}) == 1


def test_an_excerpt_of_a_long_text_holds_its_first_change():
    padding = "and so on " * 2000
    runs = excerpt(compare(f"{padding}good {padding}", f"{padding}gold {padding}").after, 30, 100)
    assert marked(runs) == [("gold", ["l"])]
    assert len("".join(run.text for run in runs)) <= 101
