import pytest
from django.urls import reverse

from evalsite.campaigns import lifecycle, members
from evalsite.campaigns.developing import comparison, designing, trials
from evalsite.campaigns.inputs import drafts
from evalsite.campaigns.inputs.searches import ADAPTIVE
from evalsite.campaigns.models import Campaign, Role
from evalsite.campaigns.setup import editing
from tests.support.campaigns import LINF_CASES, finish


@pytest.fixture
def page(client, owner):
    client.force_login(owner)
    return client


def url(name, campaign, *more):
    return reverse(f"campaigns:{name}", args=[campaign.pk, *more])


def fresh(campaign):
    return Campaign.objects.get(pk=campaign.pk)


@pytest.mark.parametrize(
    ("held_out", "count", "suggested"),
    [
        (None, 10_000, ("9900:10000", None)),
        ("0:95", 100, ("95:100", "0:95")),
        ("50:", 100, ("30:50", "50:")),
        ("0:9", 9, ("8:9", None)),
    ],
)
def test_the_suggested_cases_are_not_held_out(held_out, count, suggested):
    assert designing.suggested_cases(held_out, count) == suggested


@pytest.mark.parametrize(
    ("typed", "refusal"),
    [
        ({"development": "soon"}, "neither an index nor a range"),
        ({"development": "5:99"}, "past the end"),
        ({"development": "4:", "cases": "0:5"}, "also held out"),
        ({"development": "7"}, "development case 7 is held-out case 1"),
    ],
)
def test_bad_development_cases_change_nothing(make_draft, page, typed, refusal):
    draft = make_draft(LINF_CASES + LINF_CASES[:2], selection={})
    assert refusal in page.post(url("develop-cases", draft), typed).text
    assert fresh(draft).draft == draft.draft


def test_from_setting_cases_aside_to_a_frozen_campaign_that_keeps_its_trials(make_draft, page, owner):
    draft = make_draft(selection={}, search={"max_passes": 900})
    assert "Set some cases aside" in page.get(url("develop", draft)).text
    page.post(url("develop-cases", draft), {"development": "6:"})
    for _ in range(2):
        live = page.post(url("start-trial", draft, "adaptive"), follow=True)
    assert "0 of 3 run" in live.text
    assert page.get(url("develop", draft), {"version": live.context["version"]}).status_code == 204
    trial = finish(draft.trials.get())
    done = page.get(url("develop", draft), {"version": live.context["version"]}).text
    assert "leaves 2 of 3 cases standing" in done and "hx-trigger" not in done
    assert url("develop", draft) in page.get(trial.get_absolute_url()).text

    editing.save_values(draft, {"search.max_passes": 5})
    review = page.post(url("adopt-trial", draft, trial.pk), follow=True).text
    assert "These are the attacks of the trial “Adaptive attacks”" in review and "logged as a use" in review
    campaign = lifecycle.launch(fresh(draft), owner)
    assert (campaign.protocol.search.max_passes, campaign.protocol.methods) == (900, ("attack", "verify"))
    assert [entry.event for entry in campaign.log.all()] == ["trial", "adopt", "freeze"]
    assert url("develop", draft) in page.get(url("searches", campaign)).text
    kept = page.get(url("develop", draft)).text
    assert "Frozen" in kept and "Use these attacks" not in kept
    assert "trials are over" in page.post(url("adopt-trial", draft, trial.pk), follow=True).text


@pytest.mark.parametrize(
    ("edit", "changed"),
    [
        ({"threat.epsilon": 0.2}, ["threat"]),
        ({"system.stages": [{"kind": "quantize", "levels": 8}]}, ["system"]),
        ({"data.development": "7:", "data.cases": "0:6"}, ["set of development cases"]),
        ({"name": "Renamed", "data.cases": "0:3", "search.time_limit": 9}, []),
    ],
)
def test_a_trial_is_out_of_date_once_the_question_changes(draft, owner, page, edit, changed):
    trial = trials.start(draft, ADAPTIVE, "First", owner)
    editing.save_values(draft, edit)
    assert comparison.changed_parts(trial.protocol, drafts.protocol_of(fresh(draft))) == changed
    assert ("Out of date" in page.get(url("develop", draft)).text) == bool(changed)
    page.post(url("repeat-trial", draft, trial.pk))
    assert draft.trials.count() == 1 + bool(changed)


def test_review_names_the_overlap(make_draft, page):
    draft = make_draft([*LINF_CASES, LINF_CASES[2]])
    assert "development case 6 is held-out case 2" in page.get(url("setup-review", draft)).text


def test_an_unfinished_draft_is_sent_to_its_set_up(owner, page):
    draft = drafts.create_draft({}, None, None, owner)
    assert page.get(url("develop", draft)).url == url("setup", draft)
    assert page.post(url("start-trial", draft, "generic")).url == url("develop", draft)


def test_only_evaluators_develop_and_auditors_see_the_trials_once_frozen(draft, owner, outsider, client):
    trial = trials.start(draft, ADAPTIVE, "First", owner)
    actions = [
        ("develop-cases",),
        ("start-trial", "generic"),
        ("repeat-trial", trial.pk),
        ("adopt-trial", trial.pk),
    ]
    client.force_login(outsider)
    for role in (Role.READER, Role.AUDITOR):
        members.grant(draft, outsider, role, owner)
        assert client.get(url("develop", draft)).status_code == 404
        assert {client.post(url(name, draft, *more)).status_code for name, *more in actions} == {404}
    lifecycle.launch(draft, owner)
    assert "First" in client.get(url("develop", draft)).text


def test_a_trial_has_no_people_and_belongs_to_one_draft(draft, make_draft, owner, page):
    trial = trials.start(draft, ADAPTIVE, "First", owner)
    assert page.get(url("people", trial)).status_code == 404
    assert page.post(url("adopt-trial", make_draft(), trial.pk)).status_code == 404
