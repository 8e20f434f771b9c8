"""A witness, then its original, then the next witness: on a bar that fails at 60 and at 90 degrees."""

import numpy as np
import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext

from adjudication import adjudicating, answers, leases, managing, studies
from adjudication.choices import UNUSABLE
from adjudication.models import Judgment
from evalsite.campaigns import members
from evalsite.campaigns.bridge import reading
from evalsite.campaigns.figures.expected import expected_accuracy
from evalsite.campaigns.models import Role
from tests.support import campaigns as bars
from tests.support.campaigns import ACROSS, BLANK, DOWN
from tests.support.readers import enlist, grey_levels, read_all, read_one, script, subject_of

GRID = {"methods": ["grid"], "sample": 0}


@pytest.fixture
def turned(run):
    return lambda **validity: run(validity=validity, search=GRID)


def give(campaign, *choices):
    """Each comes from a reader who has seen nothing yet. Returns the case as it then stands."""
    for choice in choices:
        (reader,) = enlist(campaign, 1, f"fresh{campaign.study.enrolments.count()}-")
        assert read_one(campaign, reader, choice)
    return campaign.cases.get()


@pytest.mark.parametrize(
    ("choices", "state", "awaits", "read_as", "open_items"),
    [
        ([], "contested", "readers", "", 1),
        ([ACROSS], "broken", "nothing", "", 1),
        ([ACROSS, DOWN], "broken", "nothing", "other", 0),
        ([None, ACROSS], "contested", "nothing", "label", 0),
        ([DOWN], "contested", "original", "", 1),
        ([DOWN, DOWN], "contested", "misread", "other", 0),
        ([DOWN, None], "contested", "misread", "uncertain", 0),
        ([UNUSABLE, UNUSABLE], "contested", "misread", "unusable", 0),
        ([DOWN, ACROSS], "contested", "readers", "label", 1),
        ([DOWN, ACROSS, ACROSS], "broken", "nothing", "label", 0),
        ([UNUSABLE, ACROSS, BLANK], "unbroken", "nothing", "label", 0),
    ],
)
def test_a_witness_is_dismissed_only_if_its_original_is_read_correctly(
    turned, choices, state, awaits, read_as, open_items
):
    campaign = turned()
    case = give(campaign, *choices)
    assert (case.state, case.awaits, case.read_as) == (state, awaits, read_as)
    assert campaign.study.items.filter(settled=False).count() == open_items
    assert (case.label, case.clean_outcome) == (ACROSS, "correct")
    outcomes = {"other": "changed_not_followed", "unusable": "unusable_answered", "uncertain": "uncertain"}
    assert case.outcome == outcomes.get(read_as, "kept_right")


def test_unusable_can_leave_a_case_contested(turned):
    campaign = turned(unusable="uncertain")
    case = give(campaign, UNUSABLE, ACROSS)
    assert (case.state, case.awaits, campaign.study.items.count()) == ("contested", "nothing", 2)


def test_the_original_goes_to_other_readers_exactly_as_it_is(turned):
    campaign = turned(reads=2)
    first = enlist(campaign, 2)
    read_all(campaign, first, script(candidates=DOWN))
    original = campaign.study.items.get(settled=False)
    assert subject_of(original) == campaign.cases.get() and not original.judgments.exists()
    assert np.array_equal(grey_levels(original.stimulus), bars.bar(ACROSS, 1.0)[0])


def test_in_paired_mode_two_people_settle_everything(turned):
    campaign = turned(reads=2, mode="paired")
    read_all(campaign, enlist(campaign, 2), script(candidates=DOWN))
    assert (campaign.cases.get().state, campaign.study.items.count()) == ("unbroken", 3)
    for item in campaign.study.items.all():
        assert np.array_equal(grey_levels(item.reference), bars.bar(ACROSS, 1.0)[0])


def test_a_lone_reader_can_finish_and_only_their_first_sight_is_blind(turned, read):
    campaign = turned()
    assert read(campaign, DOWN).state == "unbroken"
    assert list(Judgment.objects.order_by("pk").values_list("blind", flat=True)) == [True, False, False]


def test_excluding_a_reader_reopens_a_broken_case(turned, admin_user):
    campaign = turned()
    assert give(campaign, ACROSS, ACROSS).state == "broken"
    managing.exclude(campaign.study, Judgment.objects.order_by("pk")[0].reader, admin_user, "Guessed.")
    assert (campaign.cases.get().state, campaign.cases.get().awaits) == ("contested", "readers")
    entry = campaign.log.get(event="study-exclude")
    assert (entry.actor, entry.facts["reason"], entry.facts["details"]["reader"]) == (
        "admin",
        "Guessed.",
        "R2",
    )
    assert campaign.log.filter(event="verdict").last().facts["settled"] == "reopened"
    assert give(campaign, DOWN, DOWN).state == "unbroken"


def test_an_adjudicator_settles_a_dispute_and_cannot_also_read(turned):
    campaign = turned(reads=2, disagreement="unanimity")
    (judge,) = enlist(campaign, 1, "judge", Role.ADJUDICATOR)
    assert not reading.can_judge_now(judge, campaign)
    assert give(campaign, ACROSS, DOWN).state == "contested" and reading.can_judge_now(judge, campaign)
    lease = leases.next_lease(campaign.study, judge)
    answers.record_answer(lease, ACROSS)
    adjudicating.resolve(lease, ACROSS, "Nearer to level.")
    assert campaign.cases.get().state == "broken"
    members.revoke(campaign, judge, Role.READER, None)
    assert studies.studies_of(judge).exists()
    members.revoke(campaign, judge, Role.ADJUDICATOR, None)
    for user, role in [(judge, Role.READER), (Judgment.objects.order_by("pk")[0].reader, Role.ADJUDICATOR)]:
        with pytest.raises(members.ClashingRoles):
            members.grant(campaign, user, role, None)


def test_the_log_counts_each_judgment_and_names_no_reader(turned):
    campaign = turned(reads=2)
    give(campaign, DOWN, DOWN)
    facts = campaign.log.get(event="verdict").facts
    assert (facts["settled"], facts["judgments"], facts["key"]) == (DOWN, 2, "candidate-0-1")
    assert "fresh" not in str(list(campaign.log.values_list("actor", "facts")))


def test_an_answer_takes_no_more_queries_in_a_larger_campaign(run):
    counts = []
    for size in (1, 12):
        campaign = run(cases=[(ACROSS, 1 - size / 50 - n / 50, ACROSS) for n in range(size)], search=GRID)
        lease = leases.next_lease(campaign.study, *enlist(campaign, 1))
        with CaptureQueriesContext(connection) as queries:
            answers.record_answer(lease, DOWN)
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_expected_accuracy_leaves_out_a_candidate_once_it_is_dismissed(run):
    campaign = run(
        system={"stages": [{"kind": "noise", "sigma": 0.001}]},
        search=GRID | {"selection_draws": 10, "diagnostics": False},
        failure={"draws": 40},
    )
    shares = [
        give(campaign, *choices) and expected_accuracy(campaign).attacked.share
        for choices in ([DOWN], [ACROSS])
    ]
    assert shares == [0, 1]


def test_no_sequence_of_judgments_breaks_or_clears_a_case_without_grounds(turned, admin_user):
    campaign, stream, reached = turned(), np.random.default_rng(0), set()
    people, choices = enlist(campaign, 7), [ACROSS, ACROSS, ACROSS, DOWN, DOWN, UNUSABLE, None]
    for _ in range(14):
        with transaction.atomic():
            for number, reader in enumerate(people):
                read_one(campaign, reader, choices[stream.integers(len(choices))])
                standing = campaign.study.enrolments.filter(reader__in=people[: number + 1], excluded=False)
                if stream.random() < 0.3:
                    managing.exclude(
                        campaign.study,
                        standing[int(stream.integers(len(standing)))].reader,
                        admin_user,
                        "Drawn.",
                    )
                reached.add(_check_against_the_judgments(campaign))
            transaction.set_rollback(True)
    assert reached == {"broken", "contested", "unbroken"}


def _check_against_the_judgments(campaign):
    """With one read for each item, an item's answer is its one judgment that counts."""
    case, excluded = campaign.cases.get(), campaign.study.enrolments.filter(excluded=True).values("reader")
    said = {each.item.key: each.choice for each in Judgment.objects.exclude(reader__in=excluded)}
    witnesses = [said.get(each.item_key) for each in case.candidates.filter(failing=True)]
    cleared = said.get(case.item_key) == ACROSS and all(each in (DOWN, UNUSABLE) for each in witnesses)
    assert case.state == ("broken" if ACROSS in witnesses else "unbroken" if cleared else "contested")
    return case.state
