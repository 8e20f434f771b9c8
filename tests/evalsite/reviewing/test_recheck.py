import os

import pytest
from django.db.models import QuerySet

from evalsite.artifacts import store
from evalsite.campaigns import lifecycle
from evalsite.campaigns.figures.versions import version_of
from evalsite.campaigns.history import review_log
from evalsite.campaigns.jobs import leases, presence
from evalsite.campaigns.models import Attempt, Candidate, Case, JobKind, Lane
from evalsite.campaigns.reviewing import refereeing
from evalsite.campaigns.showing import pictures
from evalsite.workers import runner
from tests.evalsite.pages.looking import tiles, url, words
from tests.support import campaigns


def recheck(client, campaign, index):
    client.post(url("recheck", campaign, index))
    campaigns.finish(campaign)
    return campaign.log.filter(event="recheck").last().facts


def forge(model, pk, **values):
    QuerySet(model).filter(pk=pk).update(**values)


def failures(facts):
    return " ".join(f"{each['name']} {each['detail']}" for each in facts["checks"] if each["passed"] is False)


def test_a_sound_record_is_confirmed_and_left_alone(finished, evaluator, auditor):
    before = list(finished.cases.values()), finished.status, finished.ended, version_of(finished)
    for client, index, told in [
        (auditor, 0, "The plain checker confirms the certificate"),
        (evaluator, 2, "the system fails on it. The system says down."),
        (auditor, 4, "The evidence makes it clean failure."),
    ]:
        facts = recheck(client, finished, index)
        assert facts["outcome"] == "agreed" and all(each["passed"] for each in facts["checks"])
        assert told in words(client.get(url("recheck-status", finished, index)))
    assert (list(finished.cases.values()), finished.status, finished.ended, version_of(finished)) == before


def test_each_forgery_raises_an_alarm(finished, auditor):
    cases, encoding = list(finished.cases.all()), finished.protocol.threat.encoding
    untouched = store.put(encoding.to_bytes(pictures.original_of(cases[2])))
    forge(Candidate, cases[2].witness_id, artifact=untouched)
    outside = store.put(encoding.to_bytes(1 - pictures.original_of(cases[3])))
    forge(Candidate, cases[3].witness_id, artifact=outside)
    forge(Case, cases[4].pk, state="certified")
    forge(Case, cases[1].pk, outputs=[0.0, 5.0, -1.0])
    forge(Attempt, cases[0].attempts.get(outcome="proved").pk, certificate=store.put(b"trust me"))
    forge(Case, cases[5].pk, label=1)
    named = [
        "certificate is malformed",
        "outputs differ",
        "Whether it fails: recorded as yes, but now no",
        "Whether it is allowed: recorded as yes, but now no",
        "The evidence makes it clean failure",
        "those that were frozen",
    ]
    for index, told in enumerate(named):
        assert told in failures(recheck(auditor, finished, index))
    assert "Failed: Artifact" in words(auditor.get(url("case", finished, 2)))
    assert "disagreed with the record on 6 cases" in words(auditor.get(url("result", finished)))

    forge(Case, cases[4].pk, state="clean_failure")
    assert recheck(auditor, finished, 4)["outcome"] == "agreed"
    assert 4 in tiles(auditor.get(url("cases", finished), {"review": "disagreed"}))


def test_a_random_system_meets_the_same_draws_again(noisy, auditor):
    chosen = noisy.cases.get().chosen
    facts = recheck(auditor, noisy, 0)
    assert facts["outcome"] == "agreed"
    assert f"fails on {chosen.measurement['failures']} of the same 60" in str(facts["checks"])
    forge(Candidate, chosen.pk, measurement=chosen.measurement | {"failures": 1})
    assert "failing draws: recorded as 1" in failures(recheck(auditor, noisy, 0))


@pytest.mark.parametrize(("stop", "status"), [(lifecycle.pause, "paused"), (lifecycle.cancel, "cancelled")])
def test_it_goes_first_and_runs_on_a_stopped_campaign(running, auditor, stop, status):
    assert "nothing to recheck" in words(auditor.post(url("recheck", running, 0), follow=True))
    runner.run(leases.claim("worker"))
    for _ in range(2):
        assert "No worker is running" in words(auditor.post(url("recheck", running, 0), follow=True))
    presence.announce({"worker": (os.getpid(), Lane.ALL)})
    assert "Waiting for a worker" in words(auditor.get(url("recheck-status", running, 0)))
    assert leases.claim("worker").kind == JobKind.REVIEW
    assert "A worker is rechecking it" in words(auditor.get(url("recheck-status", running, 0)))
    leases.hand_back("worker")
    stop(running, None)
    assert campaigns.finish(running).status == status and running.cases.filter(finished=True).count() == 1
    assert [entry.facts["outcome"] for entry in running.log.filter(event="recheck")] == ["agreed"]


def test_one_that_cannot_run_shows_nothing_either_way(rotated, auditor, monkeypatch):
    monkeypatch.setattr(refereeing, "findings_on", lambda *_: 1 / 0)
    assert recheck(auditor, rotated, 0)["outcome"] == "failed" and review_log.alarm_count(rotated) == 0
    assert "could not run" in words(auditor.get(url("case", rotated, 0)))
    assert [case.state for case in rotated.cases.all()] == campaigns.ROTATION_STATES
