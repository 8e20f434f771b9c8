import gc
import os
import random
import signal
from pathlib import Path
from types import SimpleNamespace

import pytest
from django.conf import settings

from evalsite.cli import collect_less_often
from tests.support.processes import Installation
from tests.support.servers import HOST, Postgres, Redis, Seaweed, find_program
from tests.support.watching import WatchedBrowser

ROOT = Path(__file__).parent.parent
CHANCE = random.Random()
SLOWEST = (
    "tests/faults/",
    "tests/browser/",
    "tests/evalsite/artifacts/",
    "tests/evalsite/commands/",
    "tests/packaging/",
    "tests/docs/test_running.py",
    "tests/evalsite/work/test_processes.py",
    "tests/evalsite/keeping/test_moving.py",
    "tests/evalsite/operations/test_compose.py",
    "tests/adjudication/test_reader_",
)


def pytest_configure():
    collect_less_often()
    # A shell's background commands start with Ctrl-C ignored, and would pass that on to theirs.
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_finish():
    """What has been imported stays to the end, so the collector need not look at it again."""
    gc.freeze()


def pytest_report_header():
    return f"stack: {settings.TEST_STACK}"


def pytest_sessionstart():
    """Without the servers, one line says so for the whole run."""
    if settings.TEST_STACK == "team":
        try:
            Postgres(), Redis()
        except pytest.skip.Exception as absence:
            pytest.exit(f"SKIPPED the run on PostgreSQL and Redis: {absence}", pytest.ExitCode.OK)
        except pytest.fail.Exception as absence:
            pytest.exit(str(absence), pytest.ExitCode.TESTS_FAILED)


def pytest_collection_modifyitems(items):
    """Slow files go first, so that no process is left with one at the end."""
    items.sort(key=lambda item: not item.nodeid.startswith(SLOWEST))
    if settings.TEST_STACK == "team":  # the real command has its own stack, so these would only be repeated
        items[:] = [item for item in items if not any("installation" in name for name in item.fixturenames)]


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    CHANCE.seed(item.name)


@pytest.fixture(scope="session", autouse=True)
def seeded_studies():
    """In this process, the order of items and the turns of controls are the same in every run."""
    seeded = SimpleNamespace(SystemRandom=lambda: CHANCE, randbits=CHANCE.getrandbits)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("adjudication.drawing.secrets", seeded)
        patch.setattr("adjudication.models.items.secrets", seeded)
        yield


@pytest.fixture(scope="session", autouse=True)
def one_torch_thread():
    import torch

    torch.set_num_threads(1)


@pytest.fixture(autouse=True)
def no_heartbeat_inside_a_transaction(request, monkeypatch):
    """The heartbeat has its own connection, which would wait a minute for the test's lock whenever a job is slow."""
    marker = request.node.get_closest_marker("django_db")
    commits = "transactional_db" in request.fixturenames or (marker and marker.kwargs.get("transaction"))
    if not commits:
        monkeypatch.setattr("evalsite.campaigns.jobs.leases.HEARTBEAT_SECONDS", 3600)


@pytest.fixture(scope="session")
def reference_data():
    """The folder of public models, test sets and published answers."""
    folder = Path(os.environ.get("COUNTERPROOF_REFERENCE_DATA") or ROOT.parent / "shared" / "data")
    if not folder.is_dir():
        pytest.skip("no reference data: set COUNTERPROOF_REFERENCE_DATA to its folder")
    return folder.resolve()


@pytest.fixture(scope="module")
def browser():
    """A real Chromium. Its event loop must end with the module, or Django refuses later database calls."""
    from playwright.sync_api import expect, sync_playwright

    # The headless shell is the same engine without the windows, and needs half the time.
    others, shell = ["chromium-browser", "google-chrome"], ["chromium-headless-shell"]
    program = find_program("chromium", "COUNTERPROOF_CHROMIUM", others, preferred=shell)
    quiet = [
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--disable-quic",
    ]
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
        chromium = playwright.chromium.launch(executable_path=program, args=quiet)
        expect.set_options(timeout=30_000)
        yield WatchedBrowser(chromium)
        chromium.close()


@pytest.fixture(autouse=True)
def no_surprises_in_the_browser(request):
    """A script error, a missing static file or a breach of the content security policy fails any browser test."""
    browser = request.getfixturevalue("browser") if "browser" in request.fixturenames else None
    yield
    assert not browser or browser.take_surprises() == []


@pytest.fixture
def installation(tmp_path):
    """The real command, with an empty home of its own."""
    return Installation(tmp_path / "home")


@pytest.fixture(scope="session")
def postgres():
    """Shared, like the next two: a test that stops or wipes a server starts one of its own."""
    with Postgres() as server:
        yield server


@pytest.fixture(scope="session")
def redis():
    with Redis() as server:
        yield server


@pytest.fixture(scope="session")
def seaweed():
    with Seaweed() as server:
        yield server


@pytest.fixture
def team_installation(tmp_path, postgres, redis):
    """The real command, with an empty home, PostgreSQL database and Redis database of its own."""
    return Installation(tmp_path / "team-home", postgres, redis)


@pytest.fixture(params=["laptop", "team"])
def each_installation(request):
    """Runs the test once on each stack."""
    return request.getfixturevalue("installation" if request.param == "laptop" else "team_installation")


@pytest.fixture(scope="session", autouse=True)
def stack(request):
    """With COUNTERPROOF_TEST_STACK=team, this process's own database and broker are PostgreSQL and Redis."""
    if settings.TEST_STACK == "team":
        postgres, redis = map(request.getfixturevalue, ["postgres", "redis"])
        place = {"HOST": HOST, "PORT": postgres.port, "USER": "counterproof", "PASSWORD": postgres.password}
        settings.DATABASES["default"].update(place)
        settings.CELERY_BROKER_URL = os.environ["CELERY_BROKER_URL"] = redis.new_database()
    return settings.TEST_STACK


@pytest.fixture(scope="session")
def django_db_modify_db_settings(django_db_modify_db_settings, stack):
    """The server must be up before the test database is made."""
