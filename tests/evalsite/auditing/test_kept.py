"""Bundles that earlier releases wrote must pass for ever. They are of tiny campaigns, with scripted readers.

So a change to the report's wording or style fails here until `RENDERER` rises. Never replace a released one.
"""

import shutil
from pathlib import Path

import pytest

from evalsite.audit.checking.auditing import audit
from evalsite.audit.reporting.document import RENDERER
from evalsite.bundle_format.layout import FORMAT

KEPT = Path(__file__).with_name("kept")


@pytest.mark.parametrize("path", sorted(KEPT.glob("*.zip")), ids=lambda path: path.stem)
def test_a_kept_bundle_still_passes(path):
    problems = list(map(str, audit(path).account.problems))
    assert problems == [], "If only the report's wording or style has changed, raise RENDERER."


@pytest.mark.parametrize("name", ["amended", "judged"])
def test_one_is_kept_of_this_format_and_renderer(genuine, tmp_path, name):
    kept = KEPT / f"{name}-format-{FORMAT}-renderer-{RENDERER}.zip"
    if not kept.exists():
        made = shutil.make_archive(tmp_path / kept.stem, "zip", genuine(name))
        pytest.fail(f"Copy {made} to {KEPT}, beside the older ones.")
