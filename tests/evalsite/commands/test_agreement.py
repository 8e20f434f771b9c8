import argparse
import json
import os
import subprocess
import sys

import pytest

from evalsite.commands import agreement as command
from solver.errors import InputError

GRADES = "item,rater,label,gold\n1,a,low,low\n1,b,low,\n2,a,mid,high\n2,b,high,high\n3,a,high,\n3,b,high,\n"


@pytest.fixture
def measure(capsys):
    def run(path, *options):
        parser = argparse.ArgumentParser()
        command.add_arguments(parser)
        assert command.run(parser.parse_args([str(path), *options])) == 0
        return json.loads(capsys.readouterr().out)

    return run


@pytest.fixture
def grades(tmp_path):
    (tmp_path / "grades.csv").write_text(GRADES)
    return tmp_path / "grades.csv"


def test_krippendorffs_example(measure, reference_data):
    found = measure(reference_data / "judgments/krippendorff-example.csv", "--ordinal")
    assert (round(found["alpha"], 3), round(found["ordinal_alpha"], 3)) == (0.743, 0.815)


def test_fleisss_diagnoses(measure, reference_data):
    assert round(measure(reference_data / "judgments/fleiss-1971.csv")["fleiss_kappa"], 4) == 0.4302


def test_the_anaesthetists_first_readings(measure, reference_data):
    found = measure(reference_data / "judgments/dawid-skene-1979.csv")
    assert (round(found["alpha"], 4), found["counts"]["repeats"]) == (0.5843, 90)
    assert "first reading" in found["notes"][0]


@pytest.mark.parametrize(
    ("name", "alpha", "right", "items", "ties"), [("rte", 0.2415, 685, 800, 65), ("duck", 0.1255, 82, 108, 0)]
)
def test_crowds(measure, reference_data, name, alpha, right, items, ties):
    found = measure(reference_data / f"judgments/{name}.csv")
    assert round(found["alpha"], 4) == alpha
    assert found["majority"] == {"decided": items - ties, "ties": ties, "with_gold": items, "right": right}
    assert found["dawid_skene"]["right"] > right


def test_an_order_and_details(measure, grades):
    found = measure(grades, "--order", "LOW, mid,high,unused", "--details")
    # The mid-ranks are 1, 2.5 and 4.5. Squared distances add up to 8 within items, and to 180 over all pairs.
    assert found["ordinal_alpha"] == pytest.approx(1 - (8 / 6) / (180 / 30))
    assert found["majority"] == {"decided": 2, "ties": 1, "with_gold": 2, "right": 1}
    assert [item["majority"] for item in found["items"].values()] == ["low", None, "high"]
    assert found["coincidences"] == {"high": {"high": 2, "mid": 1}, "low": {"low": 2}, "mid": {"high": 1}}


@pytest.mark.parametrize(
    ("added", "options", "message"),
    [
        ("", ["--ordinal"], '"high" is not a number'),
        ("", ["--order", "low,high"], 'must list the label "mid" once'),
        ("", ["--gold", "truth"], 'columns "item", "rater", "label", "truth"'),
        ("", ["--item", "rater", "--rater", "rater"], "One column is named twice"),
        ("1,c,low,mid\n", [], 'Line 8 has the gold label "mid", but line 2'),
    ],
)
def test_bad_input_names_the_file(measure, grades, added, options, message):
    grades.write_text(GRADES + added)
    with pytest.raises(InputError, match=f"grades.csv: .*{message}"):
        measure(grades, *options)


def test_a_missing_file_is_bad_input(measure, tmp_path):
    with pytest.raises(InputError, match=r"absent\.csv: No such file"):
        measure(tmp_path / "absent.csv")


def test_the_real_command_needs_no_home_and_gives_no_alpha_without_shared_items(tmp_path):
    (tmp_path / "apart.csv").write_text("item,rater,label\n1,a,cat\n2,b,cat\n")
    program = [
        sys.executable,
        "-c",
        "from evalsite.cli import main; main()",
        "agreement",
        tmp_path / "apart.csv",
    ]
    environment = os.environ | {"COUNTERPROOF_HOME": str(tmp_path / "home")}
    found = json.loads(subprocess.run(program, env=environment, capture_output=True, check=True).stdout)
    assert (found["alpha"], found["undefined"]["alpha"]) == (None, "no item was read by two readers")
    assert not (tmp_path / "home").exists()
