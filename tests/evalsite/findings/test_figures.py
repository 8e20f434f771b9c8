import subprocess
import sys
from dataclasses import astuple

import pytest

from adjudication.choices import UNUSABLE
from adjudication.design import Design, Rule
from adjudication.settling import Basis
from evalsite.campaigns.deriving.study.evidence import JudgmentRow, ResolutionRow, SampleFrame
from evalsite.campaigns.deriving.study.figures import figures_from
from evalsite.campaigns.words import presenting
from evalsite.campaigns.words.wording import span
from tests.evalsite.findings.made_up import MadeUp


@pytest.fixture(scope="module")
def twelve():
    """Eleven cases are right when clean. As recorded, 2, 4, 6, 8, 10 and 11 are broken, and 9 is open."""
    study = MadeUp()
    study.excluded = {"X"}
    study.case(failing=0, original="unread")
    study.case(failing=0, outcome="wrong", original="unread")
    for votes, settled, marks in [
        ({"A": 0, "B": 0}, 0, {}),
        ({"A": 1, "B": 1}, 1, {}),
        ({"A": 0, "B": 1, "C": 0}, 0, {}),
        ({"A": 0, "B": 1, "C": 2, "J": 0}, 1, {}),
        ({"A": 0, "B": 0}, 0, {"blind": False}),
        ({"E": 1, "F": 1}, 1, {"elsewhere": True}),
        ({"X": 1, "A": 1, "B": 0, "C": 0}, 0, {}),
    ]:
        study.case()
        study.candidate(votes, settled, **marks)
    study.case(original=2)
    study.candidate({"A": 1, "B": 1}, 1)
    study.case(original="unread")
    study.candidate(imported=0)
    study.case(failing=2)
    study.candidate({"A": 1, "B": 2, "C": 1}, 1)
    study.candidate({"D": 0, "G": 0}, 0)
    study.read("control", {"A": 2, "B": 1, "X": 1}, "unread", "control", expected=2)
    study.read("decoy", {"A": 1}, "unread", "control")
    study.read("practice", {"A": 1, "B": 0}, "unread", "training", expected=1)
    return figures_from(study.evidence())


def variant(figures, name):
    (found,) = [each for each in figures.sensitivity if name == (each.reader or each.kind)]
    return found.accuracy.low, found.accuracy.high, found.moved


def test_open_cases_are_counted_both_ways(twelve):
    assert astuple(twelve.accuracy) == (12, 6, 1, 4, 5, None)
    assert presenting.answer(twelve) == (
        "Against this search, the system holds on 33.3% to 41.7% of 12 cases, with 1 open case counted both ways. "
        "Counting every failure, without judging, would give 8.3%."
    )


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("unanimity", (3, 7, 3)),  # 4, 5 and 8 open
        ("majority", (3, 5, 1)),  # 5 loses its ruling
        ("blind_only", (4, 7, 2)),  # 6 and 10 open
        ("collected_here", (3, 6, 2)),  # 7 and 10 open
        ("with_excluded", (5, 6, 1)),  # 8 is dismissed
        ("A", (4, 6, 1)),  # 4 is split
        ("B", (4, 6, 1)),  # 8 is split
        ("C", (4, 7, 2)),  # both are
        ("J", (3, 5, 1)),
        ("O", (4, 5, 0)),
    ],
)
def test_each_variant_gives_the_figure_derived_by_hand(twelve, name, expected):
    assert variant(twelve, name) == expected


def test_agreement_is_of_the_first_reads_that_count(twelve):
    # Nine originals agree, and six of the ten candidates. X adds one agreeing pair in three.
    assert (twelve.agreement.reads, twelve.agreement.raw.value) == (38, pytest.approx(15 / 19))
    assert twelve.agreement_with_excluded.raw.value == pytest.approx((15 + 1 / 3) / 19)
    assert astuple(twelve.controls) == (1, 2)


def test_a_witness_that_was_never_offered_leaves_its_case_open():
    study = MadeUp()
    study.excluded = {"X"}
    study.case(failing=2)
    study.candidate({"X": 1, "A": 1, "B": 0, "C": 0}, 0)
    study.candidate()
    assert variant(figures_from(study.evidence()), "with_excluded") == (0, 1, 1)


def test_reopened_items_and_surplus_reads_settle_nothing():
    study = MadeUp()
    study.case()
    study.candidate({"A": 0}, 0)
    study.resolutions.append(ResolutionRow("0", None, Basis.REOPENED, ""))
    study.judgments.append(JudgmentRow("0", "B", "surplus", 0, True, False))
    found = figures_from(study.evidence())
    assert (found.accuracy.open, {each.moved for each in found.sensitivity}) == (1, {0})


@pytest.mark.parametrize(("policy", "low"), [("invalid", 1), ("uncertain", 0)])
def test_unusable_means_what_the_protocol_says(policy, low):
    study = MadeUp(unusable=policy)
    study.case()
    study.candidate({"A": UNUSABLE, "B": UNUSABLE}, UNUSABLE)
    assert figures_from(study.evidence()).accuracy.low == low


def test_dawid_skene_sides_with_the_reader_who_tells_classes_apart():
    study = MadeUp(Design(rule=Rule.MAJORITY))
    for index in range(60):
        truth, (one, other) = index % 2, ["AB", "AZ", "BZ"][index % 3]
        given = 1 if other == "Z" else truth
        study.case(original="unread")
        study.read(f"original-{index}", {"A": 0, "B": 0}, 0)
        study.candidate({one: truth, other: given}, truth if truth == given else None)
    found = figures_from(study.evidence())
    assert (found.accuracy.low, found.accuracy.high) == (30, 50)
    assert variant(found, "dawid_skene") == (30, 30, 20)


def worked_example():
    """N 1000, C 900, M 300, m 100, f 60 and u 10, of which five are unread."""
    study = MadeUp()
    for settled in [0] * 60 + [None] * 5 + [1] * 30 + ["unread"] * 205:
        study.case(original="unread" if settled == "unread" else 0)
        study.candidate(None if settled == "unread" else {"A": settled, "B": settled}, settled)
    for outcome in ["wrong"] * 100 + ["correct"] * 600:
        study.case(failing=0, outcome=outcome, original="unread")
    study.frame = SampleFrame(frozenset(range(300)), frozenset(range(100)))
    return study


def test_the_sampling_interval_is_the_worked_example():
    found = figures_from(worked_example().evidence())
    sampled = found.accuracy.sampled
    assert (span(sampled.interval), found.unjudged) == ("66.9% to 74.5%", 600)
    assert sampled.beyond == pytest.approx((0.631, 0.778), abs=5e-4)
    assert found.accuracy.both_ways == (0.63, 0.84)


def test_cases_read_outside_the_draw_do_not_enter_the_sample():
    study = worked_example()
    for key in range(100, 150):
        study.read(str(key), {"A": 0, "B": 0}, 0)
    found = figures_from(study.evidence()).accuracy
    assert (found.broken, span(found.sampled.interval)) == (110, "66.9% to 74.5%")


def test_what_an_amendment_finds_after_the_draw_only_widens_the_interval():
    study = worked_example()
    study.candidates[0] = study.candidates[0]._replace(frozen=False)
    study.cases[-1] = study.cases[-1]._replace(failing=1)
    sampled = figures_from(study.evidence()).accuracy.sampled
    assert (sampled.sample.broken, sampled.sample.open, sampled.open_outside) == (59, 11, 1)
    assert sampled.interval.low == pytest.approx(0.668)
    assert sampled.interval.high > 0.745


def test_a_draw_of_the_whole_frame_needs_no_interval():
    study = worked_example()
    study.frame = SampleFrame(study.frame.contested, study.frame.contested)
    assert figures_from(study.evidence()).accuracy.sampled is None


def test_both_labels_score_the_same_inputs_and_strata_stay_apart():
    study = MadeUp()
    for outcome, original, changed in [
        ("correct", 0, 0),
        ("wrong", 1, 1),
        ("wrong", 1, None),
        ("rejected", 0, 0),
        ("correct", UNUSABLE, 2),
    ]:
        study.case(0, outcome, original, sampled=True)
        study.candidate({"A": changed, "B": changed}, changed, fails=False, random=True)
    study.case(0, original="unread", sampled=True)
    study.case(original=None)
    study.candidate({"A": 1, "B": 1}, 1)
    found = figures_from(study.evidence())
    assert [astuple(each) for each in found.label_accuracies] == [
        ("random", "clean", 6, 1, 1, 4, 1, 3),
        ("random", "transformed", 5, 0, 1, 4, 4, 2),
        ("selected", "clean", 1, 0, 1, 0, 0, 0),
        ("selected", "transformed", 1, 0, 0, 1, 0, 1),
    ]
    assert [(each.case, each.readers) for each in found.disputed_labels] == [
        (1, 1),
        (2, 1),
        (4, UNUSABLE),
        (6, None),
    ]


def test_bars_stand_where_the_axis_says(twelve):
    chart = presenting.ranges(twelve)
    assert chart.ticks == [(0, 0), (25, 50), (50, 100)]
    assert [(bar.start, bar.end) for bar in chart.bars] == [(16.67, 16.67), (66.67, 83.33)]


def test_an_audit_can_import_the_arithmetic_without_django():
    modules = "evalsite.audit.checking.study_evidence, evalsite.campaigns.deriving.study.document"
    subprocess.run(
        [sys.executable, "-c", f"import sys; sys.modules['django'] = None; import {modules}"], check=True
    )
