import re
from pathlib import Path

import pytest

from solver.campaign_file import read_campaign_file
from solver.reference import reference

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_page_of_keys_matches_the_records():
    assert (ROOT / "docs/keys.md").read_text() == reference(), (
        "run: python -m solver.reference > docs/keys.md"
    )


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text()] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_whole_campaign_files_in_the_docs_are_valid():
    blocks = [
        block for page in PAGES for block in re.findall(r"```toml\n(.*?)```", page.read_text(), re.DOTALL)
    ]
    families = {read_campaign_file(block.encode()).threat.family for block in blocks if "[system]" in block}
    assert {"linf", "semantic"} <= families
