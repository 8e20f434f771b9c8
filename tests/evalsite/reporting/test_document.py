import csv
import io
import json
import os
import re
import subprocess
import sys
from collections import Counter

import pytest

from adjudication import managing
from evalsite.audit.reporting import gathering, rendering, spreadsheet
from evalsite.campaigns.bridge import judging
from evalsite.campaigns.deriving.counts import Group, case_counts
from evalsite.campaigns.figures.versions import version_of
from evalsite.campaigns.history import log
from tests.evalsite.findings.conftest import HOSTILE
from tests.evalsite.reporting.conftest import text_of
from tests.support import campaigns as bars
from tests.support.readers import enlist, read_one, script

AGAIN = """
import json, sys
from evalsite.audit.reporting import document, rendering, spreadsheet
from solver.protocol import parse_protocol
for facts, protocol, page, table in json.load(sys.stdin):
    protocol = parse_protocol(protocol)
    assert document.document_from(facts, protocol) == facts
    assert rendering.html_of(facts, protocol) == page
    assert spreadsheet.csv_of(facts) == table
assert "django.db.models" not in sys.modules and "torch" not in sys.modules
"""


def groups(counts, label=0, clean="correct", attested=False):
    return {Group(label, state, state, clean, attested, "nothing"): count for state, count in counts.items()}


def test_a_report_is_written_again_byte_for_byte_with_no_site(finished, eventful):
    reports = [(gathering.figures(campaign), campaign.protocol) for campaign in (finished, eventful)]
    given = [
        [document, protocol.document(), rendering.html_of(document, protocol), spreadsheet.csv_of(document)]
        for document, protocol in reports
    ]
    bare = {name: value for name, value in os.environ.items() if name != "DJANGO_SETTINGS_MODULE"}
    done = subprocess.run(
        [sys.executable, "-c", AGAIN], input=json.dumps(given), env=bare, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    page, table = given[1][2:]
    assert HOSTILE.split()[0] in text_of(page) and "<b>across</b>" in text_of(page)
    assert not re.search(r"<script|<b>across|(src|href)=\"(?!data:|#)|url\((?!#)", page)
    assert set(re.findall(r'href="#([^"]+)"', page)) <= set(re.findall(r'id="([^"]+)"', page))
    assert "scripted" not in page + table + json.dumps(given[1][0])


def test_the_opening_and_the_limits_follow_the_facts(rewritten):
    told = text_of(rewritten())
    assert (
        "bars.onnx is proved safe on 3 of 6 cases, is broken on 2 and fails on 1 even untouched, "
        "while none remains open." in told
    )
    assert "float32 rounding" in told and "HiGHS's word" not in told

    told = text_of(rewritten(**case_counts(groups({"error": 6}, clean=""), False), examples=[]))
    assert "proved safe on none of 6 cases and is broken on none, while 6 remain open (in error)." in told
    assert "6 cases where the work failed" in told
    assert not re.search("float32 rounding|Accuracy against epsilon|Example witnesses|solver-attested,", told)

    mixed = groups({"certified": 2}, attested=True) | groups({"certified": 1, "unbroken": 1, "pending": 2})
    told = text_of(rewritten(**case_counts(mixed, False), status="cancelled", alarms=1))
    assert "In a campaign that was cancelled" in told
    assert "3 remain open (1 with no valid failure found and 2 not finished)." in told
    assert "1 has a proof that an audit can recheck, and 2 are solver-attested" in told
    assert "Limits 1 case where a recheck disagreed" in told

    rejected = groups({"certified": 4}, clean="rejected") | groups({"certified": 2})
    told = text_of(rewritten(**case_counts(rejected, False)))
    assert (
        "exactly 33.33% of 6 cases" in told and "Of the certified cases, 4 are not right when clean" in told
    )


def test_a_campaign_that_has_just_started_claims_nothing(running):
    told = text_of(rendering.html_of(gathering.figures(running), running.protocol))
    assert "So far, against" in told and "6 remain open (not finished)" in told
    assert "is right on" not in told and "The funnel" not in told


def test_of_a_thousand_classes_the_weakest_are_listed_and_all_are_counted(rewritten):
    every = {}
    for label in range(1000):
        every |= groups({"broken": 10 if label % 100 == 7 else 1, "certified": 10}, label)
    page = rewritten(**case_counts(every, False), classes=[f"c{label}" for label in range(1000)])
    listed = [int(label) for label in re.findall(r'id="class-(\d+)"', page)]
    assert len(listed) == 20 and listed[:10] == list(range(7, 1000, 100))
    assert "the bars count 0, 0, 0, 0, 0, 10, 0, 0, 0, 990 classes" in text_of(page)
    assert "and 9,997 more, in the bundle" in text_of(page)


def test_frozen_counts_stand_beside_amended_ones(rewritten):
    counts = case_counts(
        {Group(0, "broken", "unbroken", "correct", False, "nothing"): 2} | groups({"certified": 6}), True
    )
    told = text_of(rewritten(**counts, amendments=[{"summary": "More time", "sha256": "f" * 64}]))
    assert (
        "exactly 75% of 8 cases" in told and "frozen protocol alone, robust accuracy is 75% to 100%" in told
    )


def test_the_table_is_tidy_and_holds_no_formula(evaluator):
    campaign = bars.linf_campaign(evaluator.user, name="@x;=1", classes=["=SUM(1)", "a\t-2", "blank"])
    rows = list(csv.DictReader(io.StringIO(spreadsheet.csv_of(gathering.figures(campaign)))))
    values = {(row["section"], row["group"], row["x"], row["measure"]): row["value"] for row in rows}
    assert len(values) == len(rows)
    assert {state: int(values["states", "current", "", state]) for state in bars.LINF_STATES} == Counter(
        bars.LINF_STATES
    )
    assert values["by_class", "'=SUM(1)", "0", "certified"] == "2"
    assert values["by_class", "a\t'-2", "1", "broken"] == "1"
    assert values["report", "", "", "name"] == "'@x;'=1"


def test_the_version_changes_with_evidence_and_with_nothing_else(evaluator, auditor):
    campaign = bars.launch(
        evaluator.user, bars.ROTATION_THREAT, bars.ROTATION_CASES, validity={"controls": 0}
    )
    versions = [version_of(campaign), version_of(bars.finish(campaign))]
    (person,) = enlist(campaign, 1)
    judging.note_unblinding(campaign, auditor.user, campaign.cases.all())
    for event in ("comment", "sign-off"):
        log.append(campaign.pk, event, auditor.user, version=versions[-1])
    assert version_of(campaign) == versions[-1]
    read_one(campaign, person, script())  # one of two reads, so that nothing is settled or logged
    versions.append(version_of(campaign))
    managing.exclude(campaign.study, person, evaluator.user, "Careless")
    assert len({*versions, version_of(campaign)}) == 4
    assert gathering.figures(campaign)["version"] == version_of(campaign)


def told_of(campaign):
    return text_of(rendering.html_of(gathering.figures(campaign), campaign.protocol))


def test_the_method_says_how_images_were_rendered_and_originals_scored(db):
    threat = bars.ROTATION_THREAT | {"padding": "reflect", "interpolation": "nearest", "canvas": "enlarged"}
    told = told_of(bars.finish(bars.launch(None, threat, bars.ROTATION_CASES[:1])))
    assert (
        "Nearest interpolation, with reflect padding. What leaves the frame is cut off only after the last"
        in told
    )
    assert "An original that readers settled is scored by their answer, and any other by the data" in told


@pytest.mark.parametrize(
    ("transform", "contested", "is_told"),
    [
        ({"kind": "rotate", "degrees": [0, 90]}, 1, True),
        ({"kind": "rotate", "degrees": [0, 1]}, 0, False),
        ({"kind": "brightness", "amount": [-1, 0]}, 1, False),
    ],
)
def test_the_limits_name_the_padding_if_a_failure_could_be_due_to_it(db, transform, contested, is_told):
    threat = {"family": "semantic", "transforms": [transform], "fill": 0.25}
    campaign = bars.launch(None, threat, bars.ROTATION_CASES[1:2], search={"methods": ["grid"]})
    report = gathering.figures(bars.finish(campaign))
    assert report["states"]["contested"] == contested
    assert any("can bring constant padding of 0.25 into" in limit for limit in report["limits"]) is is_told
