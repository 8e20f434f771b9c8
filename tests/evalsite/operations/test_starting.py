from contextlib import ExitStack

import pytest

from evalsite import home, installation
from evalsite.operations import services
from solver.errors import InputError
from tests.evalsite.operations.composing import LAUNCH
from tests.support.linear import LinearProblem
from tests.support.processes import PATIENCE, Installation, wait_until

WAITING = """
    SELECT count(*) FROM pg_locks JOIN pg_database ON database = pg_database.oid
    WHERE locktype = 'advisory' AND NOT granted AND datname = current_database()
"""


def test_machines_that_start_at_once_take_turns_to_migrate(team_installation, tmp_path):
    first, second = team_installation, Installation(tmp_path / "second")
    first.environment["COUNTERPROOF_STORAGE_URL"] = tmp_path.as_uri()
    second.environment = first.environment | {"COUNTERPROOF_HOME": str(second.home)}
    with ExitStack() as stack:
        with first.connect() as gate:
            gate.execute("SELECT pg_advisory_lock(%s)", [installation.MIGRATION_LOCK])
            commands = [stack.enter_context(machine.start("signin")) for machine in (first, second)]
            wait_until(lambda: first.query(WAITING) == [(2,)])
        assert [command.wait(PATIENCE) for command in commands] == [0, 0]
    assert first.query("SELECT username FROM auth_user") == [("admin",)]
    assert set(first.query("SELECT count(*) FROM django_migrations GROUP BY app, name")) == {(1,)}


def test_a_database_that_a_newer_release_upgraded_is_left_alone(team_installation):
    with team_installation.connect() as database:
        database.execute("CREATE TABLE django_migrations (id int, app text, name text, applied timestamptz)")
        database.execute("INSERT INTO django_migrations VALUES (1, 'campaigns', '9999_later', now())")
    done = team_installation.call("sweeper")
    assert (done.returncode, "campaigns.9999_later" in done.stderr) == (2, True), done.stderr
    assert team_installation.query("SELECT 1 FROM pg_tables WHERE schemaname = 'public'") == [(1,)]


def test_a_wrong_password_is_one_message_that_does_not_repeat_it(team_installation, postgres):
    url = team_installation.environment["DATABASE_URL"]
    team_installation.environment["DATABASE_URL"] = url.replace(postgres.password, "hunter2")
    done = team_installation.call("web", "--port", 0)
    assert done.returncode == 2 and "Check DATABASE_URL" in done.stderr
    assert "hunter2" not in done.stderr and "Traceback" not in done.stderr


def test_a_web_server_without_the_teams_storage_does_not_start(team_installation, tmp_path):
    launch = LAUNCH.format(str(LinearProblem.random().write(tmp_path)))
    done = team_installation.call(
        "shell", "-c", f"from evalsite import installation; installation.prepare(); {launch}"
    )
    assert done.returncode == 0, done.stderr
    team_installation.environment["COUNTERPROOF_HOME"] = str(tmp_path / "another-machine")
    done = team_installation.call("web", "--port", 0)
    assert (done.returncode, "COUNTERPROOF_STORAGE_URL" in done.stderr) == (2, True), done.stderr


def test_the_operators_own_options_win():
    options = services.database_at("postgres://db/name?connect_timeout=30")["OPTIONS"]
    assert options == services.PATIENCE | {"connect_timeout": 30}


@pytest.mark.parametrize("url", ["mysql://a:hunter2@db/x", "postgres://a:hunter2#@db:x/y", "hunter2"])
@pytest.mark.parametrize(
    ("read", "name"), [(services.database_at, "DATABASE_URL"), (services.broker_at, "CELERY_BROKER_URL")]
)
def test_a_bad_address_is_refused_by_name(read, name, url):
    with pytest.raises(InputError, match=name) as refusal:
        read(url)
    assert "hunter2" not in str(refusal.value)


def test_the_secret_key_is_the_operators_or_the_homes_own(tmp_path):
    key = "0123456789abcdef" * 4
    (tmp_path / "given").write_text(f"{key}\n")
    assert home.secret_key(tmp_path, {home.KEY: key}) == key
    assert home.secret_key(tmp_path, {home.KEY_FILE: str(tmp_path / "given")}) == key
    assert home.secret_key(tmp_path, {}) == home.secret_key(tmp_path, {}) != key
    assert (tmp_path / "secret-key").stat().st_mode & 0o077 == 0
    for bad in ({home.KEY: "changeme"}, {home.KEY: "a" * 64}, {home.KEY_FILE: str(tmp_path / "absent")}):
        with pytest.raises(InputError, match=home.KEY):
            home.secret_key(tmp_path, bad)
