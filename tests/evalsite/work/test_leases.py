import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

from django.db import connection
from django.utils import timezone

from evalsite.campaigns import lifecycle
from evalsite.campaigns.jobs import leases
from evalsite.campaigns.models import Attempt, Job, JobStatus, Status
from evalsite.workers import identity, runner, sweeper


def expire(job):
    Job.objects.filter(pk=job.pk).update(expires=timezone.now() - timedelta(seconds=5))


def states(campaign):
    return list(campaign.cases.values_list("state", flat=True))


def test_racing_workers_never_claim_the_same_job(campaign):
    def claim_all(worker):
        claimed = [job.pk for job in iter(lambda: leases.claim(worker), None)]
        connection.close()
        return claimed

    with ThreadPoolExecutor(6) as threads:
        claimed = [pk for some in threads.map(claim_all, [f"far:{n}" for n in range(6)]) for pk in some]
    assert sorted(claimed) == sorted(campaign.jobs.values_list("pk", flat=True))


def test_a_worker_that_outlived_its_lease_stores_nothing(campaign, problem):
    slow = leases.claim("far:slow")
    expire(slow)
    sweeper.reclaim()
    quick = leases.claim("far:quick")
    assert quick.pk == slow.pk
    runner.run(slow)
    assert not Attempt.objects.exists()
    runner.run(quick)
    runner.drain("far:quick")
    assert states(campaign) == problem.states(0.04)


def test_a_live_lease_is_left_alone(campaign):
    jobs = [leases.claim("far:1"), leases.claim(identity.worker_name())]
    sweeper.reclaim()
    assert all(leases.held(job).exists() for job in jobs)


def test_a_dead_local_workers_job_returns_without_waiting_for_its_lease(campaign):
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as process:
        job = leases.claim(identity.worker_name(process.pid))
        process.kill()
    sweeper.reclaim()
    assert leases.claim("far:1").pk == job.pk


def test_only_a_pool_that_can_be_seen_is_known_to_be_dead(monkeypatch):
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as process:
        in_a_live_pool, alone = (
            identity.worker_name(process.pid, os.getpid()),
            identity.worker_name(process.pid),
        )
        process.kill()
    earlier_with_our_id = identity.worker_name().rpartition("-")[0] + "-1"
    assert list(map(identity.is_known_dead, [in_a_live_pool, alone, earlier_with_our_id])) == [
        False,
        True,
        True,
    ]
    monkeypatch.setattr(identity, "_process_space", lambda: "another container")
    assert not identity.is_known_dead(alone)


def test_the_heartbeat_renews_the_lease_and_notices_a_cancel(campaign, monkeypatch):
    monkeypatch.setattr(leases, "HEARTBEAT_SECONDS", 0.01)
    job = leases.claim("far:1")
    expire(job)
    with leases.heartbeat(job) as lost:
        while not leases.held(job).filter(expires__gt=timezone.now()).exists():
            assert not lost.wait(0.01)
        lifecycle.cancel(campaign, None)
        assert lost.wait(60)


def test_a_case_that_kills_its_workers_ends_in_error_alone(campaign, problem):
    while job := leases.claim("far:1"):
        if 4 in job.indexes:
            expire(job)
            sweeper.reclaim()
        else:
            runner.run(job)
    campaign.refresh_from_db()
    assert campaign.status == Status.FINISHED
    assert states(campaign) == [*problem.states(0.04)[:4], "error", *problem.states(0.04)[5:]]
    assert "died or froze" in campaign.cases.get(index=4).basis


def test_handing_back_does_not_count_against_a_job(campaign):
    job = leases.claim("far:1")
    leases.hand_back("far:1")
    job.refresh_from_db()
    assert (job.status, job.losses) == (JobStatus.QUEUED, 0)
