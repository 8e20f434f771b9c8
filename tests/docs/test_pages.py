"""What the manual points to is there."""

import re

import pytest

from solver.reference import reference
from tests.docs.blocks import DOCS, PAGES, README, ROOT, name_of, prose_of


def anchors_of(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def leads_somewhere(page, link):
    file, _, anchor = link.partition("#")
    target = page.parent / file if file else page
    return target.exists() and (not anchor or anchor in anchors_of(target))


def test_the_page_of_keys_matches_the_records():
    assert (ROOT / "docs/keys.md").read_text() == reference(), (
        "run: python -m solver.reference > docs/keys.md"
    )


def test_the_readme_lists_every_page():
    _, _, table = README.read_text().partition("## Manual")
    assert [page.name for page in DOCS if f"(docs/{page.name})" not in table] == []


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_to_files_and_headings(page):
    links = re.findall(r"\]\((?!https?:)([^)]+)\)", prose_of(page))
    assert [link for link in links if not leads_somewhere(page, link)] == []


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_the_source_files_that_it_names_exist(page):
    paths = re.findall(
        r"`((?:solver|evalsite|adjudication|tests|scripts|benchmarks)/[\w/.-]*)`", prose_of(page)
    )
    assert [path for path in paths if not any((top / path).exists() for top in (ROOT, ROOT / "tests"))] == []
