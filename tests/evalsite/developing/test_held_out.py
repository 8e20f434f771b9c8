from dataclasses import astuple

import pytest

from adjudication.append_only import AppendOnlyError
from evalsite.campaigns import lifecycle
from evalsite.campaigns.amending.attacks import add_attacks
from evalsite.campaigns.developing import trials
from evalsite.campaigns.inputs.held_out import usage_of
from evalsite.campaigns.inputs.searches import ADAPTIVE
from evalsite.campaigns.models import Campaign, Use, UsedExample
from evalsite.campaigns.setup import editing
from evalsite.campaigns.words.usage import Usage, is_worn, sentences
from solver.errors import InputError
from tests.support.campaigns import LINF_CASES, finish


def test_a_first_launch_is_one_use_however_often_it_is_resumed(draft, owner):
    assert sentences(usage_of(draft)) == ["No campaign here has reported on these held-out cases before."]
    trials.start(draft, ADAPTIVE, "Default", owner)
    campaign = lifecycle.launch(draft, owner)
    lifecycle.pause(campaign, owner)
    lifecycle.resume(campaign, owner)
    lifecycle.launch(draft, owner)
    assert astuple(usage_of(campaign)) == (6, 1, 0, 1, 1, 1, 0, 0, False)
    assert sentences(usage_of(campaign)) == ["The held-out set has been used once, by this campaign."]


def test_uses_are_counted_by_content_across_clones_amendments_and_strangers(make_draft, owner, outsider):
    first = finish(lifecycle.launch(make_draft(search={"methods": ["attack"]}), owner))
    add_attacks(first, ADAPTIVE, "More", owner)  # on the unbroken cases 0, 1 and 5
    elsewhere = make_draft(
        [LINF_CASES[2], LINF_CASES[3], (0, 0.33, 0)], outsider, {"cases": "1:"}, name="Secret"
    )
    lifecycle.launch(elsewhere, outsider)
    clone = editing.clone(first, owner)
    assert (usage_of(clone).uses_before, usage_of(clone).own_uses) == (3, 0)
    clone = lifecycle.launch(clone, owner)
    shared = {"cases": 6, "uses": 4, "campaigns": 3, "most_for_a_case": 3, "development_cases": 0}
    assert usage_of(first) == Usage(**shared, uses_before=0, own_uses=2, cases_used_before=0)
    assert usage_of(clone) == Usage(**shared, uses_before=3, own_uses=1, cases_used_before=6)
    told = " ".join(sentences(usage_of(clone)))
    assert "used 4 times, by 3 campaigns; no case more than 3 times" in told and "Secret" not in told


def test_a_former_development_case_is_remembered(make_draft, draft, owner):
    trial = trials.start(draft, ADAPTIVE, "Default", owner)
    usage = usage_of(make_draft(selection={"cases": "4:8"}))
    assert (usage.uses, usage.development_cases, is_worn(usage)) == (0, 2, True)
    assert "2 of its 4 cases also served for development" in sentences(usage)[-1]
    assert "not a held-out result" in sentences(usage_of(trial))[0]


def test_cases_that_diagnostics_run_on_are_remembered_without_a_trial(make_draft, owner):
    lifecycle.launch(make_draft(search={"methods": ["attack"]}), owner)
    assert usage_of(make_draft(selection={"cases": "6:"})).development_cases == 3


@pytest.mark.parametrize("start", [lifecycle.launch, lambda draft, by: trials.start(draft, {}, "Try", by)])
def test_the_same_image_under_two_indexes_is_refused(make_draft, owner, start):
    draft = make_draft([*LINF_CASES, (0, 0.33, 0), LINF_CASES[3]])
    with pytest.raises(InputError, match="development case 7 is held-out case 3") as refusal:
        start(draft, owner)
    assert refusal.value.place == "data.development"
    assert Campaign.objects.get().is_draft and not Use.objects.exists()


def test_an_image_held_out_twice_is_one_example(make_draft, owner):
    campaign = lifecycle.launch(make_draft(LINF_CASES * 2, selection={}), owner)
    assert (campaign.cases.count(), usage_of(campaign).cases, usage_of(campaign).most_for_a_case) == (
        12,
        6,
        1,
    )


def test_the_record_cannot_be_erased(draft, owner):
    lifecycle.launch(draft, owner)
    for model in (Use, UsedExample):
        with pytest.raises(AppendOnlyError):
            model.objects.all().delete()


def test_a_draft_cannot_hold_out_what_its_trials_ran_on(draft, owner):
    trials.start(draft, ADAPTIVE, "Default", owner)
    editing.save_values(draft, {"data.development": "8"})
    with pytest.raises(InputError, match="now holds out: 6, 7"):
        lifecycle.launch(Campaign.objects.get(pk=draft.pk), owner)
