import os
import shutil
from pathlib import Path

import pytest

from tests.support.processes import Installation

ROOT = Path(__file__).parent.parent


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
        monkeypatch.setattr("evalsite.campaigns.work.leases.HEARTBEAT_SECONDS", 3600)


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

    names = [os.environ.get("COUNTERPROOF_CHROMIUM", ""), "chromium", "chromium-browser", "google-chrome"]
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        pytest.skip("no Chromium on PATH: install it, or set COUNTERPROOF_CHROMIUM")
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
        yield chromium
        chromium.close()


@pytest.fixture
def installation(tmp_path):
    """The real command, with an empty home of its own."""
    return Installation(tmp_path / "home")
