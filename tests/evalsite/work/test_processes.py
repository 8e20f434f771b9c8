"""Real worker processes, in one pool that this process tends."""

import os
import signal
import time
from contextlib import ExitStack, suppress

import psutil
import pytest
from django.conf import settings
from django.contrib.auth.models import User
from django.db import connection, transaction

from evalsite import celery
from evalsite.campaigns import from_file, lifecycle
from evalsite.campaigns.jobs import presence
from evalsite.campaigns.models import Campaign, Job, JobKind, JobStatus, Lane, Status
from evalsite.campaigns.reviewing import rechecks
from evalsite.workers import losses, watching
from evalsite.workers.pool import WorkerPool
from solver.system.stages import STAGES
from tests.evalsite.work import endless
from tests.support.linear import LinearProblem
from tests.support.processes import has_ended, wait_until

PROBLEM, GUILTY, EPSILON = LinearProblem.random(count=4), 2, 1e-6
CALM = PROBLEM.states(EPSILON)
SETTINGS = """
from evalsite.settings import *
DATABASES = {{"default": {database!r}}}
CELERY_BROKER_URL = {broker!r}
"""


@pytest.fixture(scope="module")
def shared_pool(django_db_setup, django_db_blocker, tmp_path_factory):
    folder, root = tmp_path_factory.mktemp("installed"), settings.PACKAGE.parent
    (info := folder / "trap-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: trap\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[counterproof.stages]\ntrap = tests.evalsite.work.trap:Trap\n")
    database = {
        key: str(value) if key == "NAME" else value for key, value in connection.settings_dict.items()
    }
    (folder / "of_workers.py").write_text(
        SETTINGS.format(database=database, broker=settings.CELERY_BROKER_URL)
    )
    with pytest.MonkeyPatch.context() as patch, ExitStack() as running:
        patch.syspath_prepend(folder)
        fresh = type(STAGES)(STAGES.base, STAGES.package)
        patch.setattr(STAGES, "_parts", fresh._parts)
        patch.setattr(STAGES, "_faults", fresh._faults)
        patch.setenv("PYTHONPATH", f"{folder}{os.pathsep}{root}")
        patch.setenv("DJANGO_SETTINGS_MODULE", "of_workers")
        patch.setenv("COUNTERPROOF_HANG_SECONDS", "1")
        patch.setenv("OMP_NUM_THREADS", "1")
        patch.setattr(losses, "MOST_LOSSES", 2)  # each try costs a worker's start
        pool = running.enter_context(WorkerPool(1))
        pool.begin()
        yield pool
        with django_db_blocker.unblock():
            running.close()


@pytest.fixture
def pool(shared_pool, transactional_db):
    """It is idle again before the tables are emptied."""
    yield shared_pool
    for campaign in Campaign.objects.all():
        lifecycle.cancel(campaign, None)
    tend_until(shared_pool, lambda: not any(worker.is_busy for worker in shared_pool.workers))


@pytest.fixture
def sprung(tmp_path):
    """The workers that have met the trap."""
    (tmp_path / "sprung").touch()
    return lambda: list(map(int, (tmp_path / "sprung").read_text().split()))


@pytest.fixture
def launch(pool, tmp_path):
    def launch(does, time_limit=600):
        more = (
            f'[search]\nmethods = ["verify"]\ntime_limit = {time_limit}\n[[system.stages]]\nkind = "trap"\n'
        )
        more += f'does = "{does}"\nlevel = {PROBLEM.levels[GUILTY, 0, 0, 0]}\nsprung = "{tmp_path}/sprung"'
        file = PROBLEM.write(tmp_path, f'family = "linf"\nepsilon = {EPSILON}', more)
        return from_file.start_or_resume(file)

    return launch


def tend_until(pool, condition):
    def tended():
        pool.tend()
        time.sleep(0.1)
        return condition()

    wait_until(tended)


def reason_at_the_end(pool, campaign):
    tend_until(pool, Campaign.objects.filter(pk=campaign.pk, status=Status.FINISHED).exists)
    states = list(campaign.cases.values_list("state", flat=True))
    assert states == [*CALM[:GUILTY], "error", *CALM[GUILTY + 1 :]]
    return campaign.cases.get(index=GUILTY).basis


def guilty_job(campaign):
    return next(job for job in campaign.jobs.all() if job.indexes == [GUILTY])


@pytest.mark.parametrize(
    ("does", "time_limit", "tries", "words"),
    [
        ("overreach", 600, 3, "ran out of memory"),
        ("crash", 600, 2, "crashed (Segmentation fault"),
        ("sleep", 4, 2, "hung: it made no progress for 5 seconds"),
    ],
)
def test_only_the_guilty_case_ends_in_error_and_says_why(
    pool, launch, sprung, does, time_limit, tries, words
):
    assert words in reason_at_the_end(pool, launch(does, time_limit))
    assert len(sprung()) == tries


def test_an_idle_worker_takes_messages_from_a_broker_that_was_wiped(pool):
    celery.wake_workers()
    wait_until(lambda: celery.waiting_messages() == 0)
    if settings.CELERY_BROKER_URL.startswith(celery.SQLITE_PREFIX):
        for file in settings.HOME.glob("broker.sqlite3*"):
            file.unlink(missing_ok=True)
        pool.tend()
    else:
        with celery.app.connection_for_write() as broker:
            broker.default_channel.client.flushdb()
    celery.wake_workers()
    wait_until(lambda: celery.waiting_messages() == 0)


def test_a_worker_past_the_memory_cap_is_killed(pool, launch, sprung, monkeypatch):
    monkeypatch.setattr(losses, "MOST_LOSSES", 1)
    campaign = launch("grow")
    tend_until(pool, lambda: sprung() and presence.memory_of(psutil.Process(sprung()[0])) > 10**8)
    grower, memory_of = psutil.Process(sprung()[0]), presence.memory_of
    # Any other worker, whose size varies from machine to machine, stays under the cap.
    monkeypatch.setattr(presence, "memory_of", lambda process: memory_of(process) * (process == grower))
    monkeypatch.setattr(watching, "WORKER_BYTES", 10**8)
    assert "COUNTERPROOF_WORKER_MEMORY allows 100,000,000 bytes" in reason_at_the_end(pool, campaign)


def test_sigterm_costs_a_job_nothing_and_a_freeze_costs_one_try(pool, launch, sprung, monkeypatch):
    campaign = launch("sleep")
    tend_until(pool, sprung)
    assert psutil.Process(sprung()[0]).nice() > psutil.Process().nice()
    os.kill(sprung()[0], signal.SIGTERM)
    tend_until(pool, lambda: len(sprung()) == 2)
    assert guilty_job(campaign).losses == 0

    lifecycle.pause(campaign, None)
    monkeypatch.setattr(watching, "LEASE_SECONDS", 0.5)
    os.kill(sprung()[1], signal.SIGSTOP)
    tend_until(pool, lambda: guilty_job(campaign).status == JobStatus.QUEUED)
    assert (guilty_job(campaign).losses, psutil.pid_exists(sprung()[1])) == (1, False)


def test_a_recheck_passes_a_stuck_worker_and_a_cancel_ends_it(pool, launch, sprung):
    campaign = launch("spin")
    tend_until(pool, sprung)
    family = [stuck := psutil.Process(sprung()[0]), *stuck.children()]
    rechecks.request(campaign.cases.get(index=0), User.objects.create(username="auditor"))
    tend_until(pool, Job.objects.filter(kind=JobKind.REVIEW, status=JobStatus.DONE).exists)
    tend_until(pool, lambda: presence.workers().count() == 2)
    doing = {each.who.lane: each.job for each in presence.activities()}
    assert doing == {Lane.ALL: guilty_job(campaign), Lane.SHORT: None, Lane.SWEEPER: None}
    assert campaign.cases.get(index=GUILTY + 1).state == "pending", "long work has one core still"

    Job.objects.filter(status=JobStatus.LEASED).update(expires=campaign.launched)
    pool.tend()
    assert guilty_job(campaign).expires > campaign.launched, "the pool stands in for the heartbeat"

    lifecycle.cancel(campaign, None)
    tend_until(pool, lambda: all(map(has_ended, family)))
    assert (len(family), guilty_job(campaign).losses) == (2, 0)


def test_two_campaigns_take_turns_on_one_worker(pool, launch):
    with transaction.atomic():  # so that the worker finds both at once
        both = {launch("nothing", time_limit).pk for time_limit in (600, 601)}
    tend_until(pool, lambda: Campaign.objects.filter(status=Status.FINISHED).count() == 2)
    assert set(Job.objects.order_by("leased").values_list("campaign", flat=True)[:2]) == both


def busy_solver(process):
    """Its HiGHS process, once that is well into a solve."""
    for child in process.children(recursive=True):
        with suppress(psutil.Error):
            if any("highs_child" in part for part in child.cmdline()) and child.cpu_times().user > 1:
                return child
    return None


def test_a_cancel_ends_a_solve_in_highs(pool, tmp_path):
    campaign = from_file.start_or_resume(endless.write(tmp_path))
    (worker,) = (worker for worker in pool.workers if not worker.errand)
    tend_until(pool, lambda: busy_solver(worker.seen))
    solver = busy_solver(worker.seen)
    lifecycle.cancel(campaign, None)
    wait_until(lambda: has_ended(solver) and not worker.is_busy)  # untended, so the worker does it by itself
    assert (worker.process.poll(), campaign.cases.get().state) == (None, "pending")


def test_sigterm_to_the_command_ends_a_solve_and_hands_its_lease_back(installation, tmp_path):
    with installation.start("run", endless.write(tmp_path), "--out", tmp_path / "out", "--workers", 1) as run:
        wait_until(lambda: time.sleep(0.1) or busy_solver(psutil.Process(run.pid)))
        family = psutil.Process(run.pid).children(recursive=True)
        run.terminate()
        run.wait(60)
        wait_until(lambda: all(map(has_ended, family)))
    jobs = installation.query("SELECT status, losses FROM campaigns_job WHERE kind = 'settle'")
    assert jobs == [("queued", 0)]


def test_a_pool_that_stops_hands_its_leases_back(pool, launch, sprung):
    campaign = launch("sleep")
    tend_until(pool, sprung)
    pool.__exit__()
    job = guilty_job(campaign)
    assert (job.status, job.losses, presence.live().count()) == (JobStatus.QUEUED, 0, 0)
    pool.__enter__().begin()
