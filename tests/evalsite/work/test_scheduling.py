from collections import Counter

import pytest
from django.db import connection

from evalsite.campaigns import from_file, lifecycle
from evalsite.campaigns.developing import trials
from evalsite.campaigns.jobs import leases, scheduling
from evalsite.campaigns.jobs.chunks import new_job
from evalsite.campaigns.jobs.scheduling import Errand, Scope, Turns
from evalsite.campaigns.models import Campaign, Job, JobKind, JobStatus


@pytest.fixture
def launch(db, problem, tmp_path):
    def launch(jobs):
        more = f"[search]\ntime_limit = {Campaign.objects.count() + 1}"
        campaign = from_file.start_or_resume(problem.write(tmp_path, more=more))
        campaign.jobs.all().delete()
        Job.objects.bulk_create(new_job(campaign, JobKind.SETTLE, [0]) for _ in range(jobs))
        return campaign.pk

    return launch


def work(turns, costs, jobs):
    """The seconds that one worker gives each campaign."""
    given = Counter()
    for _ in range(jobs):
        job = leases.claim("far:1", turns=turns)
        leases.held(job).update(status=JobStatus.DONE)
        turns.charge(job.campaign_id, costs[job.campaign_id])
        given[job.campaign_id] += costs[job.campaign_id]
    return given


def test_many_workers_are_shared_equally(launch):
    first = launch(30)
    for number in range(4):
        leases.claim(f"far:{number}")
    second = launch(30)
    claimed = [leases.claim(f"far:{number}").campaign_id for number in range(4, 12)]
    assert (claimed[:4], Counter(claimed[4:])) == ([second] * 4, {first: 2, second: 2})


def test_one_worker_shares_its_time_and_not_its_jobs(launch):
    slow, quick = launch(20), launch(60)
    assert work(Turns(), {slow: 10, quick: 1}, 44) == {slow: 40, quick: 40}


def test_a_newcomer_goes_first_and_does_not_starve_a_campaign_that_has_run_for_days(launch):
    old, turns = launch(20), Turns()
    work(turns, {old: 86_400}, 3)
    new = launch(20)
    assert work(turns, {old: 1, new: 1}, 1) == {new: 1}
    assert work(turns, {old: 1, new: 1}, 9) == {old: 5, new: 4}


def test_the_short_lane_takes_small_trials_and_no_long_work(launch, monkeypatch):
    long = Campaign.objects.get(pk=launch(3))
    assert not any(scheduling.has_waiting(Scope(errand=errand)) for errand in Errand)
    document = long.draft | {"data": long.draft["data"] | {"cases": "5:40", "development": "0:5"}}
    draft = Campaign.objects.create(
        name="A draft", draft=document, model_file=long.model_file, data_file=long.data_file
    )
    trial = trials.start(draft, {}, "A trial", None)
    monkeypatch.setattr(scheduling, "MOST_TRIAL_CASES", 4)
    assert leases.claim("far:1", errand=Errand.TRIALS) is None
    monkeypatch.setattr(scheduling, "MOST_TRIAL_CASES", 5)
    assert leases.claim("far:1", errand=Errand.REVIEWS) is None
    assert leases.claim("far:1", errand=Errand.TRIALS).campaign == trial


def test_a_claim_does_no_more_for_a_longer_queue(launch):
    if connection.vendor != "sqlite":
        pytest.skip("only SQLite counts its steps")

    def steps_of_a_claim():
        steps = []
        connection.connection.set_progress_handler(lambda: steps.append(1), 1)
        assert leases.claim("far:1")
        connection.connection.set_progress_handler(None, 1)
        return len(steps)

    launch(2), launch(2)
    few = steps_of_a_claim()
    lifecycle.pause(Campaign.objects.get(pk=launch(500)), None)
    Job.objects.filter(pk__lt=Job.objects.latest("pk").pk - 500).update(status=JobStatus.DONE)
    launch(500), launch(500)
    assert steps_of_a_claim() < 2 * few
