"""A stage, a transform or an attack is one file. The three in docs/extending.md are added, and nothing else."""

import importlib
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from django.contrib.auth.models import User

from evalsite.audit.bundles.exporting.writing import write_bundle
from evalsite.audit.checking.auditing import audit
from evalsite.campaigns import lifecycle
from evalsite.campaigns.inputs import drafts
from solver.attacks import ATTACKS
from solver.campaign_file import read_campaign_file, write_campaign_file
from solver.catalogue import Catalogue
from solver.system import STAGES
from solver.threats.transforms import TRANSFORMS
from tests.evalsite.setup.pages import resubmit, submit, url
from tests.support import campaigns as bars
from tests.support.processes import read_table

ROOT = Path(__file__).parent.parent
MODULES = re.findall(
    r"```python\n# (solver/\S+\.py)\n(.*?)```", (ROOT / "docs/extending.md").read_text(), re.S
)
UNTURNED = {"family": "semantic", "transforms": [{"kind": "rotate", "degrees": [0, 0], "grid": 1}]}
WEB_PROCESS = """
import gc, sys, django
django.setup()
import evalsite.urls
from solver.catalogue import Catalogue
kinds = {kind for each in gc.get_objects() if type(each) is Catalogue for kind in each}
assert {"jpeg", "rotate", "apgd"} <= kinds and "torch" not in sys.modules
"""


@pytest.fixture(scope="module", autouse=True)
def added(tmp_path_factory):
    """Each package gains a second folder, so that the checkout stays as it is."""
    root = tmp_path_factory.mktemp("parts")
    for name, source in MODULES:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(source)
    with pytest.MonkeyPatch.context() as patch:
        for catalogue in (STAGES, TRANSFORMS, ATTACKS):
            assert len(catalogue), "filled first, so that this is what comes back"
            package = importlib.import_module(catalogue.package)
            patch.setattr(
                package, "__path__", [*package.__path__, str(root / package.__name__.replace(".", "/"))]
            )
            patch.setattr(catalogue, "_parts", Catalogue(catalogue.base, catalogue.package)._parts)
        patch.setattr(lifecycle, "wake_workers", lambda: None)
        yield


@pytest.fixture
def evaluator(db, client):
    client.force_login(user := User.objects.create_user("evaluator"))
    return user


def add_in_the_form(client, draft, step, place, kind, settings):
    page = submit(client, url(step, draft), {f"{place}:add": kind}, htmx=True)
    assert all(f'name="{name}"' in page.text for name in settings)
    assert resubmit(client, page, settings).status_code == 302
    draft.refresh_from_db()


def audited(draft, evaluator, folder):
    """The states and the report of the draft, whose campaign file must say the same as its form."""
    protocol = drafts.protocol_of(draft)
    assert read_campaign_file(write_campaign_file(protocol).encode()).document() == protocol.document()
    write_bundle(bars.finish(lifecycle.launch(draft, evaluator)), folder)
    found = audit(folder)
    assert found.passed and found.account.counts["witnesses"], found.account.problems
    return [row["state"] for row in read_table(folder / "cases.csv")], (folder / "report.html").read_text()


def test_a_stage_and_an_attack(client, evaluator, tmp_path):
    """Squared, a bar of brightness b keeps a lead of (b - 0.1)^2 - 0.1^2, which is below 0 for b under 0.2."""
    draft = bars.make_draft(evaluator, search={"methods": ["attack"], "diagnostics": False})
    add_in_the_form(client, draft, "setup-system", "system.stages", "gamma", {"system.stages.0.power": "2"})
    add_in_the_form(
        client, draft, "setup-threat", "search.attacks", "flips", {"search.attacks.0.queries": "600"}
    )
    states, report = audited(draft, evaluator, tmp_path / "bundle")
    assert states == [state.replace("certified", "unbroken") for state in bars.LINF_STATES]
    assert "gamma" in report and "600 single flips" in report


def test_a_transform(client, evaluator, tmp_path):
    """Plain grey is a tie, which the model gives to its first class. So only the upright bar fails."""
    draft = bars.make_draft(evaluator, UNTURNED, bars.ROTATION_CASES)
    add_in_the_form(
        client, draft, "setup-threat", "threat.transforms", "fade", {"threat.transforms.1.share.1": "1"}
    )
    states, report = audited(draft, evaluator, tmp_path / "bundle")
    assert states == ["unbroken", "contested", "clean_failure"]
    assert "fading by up to 1" in report.lower()


def test_the_web_process_knows_every_part_without_torch():
    environment = os.environ | {"DJANGO_SETTINGS_MODULE": "tests.support.settings"}
    subprocess.run([sys.executable, "-c", WEB_PROCESS], cwd=ROOT, env=environment, check=True)
