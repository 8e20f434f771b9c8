import random
from contextlib import suppress

import pytest

from solver.campaign_file import read_campaign_file
from solver.errors import InputError
from solver.protocol import parse_protocol
from tests.support.tables import damaged

CLEAN = """name = "Café"
format = 1
[system]
model = "models/digits.onnx"
stages = [{ kind = "noise", sigma = 0.1 }]
[data]
inputs = "data/test.npz"
cases = "0:1500"
[threat]
family = "linf"
epsilon = 0.1
encoding = "uint8"
[search]
methods = ["attack"]
diagnostics = true
keep = 5
"""
FILES = {"system": {"model": "m.onnx"}, "data": {"inputs": "d.npz"}}
ROTATION = {"family": "semantic", "transforms": [{"kind": "rotate", "degrees": [-30, 30], "grid": 301}]}


def read(old="", new=""):
    assert old in CLEAN
    return read_campaign_file(CLEAN.replace(old, new).encode())


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_any_encoding_and_line_ending(encoding):
    assert all(
        read_campaign_file(CLEAN.replace("\n", end).encode(encoding)) == read() for end in ("\r\n", "\r")
    )


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("linf", "Linf"),
        ("linf", "L-inf"),
        ("noise", "Noise"),
        ("uint8", "UINT8"),
        ("attack", "Attack"),
        ("keep = 5", 'keep = "5"'),
        ("format = 1", 'format = "1"'),
        ('"data/test.npz"', r"'data\test.npz'"),
    ],
)
def test_a_value_that_can_mean_one_thing_is_taken(old, new):
    assert read(old, new) == read()


@pytest.mark.parametrize(
    ("old", "new", "told"),
    [
        ('"linf"', "\u201clinf\u201d", "line 10: .*curly quotes"),
        ("epsilon = 0.1", "epsilon = 0,1", "line 11: .*with a point"),
        ("sigma = 0.1", "sigma = 0,1", "line 5: .*with a point"),
        ("epsilon = 0.1", 'epsilon = "0,1"', "threat.epsilon: .*with a point"),
        ("epsilon = 0.1", "epsilon = 8/255", "line 11: .*in quotes"),
        ("true", "True", "line 15: .*lower case"),
        ("models/digits", r"models\digits", "line 4: .*forward slashes"),
        ("data/test", r"data\test", "data.inputs: on line 7, .*forward slashes"),
        ("0:1500", "0:1,500", "data.cases: .*thousands"),
        ('"0:1500"', "1500", '"0:1500" for the first 1500'),
        ("[threat]", "[threats]", 'Did you mean "threat"'),
        ("family", "famly", 'threat.famly: .*Did you mean "family"'),
        ('"noise"', '"noize"', 'Did you mean "noise"'),
        ("keep = 5", 'objective = "closets"', 'Did you mean "closest"'),
        ("keep = 5", "seed = 5", "search.seed: .*belongs at the top"),
        ("keep = 5", "epsilom = 0.1", r'Did you mean "epsilon", under \[threat\]'),
        ("format = 1", "time_limit = 5", r"belongs under \[search\]"),
        ("keep = 5", "keep = 5\nkeep = 6", "line 17: .*given already"),
    ],
)
def test_a_mistake_is_told_with_its_fix(old, new, told):
    with pytest.raises(InputError, match=told):
        read(old, new)


def test_a_word_boundary_does_not_become_a_backspace():
    start = 'system.model = "m"\ndata.inputs = "t.csv"\n[threat]\nfamily = "text"\nprotected_patterns = '
    assert read_campaign_file(rf"{start}['\bnot\b']".encode()).threat.protected_patterns == (r"\bnot\b",)
    with pytest.raises(InputError, match=r"line 5, .*single quotes"):
        read_campaign_file(rf'{start}["\bnot\b"]'.encode())


def test_a_file_that_is_far_too_much_is_refused():
    excesses = [
        ("a = " + "[" * 5000, "deeply"),
        ("a." * 9000 + "a = 1", "deeply"),
        ("#" * 2**22, "too large"),
    ]
    for text, told in [*excesses, ("a = " + "9" * 5000, "digits"), ("", "empty")]:
        with pytest.raises(InputError, match=told):
            read_campaign_file(text.encode())


def test_a_damaged_file_is_refused_or_read():
    outcomes = 0
    for content in damaged(CLEAN.encode(), random.Random(0), 200):
        with suppress(InputError):
            outcomes += bool(read_campaign_file(content))
    assert 0 < outcomes < 200


@pytest.mark.parametrize(
    ("sections", "place"),
    [
        ({"threat": ROTATION}, "threat.transforms"),
        ({"threat": ROTATION, "search": {"methods": ["random"], "worst_of": 301}}, "search.worst_of"),
        ({"threat": ROTATION, "search": {"methods": ["refine"], "refinements": 301}}, "search.refinements"),
        ({"threat": {"family": "text", "queries": 301}}, "threat.queries"),
    ],
)
def test_candidates_are_limited_before_launch_but_not_in_a_stored_protocol(sections, place, monkeypatch):
    monkeypatch.setenv("COUNTERPROOF_MAX_CANDIDATES", "301")
    launched = parse_protocol(FILES | sections)
    monkeypatch.setenv("COUNTERPROOF_MAX_CANDIDATES", "300")
    with pytest.raises(InputError, match=f"{place}: .*COUNTERPROOF_MAX_CANDIDATES"):
        parse_protocol(FILES | sections)
    assert parse_protocol(FILES | sections, is_stored=True) == launched
