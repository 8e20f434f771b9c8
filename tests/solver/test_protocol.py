import pytest

from solver.campaign_file import read_campaign_file, write_campaign_file
from solver.errors import InputError
from solver.protocol import document_hash, parse_protocol
from solver.selection import select_cases
from solver.validity.spec import Oracle
from tests.support.linear import document

ROTATION = {"family": "semantic", "transforms": [{"kind": "rotate", "degrees": [-30, 30], "grid": 31}]}
STAGES = [{"kind": "quantize", "levels": 8}, {"kind": "normalize", "mean": [0.5], "std": 0.25}]


@pytest.mark.parametrize("threat", [ROTATION, {"family": "linf", "epsilon": "8/255", "encoding": "uint8"}])
def test_a_written_file_reads_back_with_the_same_hash(threat):
    protocol = parse_protocol(document(threat, system={"stages": STAGES}) | {"name": 'A "quoted" \\ näme'})
    again = read_campaign_file(write_campaign_file(protocol).encode())
    assert document_hash(again.document()) == document_hash(protocol.document())
    assert (again.name, again.threat, again.system) == (protocol.name, protocol.threat, protocol.system)


def test_a_fraction_keeps_its_value_and_its_spelling():
    protocol = parse_protocol(document({"family": "linf", "epsilon": "8/255"}))
    assert protocol.threat.epsilon == 8 / 255
    assert 'epsilon = "8/255"' in write_campaign_file(protocol)


def test_defaults_follow_the_threat():
    small, turned = parse_protocol(document()), parse_protocol(document(ROTATION))
    assert (small.oracle, small.methods, small.threat.encoding) == (
        Oracle.ASSUMED,
        ("attack", "verify"),
        "float32",
    )
    assert (turned.oracle, turned.methods, turned.threat.encoding) == (Oracle.HUMAN, ("grid",), "uint8")


def test_a_byte_order_mark_and_windows_line_ends_are_read():
    text = write_campaign_file(parse_protocol(document()))
    assert read_campaign_file(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode()) == read_campaign_file(
        text.encode()
    )


@pytest.mark.parametrize(
    ("mistaken", "place", "advice"),
    [
        (document({"family": "linf", "epsilom": 0.1}), "threat.epsilom", 'Did you mean "epsilon"?'),
        (document({"family": "linf"}), "threat.epsilon", "is required"),
        (document({"family": "linf", "epsilon": 8}), "threat.epsilon", '"8/255"'),
        (document({"family": "linf", "epsilon": -0.1}), "threat.epsilon", "negative"),
        (document({"family": "linf", "epsilon": float("nan")}), "threat.epsilon", "finite"),
        (document({"family": "linf", "epsilon": "1/0"}), "threat.epsilon", "fraction"),
        (document({"family": "Lin", "epsilon": 0.1}), "threat", 'Did you mean "linf"?'),
        (document(ROTATION, validity={"oracle": "assumed"}), "validity.oracle", "cannot be assumed"),
        (document(ROTATION, search={"methods": ["attack"]}), "search.methods", "grid"),
        (document(system={"stages": [{"kind": "quantise"}]}), "system.stages.0", '"quantize"'),
        (document(system={"stages": [{"kind": "quantize", "levels": 1}]}), "system.stages.0.levels", "2"),
        (document(data={"cases": "5-9"}), "data.cases", '"0:500"'),
        (document(data={"cases": "9:5"}), "data.cases", "no cases"),
        (document(serach={}), "serach", '"search"'),
        (document() | {"format": 2}, "format", "1"),
        (
            document({"family": "semantic", "transforms": [{"kind": "rotate", "degrees": [9, -9]}]}),
            "threat.transforms.0.degrees",
            "[-9, 9]",
        ),
    ],
)
def test_a_mistake_is_named_with_its_place_and_fix(mistaken, place, advice):
    with pytest.raises(InputError) as raised:
        parse_protocol(mistaken)
    assert raised.value.place == place
    assert advice in raised.value.message


def test_broken_toml_names_its_line():
    with pytest.raises(InputError, match="line 2"):
        read_campaign_file(b'name = "x"\nseed = = 1')


@pytest.mark.parametrize(
    ("cases", "development", "expected"),
    [
        ("2:5", None, [2, 3, 4]),
        ("7, 0, 1:3, 2", None, [0, 1, 2, 7]),
        ("8:", ":2", [8, 9]),
        (None, "1:9", [0, 9]),
    ],
)
def test_ranges_are_half_open_and_leave_out_development_cases(cases, development, expected):
    assert select_cases(cases, development, 10) == expected


@pytest.mark.parametrize(
    ("cases", "development", "cause"),
    [
        ("0:11", None, "past the end"),
        ("10", None, "past the end"),
        ("0:5", "4:6", "held out"),
        (None, ":", "no cases"),
    ],
)
def test_a_selection_that_cannot_be_met_is_refused(cases, development, cause):
    with pytest.raises(InputError, match=cause):
        select_cases(cases, development, 10)
