import html
import re

import pytest

from evalsite.campaigns.figures.funnels import funnel_of
from evalsite.campaigns.figures.outcome_counts import outcomes_of
from evalsite.campaigns.showing import gallery
from evalsite.campaigns.showing.case_filters import STEPS
from evalsite.campaigns.showing.gallery_query import gallery_query, ranges_of
from tests.evalsite.pages.looking import tiles, url, words
from tests.support import readers


def found(campaign, **filters):
    return sorted(gallery.matching(campaign, gallery_query(**filters)).values_list("index", flat=True))


def link(response, relation):
    match = re.search(rf'rel="{relation}"[^>]* href="([^"]+)"', response.text)
    return match and html.unescape(match[1])


def test_a_query_is_spelt_one_way():
    query = gallery_query(label=0, attested=False, state=["broken", "error"], basis="a & b", sample=None)
    assert query == "state=broken&state=error&label=0&basis=a+%26+b&attested=no"
    assert ranges_of([12, 3, 10, 11, 3]) == "3,10:13"
    with pytest.raises(ValueError, match="colour"):
        gallery_query(colour="red")


def test_filters_on_cases_known_by_construction(finished, auditor):
    assert found(finished, state=["broken", "clean_failure"]) == found(finished, cases="2:5") == [2, 3, 4]
    assert found(finished, frozen="certified", label=0) == found(finished, cases="0, 5") == [0, 5]
    assert found(finished, clean="wrong") == found(finished, basis="clean run") == [4]
    assert found(finished, distance_min=0, distance_max=0.11) == [2, 3]
    assert found(finished, distance_min=0.11) == found(finished, clean="unscored") == []
    assert found(finished, attested=True) == [] and len(found(finished, read_as="unread")) == 6
    assert {2, 3} <= set(found(finished, method=finished.cases.get(index=2).basis)) - {4}

    nonsense = {"cases": ["1;2", "9" * 30], "distance_max": "nan", "basis": "\x00", "sample": 1, "sort": "x"}
    page = auditor.get(url("cases", finished), nonsense)
    assert len(tiles(page)) == 6 and "were left out: basis=" in words(page)
    assert len(tiles(auditor.get(url("cases", finished), {"cases": ",".join(map(str, range(400)))}))) == 6
    controls = auditor.get(url("more-filters", finished), {"clean": ["wrong", "rejected"]}).text
    assert '"wrong,rejected" selected>Wrong or Rejected' in controls and 'value="clean run"' in controls


def test_each_count_of_cases_has_a_filter_that_finds_as_many(rotated, reader):
    assert found(rotated, awaits="readers") == [0, 1]
    readers.read_all(rotated, [reader.user])
    funnel, outcomes = funnel_of(rotated), outcomes_of(rotated)
    counts = {**vars(funnel.cases), "searched": funnel.searched, "unknown": funnel.unknown}
    assert {step: len(found(rotated, step=step)) for step in STEPS} == counts and counts["judged"] == 2
    for outcome, counted in outcomes.feasible.items():
        assert len(found(rotated, outcome=outcome)) == counted.cases
        assert len(found(rotated, outside=outcome)) == outcomes.outside_threat[outcome].cases
        assert len(found(rotated, original=outcome)) == outcomes.originals[outcome]
    assert found(rotated, awaits="readers") == []


def test_next_and_previous_walk_the_gallerys_order(finished, auditor):
    orders = {
        "sort=interest": [2, 3, 4, 0, 1, 5],
        "sort=label": [0, 2, 4, 5, 1, 3],
        "label=0": [2, 4, 0, 5],
        "cases=1:3&sort=distance": [2, 1],
        "cases=1:3&sort=-distance": [2, 1],
    }
    for query, order in orders.items():
        assert tiles(auditor.get(f"{url('cases', finished)}?{query}")) == order
        paths = [None, *(f"{url('case', finished, index)}?{query}" for index in order), None]
        for before, path, after in zip(paths, paths[1:], paths[2:], strict=False):
            page = auditor.get(path)
            assert (link(page, "prev"), link(page, "next")) == (before, after)


def test_a_case_leads_back_to_its_page(finished, auditor, monkeypatch):
    monkeypatch.setattr(gallery, "PAGE_SIZE", 2)
    assert tiles(auditor.get(url("cases", finished), {"at": 0})) == [4, 0]
