import html
import re

import pytest
from django.db.models import QuerySet

from evalsite.campaigns.history import log
from evalsite.campaigns.models import LogEntry
from evalsite.campaigns.reviewing import chain, events, timeline
from tests.evalsite.pages.looking import url, words
from tests.support import readers


def test_it_tells_the_story_without_naming_a_reader(rotated, auditor, reader):
    readers.read_all(rotated, [reader.user])
    assert all(events.tell(rotated, each).text != events.plain_name(each.event) for each in rotated.log.all())
    log.append(rotated.pk, "solar-<i>flare</i>")
    log.append(rotated.pk, "results", states=7)
    page = auditor.get(url("timeline", rotated))
    for told in [
        "Froze the protocol, with 3 cases",
        "3 batches of results",
        "Solar <i>flare</i>",
        "4 verdicts",
    ]:
        assert told in words(page)
    assert "Gave the-auditor the role of auditor" in words(page) and "the-reader" not in page.text
    assert rotated.log.last().sha256 in page.text and "The chain verifies" in page.text
    assert "Settled a candidate of case 0 as across" in words(
        auditor.get(url("timeline", rotated), {"from": 1})
    )


def test_the_pages_hold_every_entry_once(running, auditor, monkeypatch):
    for event in [*["results"] * 3, "pause", "verdict", "resume", "pause", "results", "verdict", "resume"]:
        log.append(running.pk, event)
    monkeypatch.setattr(timeline, "PAGE_SIZE", 2)

    def numbers(path):
        text = auditor.get(html.unescape(path)).text
        for single, fold in re.findall(r'id="entry-(\d+)"|<p><a href="([^"]*from=[^"]*)"', text):
            yield from [int(single)] if single else numbers(fold)
        if older := re.search(r'rel="next"[^>]* href="([^"]+)"', text):
            yield from numbers(older[1])

    assert list(numbers(url("timeline", running))) == list(range(running.log.count(), 0, -1))


@pytest.mark.parametrize(
    ("change", "told"),
    [
        ({}, "The chain verifies"),
        ({"facts": {}}, "Entry 3 no longer matches its hash"),
        ({"actor": "someone"}, "The names in entry 3"),
        ({"previous": "0" * 64}, "Entry 3 does not follow"),
        ({"number": 99}, "Entry 3 is missing"),
    ],
)
def test_a_long_chain_is_checked_in_steps(running, auditor, monkeypatch, change, told):
    QuerySet(LogEntry).filter(campaign=running, number=3).update(**change or {"number": 3})
    monkeypatch.setattr(chain, "BATCH", 1)
    monkeypatch.setattr(chain, "STEP_SECONDS", 0)
    page = auditor.get(url("check-chain", running), {"token": "forged"})
    assert "1 of" in words(page)
    while following := re.search(r'hx-get="([^"]+)"', page.text):
        page = auditor.get(following[1])
    assert told in words(page)
