"""The real commands. Rows are compared through the databases' own drivers."""

import json
import os
import resource
import signal
import subprocess
import sys
from contextlib import closing
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.db.models import DateTimeField

from tests.evalsite.keeping.packing import forged, members_of
from tests.support.linear import LinearProblem
from tests.support.processes import COMMAND, Installation, read_table, wait_until

LEFT_OUT = {
    *("django_session", "accounts_signinlink", "accounts_resetlink", "accounts_guess"),
    *("campaigns_presence", "campaigns_upload"),
}
TABLES = {model._meta.db_table: model for model in apps.get_models(include_auto_created=True)}


def succeed(installation, *arguments):
    done = installation.call(*arguments)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def refusal(installation, *arguments):
    done = installation.call(*arguments)
    assert done.returncode == 2 and "Traceback" not in done.stderr, done.stderr
    return done.stderr


def act(installation, *arguments):
    command = [sys.executable, "-m", "tests.evalsite.keeping.lab", *map(str, arguments)]
    environment = installation.environment | {"DJANGO_SETTINGS_MODULE": "evalsite.settings"}
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def comparable(field, value):
    """SQLite has times as text, and durations as microseconds."""
    if isinstance(field, DateTimeField) and isinstance(value, str):
        return datetime.fromisoformat(value).replace(tzinfo=UTC)
    return value // timedelta(microseconds=1) if isinstance(value, timedelta) else value


def rows_in(installation):
    found = {}
    with closing(installation.connect()) as database:
        for table, model in TABLES.items():
            fields = model._meta.local_concrete_fields
            columns = ", ".join(f'"{field.column}"' for field in fields)
            rows = database.execute(f"SELECT {columns} FROM {table}").fetchall()
            found[table] = {tuple(map(comparable, fields, row)) for row in rows}
    return found


def files_in(installation):
    return {path.name: path.read_bytes() for path in (installation.home / "artifacts").glob("??/*")}


@pytest.fixture(scope="module")
def used_installation(tmp_path_factory):
    folder = tmp_path_factory.mktemp("used")
    laptop = Installation(folder / "home")
    numbers = act(laptop, "fill", folder)
    succeed(laptop, "backup", f"{folder}/backups/")
    (backup,) = (folder / "backups").iterdir()
    return SimpleNamespace(laptop=laptop, backup=backup, **numbers)


def test_an_installation_moves_to_postgresql_and_back_with_every_row_and_goes_on_working(
    used_installation, team_installation, installation, tmp_path
):
    used = used_installation
    held = rows_in(used.laptop)
    assert held["django_session"] and held["campaigns_upload"] and held["adjudication_judgment"]
    assert used.backup.stat().st_mode & 0o777 == 0o600

    succeed(team_installation, "restore", used.backup)
    succeed(team_installation, "backup", tmp_path / "team.tar")
    succeed(installation, "restore", tmp_path / "team.tar")
    for restored in (team_installation, installation):
        assert rows_in(restored) == held | {table: set() for table in LEFT_OUT}
        assert files_in(restored) == files_in(used.laptop) != {}
        found = act(restored, "carry-on", used.judged)
        assert found.pop("newly_settled") > 0
        assert found == {
            "signed_in": "evaluator",
            "next_campaign": used.deleted + 1,
            "chain_faults": [],
            "artifacts": ["sound"],
        }


def test_a_backup_taken_during_a_run_resumes_and_passes_the_audit(installation, team_installation, tmp_path):
    """The run is frozen while a job is held, so that it cannot end before the backup has been taken."""
    source, target, problem = installation, team_installation, LinearProblem.random(count=160)
    file = problem.write(tmp_path, more="[search]\ndiagnostics = false")
    statuses = "SELECT DISTINCT status FROM campaigns_job"

    def freeze_midway(run):
        if {("done",), ("leased",)} <= set(source.query(statuses)):
            os.killpg(run.pid, signal.SIGSTOP)
            if ("leased",) in source.query(statuses):
                return True
            os.killpg(run.pid, signal.SIGCONT)
        assert run.poll() is None
        return False

    with source.start("run", file, "--out", tmp_path / "never", "--workers", 1) as run:
        wait_until(lambda: freeze_midway(run))
        succeed(source, "backup", tmp_path / "midway.tar")

    assert "Work on 1 campaign goes on" in succeed(target, "restore", tmp_path / "midway.tar")
    assert set(target.query(statuses)) == {("done",), ("queued",)}
    kept = target.query("SELECT id, sha256 FROM campaigns_logentry ORDER BY id")
    succeed(target, "run", file, "--out", tmp_path / "out", "--workers", 1)
    assert [row["state"] for row in read_table(tmp_path / "out/cases.csv")] == problem.states(0.04)
    assert target.query("SELECT id, sha256 FROM campaigns_logentry ORDER BY id")[: len(kept)] == kept
    assert target.query("SELECT count(*) FROM campaigns_campaign") == [(1,)]
    succeed(target, "audit", tmp_path / "out", "--workers", 1)


def test_an_installation_in_use_is_not_restored_into(used_installation):
    laptop = used_installation.laptop
    before = rows_in(laptop)
    assert "in use (it has campaigns)" in refusal(laptop, "restore", used_installation.backup)
    assert rows_in(laptop) == before


def test_a_restore_that_fails_midway_leaves_the_installation_as_it_was(
    used_installation, each_installation, tmp_path
):
    """The hashes are right, so the fault shows only once the tables have been replaced and filled."""
    orphans = members_of(used_installation.backup)
    del orphans["rows/campaigns.job/000001.jsonl.gz"]
    (tmp_path / "orphans.tar").write_bytes(forged(orphans))
    succeed(each_installation, "signin")
    before = rows_in(each_installation)
    assert "rows that this database refuses" in refusal(
        each_installation, "restore", tmp_path / "orphans.tar"
    )
    assert rows_in(each_installation) == before and len(before["auth_user"]) == 1
    assert files_in(each_installation) == {}
    assert "take the place of" in succeed(each_installation, "restore", used_installation.backup)


def test_a_full_disk_leaves_no_backup(used_installation, tmp_path):
    half = used_installation.backup.stat().st_size // 2
    done = subprocess.run(
        [COMMAND, "backup", tmp_path / "full.tar"],
        env=used_installation.laptop.environment,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (half, half)),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 2 and "no backup was made. Free some space" in done.stderr, done.stderr
    assert list(tmp_path.iterdir()) == []


def release(folder, name, field, migrations):
    """The product with one more app, whose table has this field. Returns the variables that run it."""
    app = folder / name / "notes"
    (app / "migrations").mkdir(parents=True)
    (app / "__init__.py").touch()
    (app / "migrations/__init__.py").touch()
    (app / "models.py").write_text(
        f"from django.db.models import *\nclass Note(Model): {field} = TextField()"
    )
    for number, (after, operations) in enumerate(migrations, start=1):
        (app / f"migrations/000{number}.py").write_text(
            "from django.db import migrations as m, models\n"
            f"class Migration(m.Migration): dependencies = {after}; operations = [{operations}]"
        )
    (app.parent / "release.py").write_text("from evalsite.settings import *\nINSTALLED_APPS += ['notes']")
    return {"PYTHONPATH": str(app.parent), "DJANGO_SETTINGS_MODULE": "release"}


FIRST = (
    [],
    "m.CreateModel('Note', [('id', models.BigAutoField(primary_key=True)), ('old', models.TextField())]),"
    """m.RunSQL("INSERT INTO notes_note (old) VALUES ('kept')")""",
)
SECOND = (
    [("notes", "0001")],
    "m.RenameField('Note', 'old', 'new'), m.RunSQL('UPDATE notes_note SET new = upper(new)')",
)


def test_a_later_release_restores_and_upgrades_an_earlier_ones_backup(
    used_installation, each_installation, tmp_path
):
    earlier, later = Installation(tmp_path / "earlier"), each_installation
    earlier.environment |= release(tmp_path, "one", "old", [FIRST])
    later.environment |= release(tmp_path, "two", "new", [FIRST, SECOND])
    assert "have been upgraded" in succeed(earlier, "restore", used_installation.backup)
    succeed(earlier, "backup", tmp_path / "earlier.tar")
    assert "have been upgraded" in succeed(later, "restore", tmp_path / "earlier.tar")
    assert later.query("SELECT id, new FROM notes_note") == [(1, "KEPT")]
    assert rows_in(later) == rows_in(earlier)
    told = refusal(Installation(tmp_path / "oldest"), "restore", tmp_path / "earlier.tar")
    assert "newer release" in told and "notes.0001" in told
