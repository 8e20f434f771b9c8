import csv
import hashlib
import json

import pytest

from evalsite.audit.bundles.exporting.writing import write_bundle
from evalsite.audit.checking.study_evidence import evidence_in
from evalsite.bundle_format.reader import open_bundle
from evalsite.campaigns.deriving.study.document import document_of
from evalsite.campaigns.deriving.study.figures import figures_from
from evalsite.campaigns.deriving.study.outcomes import Outcomes
from solver.errors import InputError
from tests.evalsite.findings.conftest import HOSTILE, launched
from tests.support import campaigns as bars
from tests.support.readers import enlist, read_all


def read_evidence(folder):
    return evidence_in(open_bundle(folder))


def rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_the_study_folder_is_enough_to_recompute_the_report(eventful, tmp_path):
    write_bundle(eventful, tmp_path)
    folder, found = tmp_path / "study", read_evidence(tmp_path)
    reported = json.loads((tmp_path / "report.json").read_text())["study"]["findings"]
    assert document_of(figures_from(found)) == reported
    states = [group.state for group in Outcomes(found).groups.values()]
    assert (
        states
        == [case.state for case in eventful.cases.all()]
        == ["broken", "broken", "unbroken", "contested"]
    )
    assert reported["robust_accuracy"] == {
        "cases": 4,
        "broken": 2,
        "open": 1,
        "low": 0.25,
        "high": 0.5,
        "sampled": None,
    }
    assert reported["disputed_labels"] == [{"case": 3, "label": bars.ACROSS, "readers": bars.BLANK}]

    study, judgments = json.loads((folder / "study.json").read_text()), rows(folder / "judgments.csv")
    shown = {each["stimulus_sha256"] for each in judgments} | {
        study["editions"][0]["examples"][0]["stimulus"]
    }
    assert {hashlib.sha256(path.read_bytes()).hexdigest() for path in folder.glob("stimuli/*")} == shown
    assert {each["instructions_sha256"] for each in judgments} == {
        each["sha256"] for each in study["editions"]
    }
    assert "study/judgments.csv" in json.loads((tmp_path / "manifest.json").read_text())["files"]

    everything = "".join(path.read_text() for path in [*folder.glob("*.*"), tmp_path / "report.json"])
    assert [name for name in ("scripted", "umpire", "the-") if name in everything] == []
    typed = [each["comment"] for each in judgments] + [
        each["reason"] for each in rows(folder / "resolutions.csv")
    ]
    assert [json.loads(cell) for cell in typed if cell] == [HOSTILE, HOSTILE]
    assert all(cell[0] == '"' and not set(cell) & set(",;\t\n") for cell in typed if cell)


def test_a_sampled_study_reports_one_interval_everywhere(admin_user, tmp_path):
    campaign = launched(admin_user, 7, judged_cases=3, reads=1)
    read_all(campaign, enlist(campaign, 2))
    write_bundle(campaign, tmp_path)
    report = json.loads((tmp_path / "report.json").read_text())
    sampled = report["robust_accuracy"]["sampled"]
    # With only 3 of the 7 broken, drawing just those has a chance of 1 in 35, which is above 2.5%.
    assert sampled["interval"] == {"low": 0, "high": pytest.approx(4 / 7)}
    assert sampled == document_of(figures_from(read_evidence(tmp_path)))["robust_accuracy"]["sampled"]
    assert report["headline"].endswith(
        "A random sample of 3 of the 7 contested cases puts its accuracy against this search at 0% to 57.2%, "
        "with 95% confidence."
    )

    table = tmp_path / "study/judgments.csv"
    table.write_text(table.read_text().replace("true", "yes", 1))
    with pytest.raises(InputError, match=r"judgments\.csv, line 2, column blind"):
        read_evidence(tmp_path)
    (tmp_path / "study/frame.json").unlink()
    with pytest.raises(InputError, match=r"frame\.json: the file is missing"):
        read_evidence(tmp_path)
