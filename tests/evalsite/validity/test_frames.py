from collections import Counter
from dataclasses import replace

import pytest

from adjudication.append_only import AppendOnlyError
from evalsite.campaigns import lifecycle
from evalsite.campaigns.amending import regeneration
from evalsite.campaigns.deriving import reading_order
from evalsite.campaigns.jobs import leases
from evalsite.campaigns.models import Candidate, Frame
from evalsite.campaigns.states import dossiers
from evalsite.workers import runner
from solver.protocol import document_hash
from solver.validity.drawing import draw_cases
from tests.support import campaigns as bars
from tests.support.campaigns import ACROSS, DOWN
from tests.support.readers import enlist, read_all, script

CASES = [(ACROSS, 1 - number / 50, ACROSS) for number in range(7)] + [(DOWN, 0.9, ACROSS)]
DESIGN = {"reads": 1, "judged_cases": 3, "sampled_cases": 0, "controls": 0}
GRID = {"methods": ["grid"], "keep": 1, "sample": 0}


def offered(campaign):
    return set(
        campaign.cases.filter(source__in=campaign.study.items.values("source")).values_list(
            "index", flat=True
        )
    )


def test_only_the_drawn_cases_are_read_and_amendments_leave_the_frame_alone(run, read):
    campaign = run(cases=CASES, validity=DESIGN, search=GRID, seed=5)
    frame, drawn = campaign.frame, draw_cases(range(7), 3, 5)
    assert (frame.cases, frame.standing, frame.contested, frame.drawn) == (8, 7, 7, 3)
    assert frame.document["drawn"] == [
        {"case": case.index, "artifacts": [case.witness.artifact_id]}
        for case in campaign.cases.filter(index__in=drawn)
    ]
    read(campaign, DOWN)
    assert regeneration.start(campaign, None).document["cases"] == drawn
    read(bars.finish(campaign), ACROSS)
    assert offered(campaign) == set(drawn)
    assert Counter(campaign.cases.values_list("frozen_state", "awaits")) == {
        ("broken", "nothing"): 3,
        ("contested", "undrawn"): 4,
        ("clean_failure", "nothing"): 1,
    }
    assert campaign.log.get(event="frame").facts["frame_sha256"] == document_hash(
        Frame.objects.get().document
    )
    with pytest.raises(AppendOnlyError):
        frame.save()


def test_nothing_is_offered_until_the_work_ends_even_by_cancelling(admin_user):
    campaign = bars.launch(
        admin_user, bars.ROTATION_THREAT, CASES, validity=DESIGN | {"sampled_cases": 8}, search=GRID
    )
    for _ in range(2):
        runner.run(leases.claim("here:1", campaign.pk))
    assert campaign.cases.filter(awaits="draw").count() == 2 and not campaign.study.items.exists()
    lifecycle.cancel(campaign, None)
    frame = Frame.objects.get()
    assert (frame.standing, frame.unscored, frame.drawn, offered(campaign)) == (2, 6, 2, {0, 1})


def test_sampled_originals_are_read_whatever_their_state_and_undrawn_witnesses_are_not(run):
    campaign = run(cases=CASES, validity=DESIGN | {"sampled_cases": 8}, search=GRID)
    read_all(campaign, enlist(campaign, 2), script(originals=lambda case: CASES[case.index][0]))
    assert list(campaign.cases.values_list("readers_label", flat=True)) == [ACROSS] * 7 + [DOWN]
    assert (
        campaign.cases.filter(state="broken").count()
        == campaign.cases.filter(state="broken", drawn=True).count()
        == 3
    )


def test_every_sample_is_as_likely_as_any_other():
    samples = Counter(tuple(draw_cases([9, 2, 7, 4], 2, seed)) for seed in range(1200))
    assert len(samples) == 6 and all(150 < count < 250 for count in samples.values())
    assert draw_cases([9, 2, 7], 5, 0) == [2, 7, 9] and draw_cases([9, 2, 7], 2, 1) == draw_cases(
        [2, 7, 9], 2, 1
    )


def test_a_milder_witness_that_comes_later_waits_behind_the_frozen_ones(run):
    campaign = run(cases=CASES[:1], validity=DESIGN, search=GRID | {"keep": 2})
    (dossier,) = dossiers.gather(campaign, [campaign.cases.get()])
    first, second = reading_order.queue_of(dossier)
    late = replace(dossier.stored[0], candidate=Candidate(pk=0, feasible=True, failing=True, distance=0))
    queue = reading_order.queue_of(replace(dossier, stored=[*dossier.stored, late]))
    assert first.distance < second.distance and queue == [first, second, late.candidate]
