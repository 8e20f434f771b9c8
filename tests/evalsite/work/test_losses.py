"""Whose fault it is. An outage is nobody's."""

import errno
from datetime import timedelta

import pytest
from django.db import OperationalError
from django.utils import timezone

from evalsite.artifacts import store
from evalsite.campaigns.models import Attempt, Job, JobStatus
from evalsite.campaigns.work import allowances, leases, losses, patience, recording, runner, sweeper
from solver.errors import InputError
from solver.evaluation import Evaluation

LEASE = int(allowances.LEASE_SECONDS)


def expire(job):
    Job.objects.filter(pk=job.pk).update(expires=timezone.now() - timedelta(seconds=5))


def standing(job):
    return Job.objects.values_list("status", "losses").get(pk=job.pk)


def test_a_hang_costs_three_deadlines_whatever_the_size_of_its_chunk(campaign, problem):
    hangs = []
    while job := leases.claim("far:1"):
        if 4 in job.indexes:
            hangs.append(job.size)
            losses.charge(job, losses.hang("made no progress"))
        else:
            runner.run(job)
    assert hangs == [3, 1, 1]
    states = list(campaign.cases.values_list("state", flat=True))
    assert states == [*problem.states(0.04)[:4], "error", *problem.states(0.04)[5:]]


def test_a_lease_that_is_renewed_while_the_sweeper_looks_is_left_alone(campaign, monkeypatch):
    job, charge = leases.claim("far:1"), losses.charge
    expire(job)

    def late(*arguments):
        leases.held(job).update(expires=timezone.now() + leases.LEASE)
        charge(*arguments)

    monkeypatch.setattr(losses, "charge", late)
    sweeper.reclaim()
    assert leases.held(job).exists()


def test_leases_that_ran_out_with_the_database_away_cost_nothing(campaign):
    times = [1000]
    contact = sweeper.Contact(lambda: times[-1])

    def sweep_for(seconds):
        for _ in range(seconds):
            times.append(times[-1] + 1)
            contact.note()
            sweeper.reclaim(contact)

    sweep_for(1)
    job = leases.claim("far:1")
    times.append(5000)
    expire(job)
    sweep_for(LEASE)
    assert standing(job) == (JobStatus.LEASED, 0), "its worker has a whole lease in which to come back"
    sweep_for(1)
    assert standing(job) == (JobStatus.QUEUED, 0)
    expire(leases.claim("far:1"))
    sweep_for(1)
    assert standing(job) == (JobStatus.QUEUED, 1)


def test_a_result_is_kept_through_an_outage(campaign, monkeypatch):
    faults, put_all = (
        [OperationalError("the server closed"), OSError(errno.ENOSPC, "No space")],
        store.put_all,
    )

    def unsteady(contents):
        if faults:
            raise faults.pop()
        return put_all(contents)

    monkeypatch.setattr(store, "put_all", unsteady)
    monkeypatch.setattr(patience, "FIRST_PAUSE", 0)
    runner.run(job := leases.claim("far:1"))
    assert (standing(job), faults) == ((JobStatus.DONE, 0), [])


def disguised_outage(*_):
    try:
        raise OperationalError("the server closed")
    except OperationalError:
        raise InputError("The file cannot be read.") from None


@pytest.mark.parametrize("place", [(Evaluation, "screen"), (recording, "record")])
def test_an_outage_that_lasts_hands_the_job_back_whole(campaign, monkeypatch, place):
    monkeypatch.setattr(*place, disguised_outage)
    monkeypatch.setattr(runner, "LEAST_PATIENCE", 0)
    job, jobs = leases.claim("far:1"), campaign.jobs.count()
    with pytest.raises(InputError):
        runner.run(job)
    assert (standing(job), campaign.jobs.count(), Attempt.objects.count()) == ((JobStatus.QUEUED, 0), jobs, 0)
