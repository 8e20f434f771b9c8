import hashlib
import json

import pytest
from django.urls import reverse
from scipy import optimize

from evalsite.audit.reporting import gathering
from evalsite.campaigns import lifecycle, members
from evalsite.campaigns.amending import reruns
from evalsite.campaigns.jobs import leases
from evalsite.campaigns.models import Role, Status
from evalsite.workers import runner
from solver.errors import InputError


def column(campaign, name):
    return list(campaign.cases.values_list(name, flat=True))


def test_a_retry_settles_open_cases_and_keeps_the_frozen_result(timed_out, problem):
    before, protocol = column(timed_out, "state"), timed_out.protocol_sha256
    assert reruns.cases_for(timed_out, reruns.RETRY_OPEN) == list(range(2, 16))
    amendment = reruns.start(timed_out, reruns.RETRY_OPEN, 30, None)
    assert column(timed_out, "frozen_state") == before
    runner.drain("far:1")
    timed_out.refresh_from_db()
    assert (column(timed_out, "state"), column(timed_out, "frozen_state")) == (problem.states(0.04), before)
    assert (timed_out.status, timed_out.protocol_sha256) == (Status.FINISHED, protocol)
    assert reruns.start(timed_out, reruns.RETRY_OPEN, 30, None) is None

    figures = gathering.figures(timed_out)
    certified = problem.states(0.04).count("certified")
    assert (figures["frozen"]["states"]["certified"], figures["states"]["certified"]) == (0, certified)
    document = json.dumps(figures["amendments"][0]["document"], sort_keys=True, separators=(",", ":"))
    assert hashlib.sha256(document.encode()).hexdigest() == amendment.sha256
    assert timed_out.log.get(event="amend").facts["amendment_sha256"] == amendment.sha256


def test_the_closest_change_replaces_the_first_witness_and_is_found_once(finish, problem):
    campaign = finish()
    broken = [index for index, state in enumerate(problem.states(0.04)) if state == "broken"]
    assert reruns.cases_for(campaign, reruns.FIND_CLOSEST) == broken
    reruns.start(campaign, reruns.FIND_CLOSEST, 30, None)
    runner.drain("far:1")
    assert column(campaign, "state") == problem.states(0.04)
    for case in campaign.cases.filter(index__in=broken):
        exact = optimize.brentq(
            lambda epsilon, at=case.index: problem.least_leads(at, epsilon).min(), 0, 0.04
        )
        assert exact - 1e-5 <= case.distance_floor <= case.witness.distance <= exact + 1e-5
        assert case.candidates.filter(attempt__amendment=None).count() == 1
    assert reruns.cases_for(campaign, reruns.FIND_CLOSEST) == []


def test_a_worst_witness_is_not_taken_for_the_closest(finish, problem):
    campaign = finish(more='[search]\nobjective = "worst"')
    assert len(reruns.cases_for(campaign, reruns.FIND_CLOSEST)) == problem.states(0.04).count("broken")
    for case in campaign.cases.filter(state="broken"):
        assert case.witness.margin == pytest.approx(-problem.least_leads(case.index, 0.04).min(), abs=1e-4)


def test_cancelling_an_amendment_leaves_the_campaign_finished(timed_out, problem):
    reruns.start(timed_out, reruns.RETRY_OPEN, 30, None)
    with pytest.raises(InputError, match="running"):
        reruns.start(timed_out, reruns.RETRY_OPEN, 30, None)
    runner.run(leases.claim("far:1"))
    lifecycle.cancel(timed_out, None)
    assert (timed_out.status, leases.claim("far:1")) == (Status.FINISHED, None)
    assert column(timed_out, "state") == problem.states(0.04)[:3] + ["unbroken"] * 13


def test_a_campaign_without_the_verifier_has_no_reruns(finish, admin_client):
    campaign = finish(more='[search]\nmethods = ["attack"]\nmax_passes = 1\ndiagnostics = false')
    assert "Retry open cases" not in admin_client.get(campaign.get_absolute_url()).text
    with pytest.raises(InputError, match="verifier"):
        reruns.start(campaign, reruns.RETRY_OPEN, 30, None)


def test_each_button_shows_its_count_and_starts_its_rerun(timed_out, admin_client):
    page = admin_client.get(timed_out.get_absolute_url()).text
    assert "Retry open cases with more time (14 cases)" in page
    assert "Find the closest change" not in page, "no case is broken"
    url = reverse("campaigns:rerun", args=[timed_out.pk, "retry-open"])
    assert "Seconds for each case" in admin_client.post(url, {"time_limit": "nan"}, follow=True).text
    assert "Under the frozen protocol alone" in admin_client.post(url, {"time_limit": "12"}, follow=True).text
    assert timed_out.amendments.get().search.time_limit == 12


@pytest.mark.parametrize("role", [Role.AUDITOR, Role.READER, None])
def test_only_evaluators_amend(timed_out, client, django_user_model, role):
    user = django_user_model.objects.create(username="member")
    if role:
        members.grant(timed_out, user, role, None)
    client.force_login(user)
    rerun = client.post(reverse("campaigns:rerun", args=[timed_out.pk, "retry-open"]), {"time_limit": 5})
    importing = client.get(reverse("campaigns:import-batch", args=[timed_out.pk]))
    exporting = client.get(reverse("campaigns:export-batch", args=[timed_out.pk]))
    assert (rerun.status_code, importing.status_code, timed_out.amendments.count()) == (404, 404, 0)
    assert exporting.status_code == (200 if role is Role.AUDITOR else 404)
