import pytest
from django.urls import reverse

from evalsite.campaigns import access, lifecycle, members
from evalsite.campaigns.amending.attacks import add_attacks
from evalsite.campaigns.developing import trials
from evalsite.campaigns.inputs.searches import ADAPTIVE
from evalsite.campaigns.models import Campaign, Role, Status
from evalsite.campaigns.setup import editing
from solver.errors import InputError
from tests.support.campaigns import ROTATION_THREAT, finish


def test_a_trial_runs_another_search_on_the_development_cases_alone(draft, owner):
    trial = finish(trials.start(draft, {"methods": ["attack"], "time_limit": None}, "Default", owner))
    assert dict(trial.cases.values_list("index", "state")) == {6: "unbroken", 7: "broken", 8: "unbroken"}
    assert (trial.protocol.methods, trial.protocol.search.time_limit) == (("attack",), 120)
    draft.refresh_from_db()
    assert draft.is_draft and draft.draft["search"] == {"time_limit": 7} and not draft.cases.exists()
    assert draft.log.get().facts["protocol_sha256"] == trial.protocol_sha256


@pytest.mark.parametrize(
    ("selection", "search", "place"),
    [({}, ADAPTIVE, "data.development"), (None, {"methods": ["grid"]}, "search.methods")],
)
def test_a_refused_trial_leaves_nothing(make_draft, owner, selection, search, place):
    draft = make_draft(selection=selection)
    with pytest.raises(InputError) as refusal:
        trials.start(draft, search, "Refused", owner)
    assert refusal.value.place == place
    assert list(Campaign.objects.all()) == [draft] and not draft.log.exists()


def test_trials_end_with_the_freeze(draft, owner):
    lifecycle.launch(draft, owner)
    with pytest.raises(InputError, match="frozen"):
        trials.start(draft, ADAPTIVE, "Too late", owner)


def test_a_trial_takes_its_roles_from_its_parent(draft, owner, outsider):
    trial = trials.start(draft, ADAPTIVE, "Default", owner)
    assert access.is_evaluator(owner, trial)
    assert trial not in access.campaigns_of(outsider, access.INSPECTORS)
    members.grant(draft, outsider, Role.EVALUATOR, owner)
    members.revoke(draft, owner, Role.EVALUATOR, outsider)
    assert access.is_evaluator(outsider, trial) and not access.is_evaluator(owner, trial)


def test_a_trial_is_not_on_the_home_page(draft, owner, client):
    trials.start(draft, ADAPTIVE, "A first try", owner)
    client.force_login(owner)
    assert "A first try" not in client.get(reverse("home")).text


def test_a_trial_needs_no_readers(make_draft, owner):
    trial = finish(trials.start(make_draft(threat=ROTATION_THREAT), {}, "Grid", owner))
    assert trial.status == Status.FINISHED and trial.study is None


def test_a_trial_cannot_be_amended(draft, owner):
    trial = finish(trials.start(draft, ADAPTIVE, "Default", owner))
    with pytest.raises(InputError, match="trial cannot be amended"):
        add_attacks(trial, ADAPTIVE, "More", owner)


def test_deleting_a_draft_stops_and_hides_its_trials(draft, owner, admin_user):
    trial = trials.start(draft, ADAPTIVE, "Default", owner)
    editing.delete(draft, owner)
    trial.refresh_from_db()
    assert trial.status == Status.CANCELLED
    assert not any(access.campaigns_of(user, access.INSPECTORS).exists() for user in (owner, admin_user))
    with pytest.raises(InputError, match="deleted"):
        trials.start(draft, ADAPTIVE, "Again", owner)
