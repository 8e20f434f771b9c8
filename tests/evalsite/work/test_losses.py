"""Whose fault it is. An outage is nobody's."""

import errno
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from threading import Barrier
from types import SimpleNamespace

import psycopg
import pytest
from django.db import Error, OperationalError, connection
from django.db.utils import DatabaseErrorWrapper
from django.utils import timezone

from evalsite.artifacts import store
from evalsite.campaigns.jobs import allowances, leases
from evalsite.campaigns.models import Attempt, Job, JobStatus
from evalsite.workers import losses, patience, recording, runner, sweeper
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


@pytest.mark.parametrize(
    ("earlier", "status"), [(0, JobStatus.QUEUED), (losses.MOST_LOSSES - 1, JobStatus.FAILED)]
)
def test_racing_sweepers_charge_a_loss_once(campaign, monkeypatch, earlier, status):
    job, jobs, charge, together = leases.claim("far:1"), campaign.jobs.count(), losses.charge, Barrier(4)
    leases.held(job).update(losses=earlier)
    expire(job)

    def once_all_have_seen_it(*arguments):
        together.wait(60)
        charge(*arguments)

    def sweep(_):
        sweeper.reclaim()
        connection.close()

    monkeypatch.setattr(losses, "charge", once_all_have_seen_it)
    with ThreadPoolExecutor(together.parties) as threads:
        list(threads.map(sweep, range(together.parties)))
    assert standing(job) == (status, earlier + 1)
    assert campaign.jobs.count() - jobs == (job.size if status == JobStatus.FAILED else 0)


def test_a_job_that_cannot_be_given_up_is_not_charged_and_holds_up_no_other(campaign, monkeypatch):
    awkward, plain = leases.claim("far:1"), leases.claim("far:2")
    leases.held(awkward).update(losses=losses.MOST_LOSSES - 1)
    expire(awkward), expire(plain)
    monkeypatch.setattr(recording, "record_failure", lambda *_, **__: 1 / 0)
    sweeper.reclaim()
    assert standing(awkward) == (JobStatus.LEASED, losses.MOST_LOSSES - 1)
    assert standing(plain) == (JobStatus.QUEUED, 1)


@pytest.mark.parametrize(
    ("name", "is_outage"),
    [
        ("admin_shutdown", True),
        ("deadlock_detected", True),
        ("idle_in_transaction_session_timeout", True),
        ("read_only_sql_transaction", True),
        ("program_limit_exceeded", False),
        ("unique_violation", False),
    ],
)
def test_only_what_a_wait_can_mend_is_an_outage(name, is_outage):
    with pytest.raises(Error) as caught, DatabaseErrorWrapper(SimpleNamespace(Database=psycopg)):
        raise psycopg.errors.lookup(name)("the server said so")
    assert patience.is_outage(caught.value) is is_outage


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
