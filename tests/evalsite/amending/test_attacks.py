import pytest
from django.urls import reverse

from evalsite.campaigns.amending.attacks import add_attacks
from evalsite.campaigns.inputs.searches import ADAPTIVE
from evalsite.campaigns.models import Attempt
from solver.errors import InputError
from solver.protocol import document_hash
from tests.support import campaigns as bars

FEEBLE = {"methods": ["attack"], "max_passes": 1, "diagnostics": False}


def offered(client, campaign):
    card = client.get(campaign.get_absolute_url()).context["further"]
    return {suite.name: cases for suite, cases in card["suites"]}


def test_further_attacks_break_open_cases_and_leave_the_frozen_result(admin_user):
    campaign = bars.linf_campaign(admin_user, search=FEEBLE)
    frozen = campaign.protocol_json
    amendment = add_attacks(campaign, {**ADAPTIVE, "max_passes": None}, "Harder", admin_user)
    assert (amendment.summary, amendment.document["cases"]) == ("Harder: 5 cases.", [0, 1, 2, 3, 5])
    assert amendment.attack_plan.attacks and amendment.sha256 == document_hash(amendment.document)
    bars.finish(campaign)
    broken = campaign.cases.filter(state="broken").values_list("index", "frozen_state")
    assert list(broken) == [(2, "unbroken"), (3, "unbroken")] and campaign.protocol_json == frozen


def test_nothing_is_attacked_once_every_case_is_decided(admin_user):
    assert add_attacks(bars.linf_campaign(admin_user), ADAPTIVE, "More", admin_user) is None


@pytest.mark.parametrize(
    "search", [{"threat": {"epsilon": 1}}, {"methods": ["verify"]}, {"selection_draws": 3}]
)
def test_only_the_attacks_can_change(admin_user, search):
    campaign = bars.linf_campaign(admin_user, search=FEEBLE)
    with pytest.raises(InputError):
        add_attacks(campaign, search, "More", admin_user)


def test_each_suite_is_offered_until_it_has_run(admin_user, admin_client):
    own = {**FEEBLE, "attacks": [{"kind": "pgd"}]}
    campaign = bars.linf_campaign(admin_user, search=own)
    assert offered(admin_client, campaign) == {"adaptive": 5, "generic": 5}
    for name in ["adaptive", "generic"] * 2:
        admin_client.post(reverse("campaigns:attack", args=[campaign.pk, name]))
        assert name not in offered(admin_client, bars.finish(campaign))
    assert campaign.amendments.count() == 2
    assert Attempt.objects.filter(baseline=True).values("case").distinct().count() == 5


def test_the_generic_suite_gets_broken_cases_but_not_proved_ones(admin_user, admin_client):
    assert offered(admin_client, bars.linf_campaign(admin_user)) == {"generic": 2}
