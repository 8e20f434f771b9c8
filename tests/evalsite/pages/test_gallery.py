import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from evalsite.campaigns.showing import gallery
from evalsite.campaigns.showing.case_filters import BY_INTEREST
from solver.states import State
from tests.evalsite.pages.looking import tiles, url, words


def test_every_state_has_a_place_in_the_order():
    assert sorted(BY_INTEREST) == sorted(State)


def test_filters(finished, auditor):
    expected = {
        "": [2, 3, 4, 0, 1, 5],
        "state=certified": [0, 1, 5],
        "label=0": [2, 4, 0, 5],
        "state=broken&label=1": [3],
        "state=nonsense&label=%00&page=x": [2, 3, 4, 0, 1, 5],
    }
    for query, indexes in expected.items():
        assert tiles(auditor.get(f"{url('gallery', finished)}?{query}")) == indexes
    assert "No case matches" in words(auditor.get(url("result", finished), {"state": "error"}))


def test_paging_keeps_the_filter(finished, auditor, monkeypatch):
    monkeypatch.setattr(gallery, "PAGE_SIZE", 2)
    first = auditor.get(url("gallery", finished), {"state": "certified"})
    assert f'href="{url("result", finished)}?state=certified&amp;page=2#cases"' in first.text
    assert tiles(auditor.get(url("result", finished), {"state": "certified", "page": 2})) == [5]


@pytest.mark.parametrize("name", ["result", "gallery"])
def test_more_cases_take_no_more_queries(finished, auditor, monkeypatch, name):
    counts = []
    auditor.get(
        url(name, finished)
    )  # the first visit also works out the held-out uses, which are then cached
    for size in (1, 6):
        monkeypatch.setattr(gallery, "PAGE_SIZE", size)
        with CaptureQueriesContext(connection) as queries:
            assert len(tiles(auditor.get(url(name, finished)))) == size
        counts.append(len(queries))
    assert counts[0] == counts[1]
