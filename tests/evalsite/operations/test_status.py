import os
import re
from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.test import Client
from django.urls import reverse
from django.utils import timezone
from django.utils.html import strip_tags

from evalsite.artifacts import reachability
from evalsite.campaigns import members
from evalsite.campaigns.jobs import leases, presence
from evalsite.campaigns.models import JobStatus, Lane, Presence, Role
from evalsite.operations import health
from tests.support import campaigns


@pytest.fixture
def owner(db):
    return User.objects.create(username="owner")


@pytest.fixture(autouse=True)
def no_earlier_health(monkeypatch):
    monkeypatch.setattr(health, "recent", health.Recent())


def page_for(user):
    client = Client()
    client.force_login(user)
    return client.get(reverse("status"))


def words_for(user):
    return re.sub(r"\s+", " ", strip_tags(page_for(user).text.replace("</td>", " ").replace("</th>", " ")))


def fail(campaign, error):
    campaign.jobs.update(status=JobStatus.FAILED, size=1, error=error, leased=timezone.now())


def test_it_says_when_no_worker_is_running(owner, admin_user):
    campaigns.launch(owner)
    presence.announce({"pool": (os.getpid(), Lane.SWEEPER)})
    assert all("No worker is running" in words_for(user) for user in (owner, admin_user))
    presence.announce({"worker": (os.getpid(), Lane.ALL)})
    assert "1 worker on 1 machine, none busy" in words_for(owner) and "No worker" not in words_for(owner)
    Presence.objects.update(seen=timezone.now() - timedelta(minutes=5))
    assert "No worker is running" in words_for(owner)


def test_it_counts_a_queue_and_shows_who_holds_a_job(owner, admin_user):
    waiting = campaigns.launch(owner).jobs.count() - 1
    presence.announce({"worker": (os.getpid(), Lane.ALL)})
    leases.claim("worker")
    assert f"Bars Running 1 {waiting} 0 " in words_for(owner) and "1 busy" in words_for(owner)
    assert f" {os.getpid()} " in words_for(admin_user) and "Machine" not in words_for(owner)


def test_an_evaluator_sees_only_their_own_queues_and_errors(owner, admin_user):
    campaigns.launch(owner, name="Mine")
    campaigns.launch(admin_user, name="Theirs, waiting")
    fail(campaigns.launch(admin_user, name="Theirs, failed"), "<b>out of memory</b>")
    assert "Mine" in words_for(owner)
    assert "Theirs" not in words_for(owner) and "out of memory" not in words_for(owner)
    assert "&lt;b&gt;out of memory" in page_for(admin_user).text


def test_an_error_is_kept_from_someone_who_may_yet_judge(owner):
    campaign = campaigns.rotation_campaign(owner)
    fail(campaign, "a quoted case")
    assert "a quoted case" in words_for(owner)
    members.grant(campaign, owner, Role.READER, None)
    assert "a quoted case" not in words_for(owner) and "The reason is hidden" in words_for(owner)


def test_health_needs_no_account_host_name_or_tls(client, db, settings):
    settings.SECURE_SSL_REDIRECT = True
    response = client.get("/health", headers={"Host": "container"})
    assert response.status_code == 200
    assert response.json() == {"status": "ok", "database": "ok", "broker": "ok", "storage": "ok"}


def test_only_administrators_learn_what_the_trouble_is(client, owner, admin_user, monkeypatch):
    def probe():
        raise OSError("/srv/private is gone")

    campaigns.launch(owner)
    monkeypatch.setattr(reachability, "probe", probe)
    response = client.get("/health")
    assert (response.status_code, response.json()["storage"]) == (503, "down")
    assert "/srv/private" in words_for(admin_user)
    assert "/srv/private" not in response.text + words_for(owner)
