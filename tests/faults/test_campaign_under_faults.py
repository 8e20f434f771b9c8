"""One campaign, with readers at work, goes through every fault in turn."""

from collections import Counter
from contextlib import ExitStack

import pytest

from evalsite.workers import identity, runner
from tests.faults import campaign
from tests.faults.gate import Gate
from tests.faults.lab import Lab
from tests.faults.panel import Panel
from tests.faults.storm import Storm
from tests.support import readers
from tests.support.processes import Installation
from tests.support.servers import Postgres, Redis

# A worker is kept waiting at each of these cases, which lie in different jobs, until its fault has struck.
KILLED, FROZEN, WEB, DATABASE, BROKER = 25, 29, 41, 49, 61
JUDGMENTS = """
    SELECT lease.token, judgment.answer FROM adjudication_judgment AS judgment
    JOIN adjudication_lease AS lease USING (item_id, reader_id, attempt)
"""


@pytest.fixture(params=["laptop", "team"])
def lab(request, tmp_path):
    with ExitStack() as running:
        servers = [running.enter_context(kind()) for kind in (Postgres, Redis) if request.param == "team"]
        yield running.enter_context(Lab(Installation(tmp_path / "home", *servers)))


@pytest.fixture
def calm_states(db, tmp_path):
    """In this process, with one worker and one reader at a time."""
    calm, panel = campaign.launch(campaign.write(tmp_path / "calm", gated=False))
    runner.drain(identity.worker_name())
    readers.read_all(
        calm, panel, lambda item: campaign.answer_to(item.stimulus.content, item.reference.content)
    )
    return list(calm.cases.order_by("index").values_list("state", flat=True))


def blow(storm, has_database_server):
    storm.kill_worker(KILLED)
    freeze = storm.freeze_machine_in_transaction if has_database_server else storm.freeze_machine
    freeze(FROZEN, busy_with=KILLED)
    storm.restart_web_server(WEB)
    if has_database_server:
        storm.crash_database(DATABASE)
    else:
        storm.gate.release(DATABASE)
    storm.wipe_broker_and_kill_machine(BROKER)
    storm.panel.allow(10_000)
    storm.until(storm.panel.have_finished)


def test_faults_change_no_state_and_lose_no_judgment(lab, calm_states, tmp_path):
    installation, gate = lab.installation, Gate(tmp_path / "gate", campaign.PROBLEM.images)
    installation.environment |= gate.environment
    with Panel(lab.port, **lab.launch(campaign.write(tmp_path / "files", gated=True))) as panel:
        for case in (KILLED, FROZEN, WEB, DATABASE, BROKER):
            gate.hold(case)
        blow(Storm(lab, gate, panel), has_database_server=installation.postgres is not None)

    assert lab.query("SELECT status FROM campaigns_campaign") == [("finished",)]
    states = [state for (state,) in lab.query('SELECT state FROM campaigns_case ORDER BY "index"')]
    assert states == calm_states
    assert {"broken", "unbroken"} <= set(calm_states) and not {"contested", "error"} & set(calm_states)
    assert sorted(case for job in lab.jobs() for case in job.cases) == list(range(len(calm_states)))
    assert set(Counter(lab.query("SELECT case_id, method FROM campaigns_attempt")).values()) == {1}
    assert lab.query("SELECT error FROM campaigns_job WHERE error != ''") == []
    assert sorted(lab.query(JUDGMENTS)) == sorted(panel.acknowledged)
    assert set(panel.failures) <= {None, 503}

    assert installation.call("export", 1, "--out", tmp_path / "bundle").returncode == 0
    audit = installation.call("audit", tmp_path / "bundle", "--workers", 1)
    assert audit.returncode == 0, audit.stdout
