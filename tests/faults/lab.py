"""An installation whose parts run as separate commands, as they would on several machines."""

import json
import os
import signal
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import psutil

from tests.support.processes import PATIENCE, family_of, wait_until
from tests.support.servers import free_port

LEASE_SECONDS = 4


@dataclass(frozen=True)
class Job:
    status: str
    token: int
    worker: str
    cases: list

    @property
    def pid(self):
        return int(self.worker.split(":")[1])


class Lab(ExitStack):
    def __init__(self, installation):
        super().__init__()
        self.installation, self.query, self.port = installation, installation.query, free_port()
        installation.environment["COUNTERPROOF_LEASE_SECONDS"] = str(LEASE_SECONDS)

    def launch(self, file):
        """The study's token, and each reader's cookies."""
        command = [sys.executable, "-m", "tests.faults.campaign", file]
        environment = self.installation.environment | {"DJANGO_SETTINGS_MODULE": "evalsite.settings"}
        return json.loads(subprocess.check_output(command, env=environment, timeout=PATIENCE))

    def start(self, *arguments):
        return self.enter_context(self.installation.start(*arguments))

    def start_web(self):
        self.web = self.start("web", "--port", self.port, "--web-processes", 1)

    def jobs(self):
        """Those that give results. One that was split up has made way for its halves."""
        columns = "status, token, worker, CAST(indexes AS text)"
        rows = self.query(f"SELECT {columns} FROM campaigns_job WHERE kind = 'screen' AND status != 'failed'")
        return [Job(*row, json.loads(cases)) for *row, cases in rows]

    def job_of(self, case):
        (job,) = (job for job in self.jobs() if case in job.cases)
        return job

    def freeze(self, command):
        """SQLite has one write lock, and nobody could go on if the frozen process had it."""
        with self.installation.write_locks():
            os.killpg(command.pid, signal.SIGSTOP)
            wait_until(lambda: all(each.status() == psutil.STATUS_STOPPED for each in family_of(command)))

    @contextmanager
    def campaign_lock(self):
        with self.installation.connect() as database:
            database.execute("SELECT id FROM campaigns_campaign FOR NO KEY UPDATE")
            yield

    def sessions_of(self, pid):
        """What PostgreSQL says that each of the process's connections is doing."""
        ports = {each.laddr.port for each in psutil.Process(pid).net_connections("tcp")}
        doing = "CASE wait_event_type WHEN 'Lock' THEN 'waiting for a lock' ELSE state END"
        rows = self.query(f"SELECT client_port, {doing} FROM pg_stat_activity")
        return {state for port, state in rows if port in ports}

    def wipe_broker(self):
        if redis := self.installation.redis:
            redis.wipe()
            redis.start()
        else:
            (self.installation.home / "broker.sqlite3").unlink()

    def broker_is_in_use(self):
        if redis := self.installation.redis:
            with redis.client() as client:
                return any(each["cmd"] == "brpop" for each in client.client_list())
        path = self.installation.home / "broker.sqlite3"
        return path.exists() and path.stat().st_size > 0
