"""The faults. Each returns only once it has seen that it struck work in flight, and that the work went on."""

import os
import signal
import time
from contextlib import contextmanager

import psutil

from tests.faults.lab import LEASE_SECONDS
from tests.support.processes import kill, wait_until

ANSWERS = 3


class Storm:
    def __init__(self, lab, gate, panel):
        self.lab, self.gate, self.panel = lab, gate, panel
        self.machines = [lab.start("worker", "--workers", 1) for _ in range(2)]
        self.sweeper = lab.start("sweeper")
        lab.start_web()

    def kill_worker(self, case):
        """Its command replaces it, and the job is taken up again."""
        job = self.at_gate(case)
        with self.readers_at_work():
            os.kill(job.pid, signal.SIGKILL)
        self.until(lambda: self.lab.job_of(case) != job)

    def freeze_machine(self, case, busy_with):
        job = self.at_gate(case)
        machine = self.machine_of(job)
        with self.readers_at_work():
            self.lab.freeze(machine)
        self.thaw_once_replaced(machine, job, case, busy_with)

    def freeze_machine_in_transaction(self, case, busy_with):
        """It has the campaign's lock, which every answer needs, until PostgreSQL ends its session."""
        job = self.at_gate(case)
        machine = self.machine_of(job)
        with self.readers_at_work():
            with self.lab.campaign_lock():
                self.gate.release(case)
                self.until(lambda: "waiting for a lock" in self.lab.sessions_of(job.pid))
                self.lab.freeze(machine)
                self.gate.hold(case)
            self.until(lambda: "idle in transaction" in self.lab.sessions_of(job.pid))
        assert "idle in transaction" not in self.lab.sessions_of(job.pid)
        self.thaw_once_replaced(machine, job, case, busy_with)

    def thaw_once_replaced(self, machine, job, case, busy_with):
        """The other worker has the job by then, and the two go on from the same place."""
        self.until(lambda: self.lab.job_of(case) != job)
        self.gate.release(busy_with)
        assert self.at_gate(case).pid != job.pid
        os.killpg(machine.pid, signal.SIGCONT)
        self.finish(case)

    def restart_web_server(self, case):
        self.at_gate(case)
        with self.readers_at_work():
            kill(self.lab.web)
            assert self.failed_request() is None
            self.finish(case)
            self.lab.start_web()

    def crash_database(self, case):
        """One worker ends its job while the database is away, which is for longer than a lease."""
        postgres = self.lab.installation.postgres
        self.at_gate(case)
        with self.readers_at_work():
            postgres.kill()
            back = time.monotonic() + LEASE_SECONDS + 1
            self.gate.release(case)
            assert self.failed_request() == 503
            time.sleep(max(0, back - time.monotonic()))
            postgres.start()
        self.until(lambda: self.lab.job_of(case).status == "done")

    def wipe_broker_and_kill_machine(self, case):
        """The other worker is idle by then, and listening to the broker that is lost."""
        job = self.at_gate(case)
        self.until(lambda: [each for each in self.lab.jobs() if each.status != "done"] == [job])
        machine = self.machine_of(job)
        with self.readers_at_work():
            self.lab.wipe_broker()
            kill(machine)
            self.machines.remove(machine)
        self.until(lambda: self.lab.job_of(case) != job)
        assert self.at_gate(case).pid != job.pid
        self.finish(case)
        self.until(self.lab.broker_is_in_use)

    @contextmanager
    def readers_at_work(self):
        """Answers are on their way as the fault strikes, and more get through after it."""
        self.until(lambda: all(reader.has_answer_ready for reader in self.panel.readers))
        self.panel.allow(ANSWERS)
        yield
        self.panel.allow(ANSWERS)
        self.until(lambda: len(self.panel.acknowledged) == self.panel.allowed)

    def failed_request(self):
        """Has answers sent during an outage, and gives the status of a request that failed."""
        earlier = len(self.panel.failures)
        self.panel.allow(ANSWERS)
        return self.until(lambda: self.panel.failures[earlier:])[-1]

    def at_gate(self, case):
        """The case's job, once the worker that holds it is in the middle of it."""

        def waiting():
            job = self.lab.job_of(case)
            return job.status == "leased" and job.pid in self.gate.arrivals(case) and job

        return self.until(waiting)

    def finish(self, case):
        self.gate.release(case)
        self.until(lambda: self.lab.job_of(case).status == "done")

    def machine_of(self, job):
        (machine,) = (each for each in self.machines if each.pid == psutil.Process(job.pid).ppid())
        return machine

    def until(self, condition):
        """Fails at once if a reader has been refused, or a command has ended by itself."""

        def checked():
            self.panel.have_finished()
            assert all(command.poll() is None for command in [*self.machines, self.sweeper])
            return condition()

        return wait_until(checked)
