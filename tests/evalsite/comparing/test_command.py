"""`counterproof run` in this process, with its jobs done where it would wait for workers."""

import argparse
import json
from contextlib import nullcontext
from dataclasses import replace
from types import SimpleNamespace

import pytest

from evalsite import installation
from evalsite.artifacts import store
from evalsite.audit.bundles.exporting.writing import write_bundle
from evalsite.campaigns.amending import replay
from evalsite.campaigns.bridge import reuse
from evalsite.campaigns.models import Campaign
from evalsite.commands import audit, run
from evalsite.commands.running import following
from evalsite.workers import runner
from solver.errors import InputError
from tests.evalsite.pages.conftest import signed_in
from tests.evalsite.pages.looking import url, words
from tests.support import campaigns, readers
from tests.support.linear import LinearProblem
from tests.support.processes import read_table

TURNS = """
system.model = "new.onnx"
data = { inputs = "bars.npz", classes = ["across", "down", "blank"] }
threat = { family = "semantic", transforms = [{ kind = "rotate", degrees = [0, 90], grid = 2 }] }
validity = { reads = 1, sampled_cases = 0, controls = 0 }
"""


@pytest.fixture
def call(db, monkeypatch, capsys):
    """Gives the exit status and what was printed."""
    pool = SimpleNamespace(begin=lambda _: None, tend=lambda: runner.drain("here:1"))
    monkeypatch.setattr(run, "WorkerPool", lambda _: nullcontext(pool))
    monkeypatch.setattr(installation, "prepare", lambda: None)
    monkeypatch.setattr(following, "POLL_SECONDS", 0)

    def call(*arguments, command=run):
        parser = argparse.ArgumentParser()
        command.add_arguments(parser)
        return command.run(parser.parse_args(map(str, arguments))), capsys.readouterr().out

    return call


def test_the_gate_decides_the_exit_status_after_the_bundle_is_written(call, tmp_path, capsys):
    problem, out = LinearProblem.random(count=8), tmp_path / "out"
    certified, broken = (problem.states(0.04).count(state) for state in ("certified", "broken"))
    start = problem.write(tmp_path), "--out", out
    with pytest.raises(SystemExit, match="2"):
        call(*start, "--max-broken", 5)
    assert "Write 5% or 5cases" in capsys.readouterr().err and not Campaign.objects.exists()

    status, printed = call(*start, "--min-certified", (certified + 1) / 8)
    assert status == 1 and f"Gate FAILED: needed at least {certified + 1} of 8" in printed
    assert len(read_table(out / "cases.csv")) == 8
    assert call(*start, "--min-certified", certified / 8, "--max-broken", f"{100 * broken / 8}%")[0] == 0
    assert call(*start, "--min-certified", 0, "--max-broken", f"{broken - 1}cases")[0] == 1
    assert Campaign.objects.get().log.filter(event="finish").count() == 1


def test_a_bundle_is_replayed_before_the_gate(call, tmp_path):
    problem, old, new = LinearProblem.random(count=8), tmp_path / "old.zip", tmp_path / "new"
    call(problem.write(tmp_path), "--out", old)
    search = '[search]\nmethods = ["attack"]\nmax_passes = 1\ndiagnostics = false'
    start = replace(problem, bias=problem.bias + 1).write(tmp_path, more=search), "--out", new
    for wrong in (tmp_path / "absent", new):
        with pytest.raises(InputError, match="--replay"):
            call(*start, "--replay", wrong)
    assert Campaign.objects.count() == 1

    assert call(*start, "--max-broken", 0)[0] == 0
    assert call(*start, "--max-broken", 0, "--replay", old)[0] == 1
    is_broken = [row["state"] == "broken" for row in read_table(new / "cases.csv")]
    assert is_broken == [state == "broken" for state in problem.states(0.04)]
    assert "no amendment is made" in call(*start, "--replay", old)[1]


def test_judgments_reused_from_a_bundle_pass_the_audit_and_count_once(call, rotate, lean, tmp_path):
    old, out = rotate(reads=1), tmp_path / "out"
    readers.read_all(old, readers.enlist(old, 3), readers.script(candidates=campaigns.DOWN))
    write_bundle(old, tmp_path / "old")
    (tmp_path / "new.onnx").write_bytes(store.read(lean(0.01).artifact_id))
    (tmp_path / "bars.npz").write_bytes(campaigns.data_bytes(campaigns.ROTATION_CASES[:1]))
    (tmp_path / "new.toml").write_text(TURNS)

    status, printed = call(tmp_path / "new.toml", "--out", out, "--replay", tmp_path / "old")
    assert status == 0 and "It reused 3 judgments" in printed
    assert [row["state"] for row in read_table(out / "cases.csv")] == ["unbroken"]
    origins = [json.loads(row["reused"]) for row in read_table(out / "study/judgments.csv")]
    assert [each["protocol_sha256"] for each in origins] == [old.protocol_sha256] * 3
    status, printed = call(out, command=audit)
    assert status == 0, printed

    _, imported, new = Campaign.objects.order_by("pk")
    administrator = signed_in("the-administrator", is_superuser=True)
    assert "They share 1 case" in words(administrator.get(url("comparison", imported, new.pk)))
    assert administrator.get(url("replay", imported)).status_code == 404
    with pytest.raises(InputError, match="read-only"):
        replay.start(imported, old, None)

    stricter = rotate(0.02, reads=2)
    for source in (old, imported):
        replay.start(stricter, source, None)
    assert reuse.reused_count(stricter) == 1, "one read, under two accounts"
