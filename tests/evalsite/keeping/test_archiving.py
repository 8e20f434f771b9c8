import argparse

import pytest
from django.urls import reverse
from playwright.sync_api import expect

from adjudication import managing
from adjudication.models import Lease
from evalsite import installation
from evalsite.artifacts.models import Discard
from evalsite.campaigns import lifecycle
from evalsite.campaigns.models import Campaign, LogEntry, Status, Tombstone
from evalsite.commands import archive, delete
from evalsite.keeping import archiving, belongings
from solver.errors import InputError
from tests.evalsite.keeping.test_deleting import passes_audit
from tests.evalsite.pages import route_world
from tests.evalsite.pages.looking import url, words
from tests.evalsite.pages.route_table import RULES
from tests.evalsite.pages.test_routes import ROUTES
from tests.support import campaigns, readers
from tests.support.accessibility import violations

ALLOWED = {"add-member", "remove-member", "reveal", "study-reveal", "comparison-reveal", "download-bundle"}
"""Roles can change, and what someone has seen is noted."""
BODY = {
    "text": "Late",
    "reason": "Late",
    "instructions": "New",
    "size": 1,
    "seed": 0,
    "completion_code": "NEW",
}


def test_a_running_campaign_must_be_paused_and_then_cannot_resume_until_it_is_back(running, evaluator):
    assert "is running" in words(evaluator.post(url("archive", running), follow=True))
    lifecycle.pause(running, None)
    archiving.archive(running, None)
    with pytest.raises(InputError, match="is archived"):
        lifecycle.resume(running, None)
    assert campaigns.finish(running).status == Status.PAUSED
    archiving.bring_back(running, None)
    lifecycle.resume(running, None)
    assert list(campaigns.finish(running).cases.values_list("state", flat=True)) == campaigns.LINF_STATES


def test_it_can_be_read_and_audited_but_not_changed(rotated, evaluator, auditor, reader, tmp_path):
    assert readers.read_one(rotated, reader.user, 0)
    evaluator.post(url("archive", rotated))
    assert "Bars" not in words(evaluator.get("/")) and "Bars" in words(auditor.get("/campaigns/archived/"))
    assert "takes no comments" in words(auditor.get(url("case", rotated, 0)))
    assert "takes no sign-offs" in words(auditor.get(url("review", rotated)))
    entries = rotated.log.count()
    told = words(auditor.post(url("comment", rotated, 0), {"text": "Late"}, follow=True))
    assert "archived, so nothing was changed" in told
    rotated = Campaign.objects.get()
    with pytest.raises(InputError, match="is archived"):
        managing.unlock(rotated.study, None, "Behind its back")
    assert Campaign.objects.get().study.locked and rotated.log.count() == entries
    assert passes_audit(rotated, tmp_path / "bundle")

    evaluator.post(url("unarchive", rotated))
    rotated = Campaign.objects.get()
    assert readers.read_one(rotated, reader.user, 0)
    assert passes_audit(rotated, tmp_path / "again")


def test_no_route_changes_an_archived_campaign(db, tmp_path, client):
    """One body serves every form. Those that it does not satisfy are tried only as far as their validation."""
    team = route_world.Team(tmp_path)
    values = team.values | route_world.CONSTANTS | {"other_id": team.values["proved"]}
    route_world._of_outside_readers(team)
    ids = [values[name] for name in ("pk", "proved", "masked")]
    for campaign in Campaign.objects.filter(pk__in=ids):
        archiving.archive(campaign, None)
    client.force_login(team.evaluator)
    tables = belongings.rows_of(ids) | belongings.rows_of_study(team.judged.study)
    tables[LogEntry] = tables[LogEntry].exclude(event="unblind")
    del tables[Lease]  # locking a locked study ends its lapsed leases once more
    before, refused = {table: list(rows.values()) for table, rows in tables.items()}, set()
    for name, parameters in ROUTES:
        rule = RULES[name]
        is_about_one = "pk" in parameters and rule.using.get("pk", "pk") in ("pk", "proved", "masked")
        if is_about_one and "evaluator" in rule.post and name.removeprefix("campaigns:") not in ALLOWED:
            path = reverse(name, kwargs={each: values[rule.using.get(each, each)] for each in parameters})
            if "archived, so nothing was changed" in client.post(path, BODY, follow=True).text:
                refused.add(name)
            assert {table: list(rows.values()) for table, rows in tables.items()} == before, name
    assert {"campaigns:comment", "campaigns:recheck", "campaigns:study-unlock", "campaigns:remedy"} <= refused


def test_a_study_that_was_locked_before_stays_locked(rotated):
    managing.lock(rotated.study, None)
    archiving.archive(rotated, None)
    archiving.bring_back(rotated, None)
    assert Campaign.objects.get().study.locked


def call(command, *arguments):
    parser = argparse.ArgumentParser()
    command.add_arguments(parser)
    return command.run(parser.parse_args(arguments))


def test_the_commands(own_store, finished, monkeypatch, capsys):
    monkeypatch.setattr(installation, "prepare", lambda: None)
    call(archive, "Bars")
    call(archive, str(finished.pk), "--undo")
    with pytest.raises(InputError, match="Archive it first"):
        call(delete, "Bars", "--confirm", "Bars")
    call(archive, "Bars")
    with pytest.raises(InputError, match=r"Nothing was deleted.* 6 cases"):
        call(delete, "Bars")
    assert call(delete, "Bars", "--confirm", "Bars", "--now") == 0
    removed = Discard.objects.filter(is_removed=True).count()
    assert removed and f"Removed {removed} artifacts" in capsys.readouterr().out
    assert not Campaign.objects.exists() and Tombstone.objects.get().deleted_by is None


def test_archiving_and_deleting_in_a_browser(browser, live_server, rotated, administrator):
    page = browser.new_page()
    page.context.add_cookies(
        [{"name": "sessionid", "value": administrator.session.session_key, "url": live_server.url}]
    )

    def press(role, name):
        with page.expect_navigation():
            page.get_by_role(role, name=name, exact=True).click()

    page.goto(live_server.url + url("result", rotated))
    press("link", "Archive")
    press("button", "Archive it")
    press("link", "Delete…")
    page.get_by_label("type the campaign's name").fill("Bras")
    press("button", "Delete for good")
    expect(page.get_by_text("so nothing was deleted")).to_be_visible()
    assert violations(page) == []
    page.get_by_label("type the campaign's name").fill("Bars")
    press("button", "Delete for good")
    expect(page.get_by_text("Nothing is archived")).to_be_visible()
    press("link", "Deleted campaigns")
    expect(page.get_by_text("by the-administrator")).to_be_visible()
    assert violations(page) == []
    assert not Campaign.objects.exists()
    page.close()
