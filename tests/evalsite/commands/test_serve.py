import os
import signal
import socket

import psutil

from tests.support.processes import has_ended, wait_until

SOME_RESULTS = {(1, "certified"), (1, "broken"), (2, "contested"), (4, "unbroken")}


def test_the_demo_runs_once_and_ctrl_c_stops_everything(installation):
    with installation.serve("--demo", "--workers", 2) as (process, _):
        wait_until(
            lambda: set(installation.query("SELECT campaign_id, state FROM campaigns_case")) >= SOME_RESULTS
        )
        family = psutil.Process(process.pid).children(recursive=True)
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait(60) == 0
        wait_until(lambda: all(map(has_ended, family)))

    with installation.serve("--demo", "--workers", 0):
        assert (
            installation.query("SELECT trial_of_id FROM campaigns_campaign ORDER BY id")
            == [(None,)] * 3 + [(3,)] * 2
        )


def test_a_port_in_use_is_a_clear_error(installation):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = installation.call("serve", "--port", taken.getsockname()[1])
    assert (done.returncode, "Choose another --port" in done.stderr, "Traceback" in done.stderr) == (
        2,
        True,
        False,
    )
