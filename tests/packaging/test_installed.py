"""The project as its users get it. Each new environment borrows this one's dependencies, so no network is needed."""

import shutil
import site
import subprocess
import sys
import venv
import zipfile
from pathlib import Path

import pytest

from tests.evalsite.operations.visiting import Visitor
from tests.support import processes
from tests.support.linear import LinearProblem
from tests.support.servers import find_program

ROOT = Path(__file__).parents[2]
PACKAGES = ("adjudication", "evalsite", "solver")
OFFLINE = ["--quiet", "--no-index", "--no-deps", "--no-build-isolation", "--no-cache-dir"]
LEFT_OUT = shutil.ignore_patterns("__pycache__", ".*")


def call(*command, folder):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=processes.PATIENCE)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def copy_source(folder):
    """Only what a Docker build is given."""
    for line in (ROOT / ".dockerignore").read_text().splitlines():
        if line.startswith("!") and (ROOT / line[1:]).is_dir():
            shutil.copytree(ROOT / line[1:], folder / line[1:], ignore=LEFT_OUT)
        elif line.startswith("!"):
            shutil.copy(ROOT / line[1:], folder)
    return folder


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return copy_source(tmp_path_factory.mktemp("source"))


@pytest.fixture(scope="module")
def wheel(source):
    call(sys.executable, "-m", "pip", "wheel", *OFFLINE, "--wheel-dir", "dist", ".", folder=source)
    return next(source.glob("dist/*.whl"))


@pytest.fixture(scope="module")
def git_url(tmp_path_factory):
    folder, git = copy_source(tmp_path_factory.mktemp("repository")), find_program("git", "COUNTERPROOF_GIT")
    shutil.copy(ROOT / ".gitignore", folder)
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false"]
    for step in (["init"], ["add", "."], [*author, "commit", "--message", "All"]):
        call(git, *step, folder=folder)
    return f"git+{folder.as_uri()}"


def test_the_wheel_holds_every_file_of_the_packages_and_nothing_else(source, wheel):
    files = [path for name in PACKAGES for path in (source / name).rglob("*") if path.is_file()]
    with zipfile.ZipFile(wheel) as archive:
        held = {name for name in archive.namelist() if ".dist-info/" not in name}
    assert held == {path.relative_to(source).as_posix() for path in files}
    assert all(any(f"/{kind}/" in name for name in held) for kind in ("templates", "static", "migrations"))


@pytest.mark.parametrize("origin", ["wheel", "git_url"])
def test_it_runs_a_campaign_and_serves_styled_pages(origin, request, installation, tmp_path, monkeypatch):
    programs = install(request.getfixturevalue(origin), tmp_path / "environment")
    monkeypatch.setattr(processes, "COMMAND", str(programs / "counterproof"))
    monkeypatch.chdir(tmp_path)
    run_and_serve(installation, tmp_path)


def install(requirement, folder):
    venv.create(folder, symlinks=True)
    # A folder that is named in this way has its own .pth files ignored, and with them the editable checkout.
    (next(folder.glob("lib/*/site-packages")) / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    python = folder / "bin" / "python"
    call(python, "-m", "pip", "install", *OFFLINE, "--ignore-installed", requirement, folder=folder)
    places = call(python, "-c", f"for name in {PACKAGES}: print(__import__(name).__file__)", folder=folder)
    assert all(Path(place).is_relative_to(folder) for place in places.splitlines())
    return python.parent


def run_and_serve(installation, folder):
    problem = LinearProblem.random()
    done = installation.call("run", problem.write(folder), "--out", folder / "out", "--workers", 1)
    assert done.returncode == 0, done.stderr
    assert [row["state"] for row in processes.read_table(folder / "out/cases.csv")] == problem.states(0.04)
    assert "<style" in (folder / "out/report.html").read_text()

    with installation.serve("--workers", 0) as (_, link):
        visitor = Visitor(link)
        for page in (visitor.sign_in(link), visitor.ask("/campaigns/1/"), visitor.ask("/status/")):
            assert page.status == 200 and "Sign out" in page.text and visitor.is_styled(page)
