"""Answers, a worker's results, an exclusion and a replay, arriving at once."""

import time
from functools import partial

import pytest
from django.db import connection

from adjudication import answers, leases, managing
from adjudication.models import Resolution
from evalsite.audit.bundles.exporting.writing import write_bundle
from evalsite.audit.checking.auditing import audit
from evalsite.campaigns.amending import replay
from evalsite.campaigns.bridge import reuse
from evalsite.campaigns.models import UNFINISHED
from evalsite.workers import identity, runner
from tests.adjudication.threads import all_at_once, settling, waiters
from tests.support import campaigns, readers
from tests.support.campaigns import ACROSS, BLANK, ROTATION_THREAT
from tests.support.processes import PATIENCE, wait_until

CASES = [(ACROSS, 1 - number / 40, ACROSS) for number in range(12)]


def test_the_states_and_the_log_are_what_an_audit_derives(transactional_db, tmp_path):
    """Odd cases keep their label when turned, and even ones lose it."""
    validity = {"mode": "paired", "sampled_cases": 0, "controls": 0}
    campaign = campaigns.launch(None, ROTATION_THREAT, CASES, validity=validity)
    team = readers.enlist(campaign, 6)
    script = readers.script(candidates=lambda each: ACROSS if each.case.index % 2 else BLANK)
    campaign.study.enrolments.update(briefed=1)

    def read(reader):
        while campaign.jobs.filter(status__in=UNFINISHED).exists():
            if not readers.read_one(campaign, reader, script):
                time.sleep(0.05)
        if reader == team[0]:
            managing.exclude(campaign.study, reader, None, "Scripted")
        readers.read_all(campaign, [reader], script)

    work = partial(runner.drain, identity.worker_name())
    all_at_once(lambda act: act(), [work, *(partial(read, reader) for reader in team)])
    readers.read_all(campaign, team, script)

    assert (
        list(campaign.cases.order_by("index").values_list("state", flat=True)) == ["unbroken", "broken"] * 6
    )
    assert campaign.log.filter(event="verdict").count() == Resolution.objects.count()
    write_bundle(campaign, tmp_path / "bundle")
    assert list(audit(tmp_path / "bundle").account.problems) == []


@pytest.mark.skipif(connection.vendor != "postgresql", reason="SQLite has one writer at a time")
def test_a_replay_misses_no_answer_that_a_later_one_has_overtaken(transactional_db):
    old, new = (campaigns.rotation_campaign(None) for _ in range(2))
    first, second = readers.enlist(old, 2)
    begun = readers.read_one(old, first, ACROSS)
    quick = leases.next_lease(old.study, first)
    slow = leases.next_lease(old.study, second)
    if slow.item != begun:
        answers.skip(slow)
        slow = leases.next_lease(old.study, second)
    with settling(slow) as start:
        assert start(answers.record_answer, quick, ACROSS).result(PATIENCE)
        replayed = start(replay.start, new, old, None)
        wait_until(lambda: waiters() or replayed.done())
    assert replayed.result() and reuse.reused_count(new) == 3
