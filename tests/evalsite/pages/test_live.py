import os
from datetime import timedelta

import pytest

from evalsite.campaigns.jobs import leases, presence
from evalsite.campaigns.models import Lane
from evalsite.campaigns.words import wording
from evalsite.workers import identity, runner
from tests.evalsite.pages.looking import polled_url, tiles, unblinded, url, words
from tests.support import campaigns


def test_polling_changes_nothing_until_there_is_news_and_stops_at_the_end(running, auditor):
    response = auditor.get(url("result", running))
    assert "0 of 6 cases finished" in words(response)
    assert auditor.get(polled_url(response)).status_code == 204
    campaigns.finish(running)
    update = auditor.get(polled_url(response))
    assert "exactly 50%" in words(update)
    assert "results-changed" in update["HX-Trigger"]
    assert polled_url(update) is None


def test_the_newest_witnesses_come_first_and_only_they_are_unblinded(running, auditor):
    for _ in range(4):
        runner.run(leases.claim(identity.worker_name()))
    response = auditor.get(url("summary", running))
    assert tiles(response, "newest") == [3, 2]
    assert unblinded(auditor, running) == [2, 3]


def test_it_says_when_no_worker_has_come(running, evaluator):
    pages = [url("summary", running), url("diagnostics", running)]
    presence.announce({"another's": (os.getpid(), Lane.ALL)}, running.pk + 1)
    assert all("No worker is running" in words(evaluator.get(page)) for page in pages)
    presence.announce({"anyone's": (os.getpid(), Lane.ALL)})
    assert not any("No worker is running" in words(evaluator.get(page)) for page in pages)


def test_judgments_arrive_until_the_study_is_settled(rotated, evaluator, reader):
    response = evaluator.get(url("result", rotated))
    assert "0 of 2 items settled" in words(response)
    campaigns.judge_all(rotated, reader.user, campaigns.ACROSS)
    update = evaluator.get(polled_url(response))
    assert "1 broken" in words(update) and "1 unbroken" in words(update)
    assert polled_url(update) is None


@pytest.mark.parametrize(
    ("seconds", "phrase"),
    [(2, "a few seconds"), (34, "about 30 seconds"), (56, "about 1 minute"), (7300, "about 2 hours")],
)
def test_time_left_is_coarse(seconds, phrase):
    assert wording.time_left(timedelta(seconds=seconds)) == f"{phrase} left"
