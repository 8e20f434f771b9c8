"""Behind quantisation the bars have no gradient, so gradient attacks with no surrogate miss the faint ones."""

import pytest

from evalsite.campaigns import lifecycle, members
from evalsite.campaigns.developing import trials
from evalsite.campaigns.diagnosing import urls
from evalsite.campaigns.diagnosing.charts import round_ticks
from evalsite.campaigns.figures import diagnoses
from evalsite.campaigns.jobs import leases
from evalsite.campaigns.models import Job, JobKind, JobStatus, Role, Status
from evalsite.workers import recording, runner
from solver.diagnostics import Diagnosis, Sign
from solver.protocol import document_hash
from tests.evalsite.pages.looking import url
from tests.support import campaigns

QUANTISED = {"stages": [{"kind": "quantize", "levels": 256}]}
BLIND = {"methods": ["attack"], "attacks": [{"kind": "pgd", "steps": 3, "surrogate": "none"}]}
SOUND = {"methods": ["attack"], "attacks": [{"kind": "pgd", "steps": 5}]}


@pytest.fixture
def flagged(evaluator, staff):
    return staff(campaigns.linf_campaign(evaluator.user, system=QUANTISED, search=BLIND))


def remedy_url(campaign):
    return url("remedy", campaign, campaign.diagnoses.first().pk, Sign.DEAD_GRADIENTS.value)


def diagnose_jobs(campaign):
    return campaign.jobs.filter(kind=JobKind.DIAGNOSE)


def states(campaign):
    return list(campaign.cases.order_by("index").values_list("state", flat=True))


def leased_diagnostics(campaign):
    """The last job, claimed, with all the others done."""
    while (job := leases.claim("a worker", campaign.pk)).kind != JobKind.DIAGNOSE:
        runner.run(job)
    return job


@pytest.mark.parametrize(
    ("search", "expected"),
    [
        ({}, 0),
        ({"diagnostics": True}, 1),
        ({"methods": ["attack"]}, 1),
        ({"methods": ["baseline"]}, 1),
        ({"methods": ["attack"], "diagnostics": False}, 0),
        ({"methods": ["verify"], "diagnostics": True}, 0),
    ],
)
def test_by_default_they_run_where_attacks_have_no_verifier(evaluator, search, expected):
    assert diagnose_jobs(campaigns.launch(evaluator.user, search=search)).count() == expected


def test_the_page_names_the_stage_and_offers_evaluators_the_remedy(flagged, evaluator, auditor):
    offered, shown = (client.get(url("diagnostics", flagged)).text for client in (evaluator, auditor))
    for page in (offered, shown):
        assert "The gradients are zero or not finite" in page
        assert "stage 1, quantisation to 256 levels" in page
        assert "Success against epsilon" in page
    assert remedy_url(flagged) in offered
    assert remedy_url(flagged) not in shown
    assert auditor.post(remedy_url(flagged)).status_code == 404
    assert auditor.post(url("diagnose", flagged)).status_code == 404


def test_to_readers_and_outsiders_they_do_not_exist(flagged, reader, outsider):
    paths = [url("diagnostics", flagged), url("diagnose", flagged), remedy_url(flagged)]
    assert len(paths) == len(urls.urlpatterns)
    for client in (reader, outsider):
        for path in paths:
            assert {client.get(path).status_code, client.post(path).status_code} - {405} == {404}


def test_a_remedy_is_one_amendment_and_answers_the_finding_once_it_has_run(flagged, evaluator):
    assert states(flagged)[2:4] == ["unbroken", "unbroken"]
    for _ in range(2):
        evaluator.post(remedy_url(flagged))
    assert flagged.amendments.count() == 1
    assert "quantisation to 256 levels" in diagnoses.unanswered(flagged)[0]
    campaigns.finish(flagged)
    assert states(flagged)[2:4] == ["broken", "broken"]
    assert diagnoses.unanswered(flagged) == []
    assert [bool(each.record.findings) for each in flagged.diagnoses.all()] == [True, False]
    assert "Every finding has been answered" in evaluator.get(url("diagnostics", flagged)).text


def test_a_cancelled_remedy_answers_nothing(flagged, evaluator):
    evaluator.post(remedy_url(flagged))
    lifecycle.cancel(flagged, evaluator.user)
    assert all(finding.can_be_remedied for finding in diagnoses.findings_of(flagged))


def test_in_a_trial_the_remedy_is_another_trial_on_the_development_cases(evaluator):
    data = {"cases": "4:6", "development": "0:4"}
    draft = campaigns.make_draft(evaluator.user, system=QUANTISED, data=data, search=SOUND)
    trial = campaigns.finish(trials.start(draft, {**BLIND, "diagnostics": False}, "Blind", evaluator.user))
    assert trial.diagnoses.get().record.cases == (0, 1, 2, 3)
    response = evaluator.post(remedy_url(trial))
    remedy = campaigns.finish(draft.trials.latest("pk"))
    assert response["Location"] == remedy.get_absolute_url()
    assert remedy.protocol.search.attacks is None
    assert all(finding.is_answered for finding in diagnoses.findings_of(trial))


def test_held_out_cases_are_left_alone_where_there_are_development_cases(evaluator):
    campaign = campaigns.linf_campaign(evaluator.user, data={"development": "0:2"}, search=SOUND)
    assert campaign.diagnoses.get().record.cases == (0, 1)


def test_the_campaign_waits_for_a_diagnosis_that_is_stored_once_under_the_token(evaluator):
    campaign, empty = campaigns.launch(evaluator.user, search=SOUND), Diagnosis(checks=())
    stale = leased_diagnostics(campaign)
    campaign.refresh_from_db()
    assert campaign.status == Status.RUNNING
    Job.objects.filter(pk=stale.pk).update(status=JobStatus.QUEUED)
    current = leases.claim("another worker", campaign.pk)
    stored = [recording.record_diagnosis(job, empty, 1) for job in (stale, current, current)]
    campaign.refresh_from_db()
    assert (stored, campaign.diagnoses.count(), campaign.status) == ([False, True, False], 1, Status.FINISHED)


def test_a_failure_marks_no_case_shows_its_reason_and_can_be_retried(evaluator):
    campaign = campaigns.launch(evaluator.user, search=SOUND)
    job = leased_diagnostics(campaign)
    before = states(campaign)
    recording.record_failure(job, "Out of <memory>")
    campaign.refresh_from_db()
    assert (campaign.status, states(campaign)) == (Status.FINISHED, before)
    assert "Out of &lt;memory&gt;" in evaluator.get(url("diagnostics", campaign)).text
    assert diagnoses.unanswered(campaign) == ["Diagnostics could not finish: Out of <memory>"]
    evaluator.post(url("diagnose", campaign))
    assert diagnoses.unanswered(campaigns.finish(campaign)) == []


def test_a_failures_reason_is_kept_from_someone_who_may_yet_judge(evaluator):
    campaign = campaigns.rotation_campaign(evaluator.user)
    Job.objects.filter(pk=campaign.jobs.last().pk).update(
        kind=JobKind.DIAGNOSE, status=JobStatus.FAILED, error="a quoted case"
    )
    assert "a quoted case" in evaluator.get(url("diagnostics", campaign)).text
    members.grant(campaign, evaluator.user, Role.READER, None)
    page = evaluator.get(url("diagnostics", campaign)).text
    assert "a quoted case" not in page and "The reason is hidden" in page


def test_they_can_be_run_later_and_change_no_evidence(finished, evaluator):
    assert diagnoses.document_of(finished) is None
    assert "Diagnostics have not run" in evaluator.get(url("diagnostics", finished)).text
    for _ in range(2):
        evaluator.post(url("diagnose", finished))
    campaigns.finish(finished)
    assert (finished.status, states(finished)) == (Status.FINISHED, campaigns.LINF_STATES)
    assert not diagnose_jobs(finished).get().attempts.exists()
    assert "No sign that the attack is failing" in evaluator.get(url("diagnostics", finished)).text


def test_cancelling_later_diagnostics_leaves_the_campaign_finished(finished, evaluator):
    evaluator.post(url("diagnose", finished))
    lifecycle.cancel(finished, evaluator.user)
    assert finished.status == Status.FINISHED


def test_the_log_holds_the_hash_of_what_goes_into_the_bundle(flagged):
    (entry,) = diagnoses.document_of(flagged)["diagnoses"]
    assert flagged.log.get(event="diagnosis").facts["diagnosis_sha256"] == document_hash(entry["diagnosis"])
    assert diagnoses.cost_of(flagged).forward == entry["diagnosis"]["cost"]["forward"] > 0


def test_a_semantic_campaign_has_nothing_to_diagnose(rotated, evaluator):
    evaluator.post(url("diagnose", rotated))
    assert not diagnose_jobs(rotated).exists()
    assert "nothing to diagnose" in evaluator.get(url("diagnostics", rotated)).text


@pytest.mark.parametrize("values", [[0, 0], [-3.2, -3.2], [-7.3, 0.4], [1e-9, 3e-9], [0, 99], [-4e5, -1e5]])
def test_a_few_ticks_span_any_values(values):
    ticks = round_ticks(values)
    assert 2 <= len(ticks) <= 6
    assert ticks[0] <= min(values) and (max(values) <= ticks[-1] or max(values) == pytest.approx(ticks[-1]))
