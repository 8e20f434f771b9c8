import pytest
from django.contrib.auth import get_user
from django.contrib.auth.models import User
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from adjudication import studies
from adjudication.design import Design
from evalsite.accounts.invitations import accept, invite
from evalsite.accounts.models import Invitation
from evalsite.accounts.signals import invitation_accepted
from tests.adjudication.threads import all_at_once


def join(client, path, username="reader2", password="a long passphrase", **extra):
    return client.post(path, {"username": username, "password1": password, "password2": password, **extra})


@pytest.mark.parametrize("admin", [False, True])
def test_joining_signs_in_with_the_invited_rank(client, admin_user, admin):
    invitation, path = invite(admin_user, admin=admin)
    assert join(client, path, is_superuser="on").url == reverse("home")
    user = get_user(client)
    invitation.refresh_from_db()
    assert (user.username, user.is_superuser, invitation.accepted_by) == ("reader2", admin, user)
    assert user.check_password("a long passphrase")


def test_receivers_learn_who_accepted(client, admin_user):
    invitation, path = invite(admin_user)
    heard = []

    def receiver(invitation, user, **kwargs):
        heard.append((invitation, invitation.accepted_by, user))

    invitation_accepted.connect(receiver)
    join(client, path)
    invitation_accepted.disconnect(receiver)
    assert heard == [(invitation, get_user(client), get_user(client))]


def test_used_expired_and_unknown_links_create_no_account(client, admin_user):
    (_, used), (stale, expired) = invite(admin_user), invite(admin_user)
    join(Client(), used, "reader3")
    Invitation.objects.filter(pk=stale.pk).update(expires=timezone.now())
    for path in [used, expired, reverse("accounts:join", args=["unknown"])]:
        assert [client.get(path).status_code, join(client, path).status_code] == [404, 404]
    assert not User.objects.filter(username="reader2").exists()


def test_a_reader_goes_straight_to_the_study_and_the_link_brings_only_them_back(client, admin_user):
    study, (_, path) = studies.create_study(["cat", "dog"], Design()), invite(admin_user)

    def enrol(user, **kwargs):
        studies.enrol(study, user)

    invitation_accepted.connect(enrol)
    joined = join(client, path)
    invitation_accepted.disconnect(enrol)
    assert joined.url == client.get(path).url == reverse("adjudication:read", args=[study.token])
    for become_another in (lambda: client.force_login(admin_user), client.logout):
        become_another()
        page = client.get(path)
        assert page.status_code == 404 and "has been used" in page.text
        assert "reader2" not in page.text and study.token not in page.text


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ({"username": "READER1"}, "already exists"),
        ({"password": "password"}, "too common"),
        ({"password2": "something else"}, "match"),
    ],
)
def test_a_mistake_keeps_the_invitation_open(client, admin_user, member, mistake, message):
    _, path = invite(admin_user, note="private reminder")
    page = join(client, path, **mistake).text
    assert message in page and "private reminder" not in page
    assert join(client, path).status_code == 302


@pytest.mark.django_db(transaction=True)
def test_a_race_for_one_link_creates_one_account(admin_user):
    invitation, _ = invite(admin_user)
    newcomers = [User(username=f"reader{number}") for number in range(4)]
    assert all_at_once(lambda user: accept(invitation, user), newcomers).count(True) == 1
    assert User.objects.count() == 2


@pytest.mark.django_db(transaction=True)
def test_a_race_for_one_name_leaves_the_losers_their_invitations(admin_user):
    invited = [invite(admin_user) for _ in range(4)]
    names = dict(zip((path for _, path in invited), ["same", "same", "Same", "SAME"], strict=True))
    replies = all_at_once(lambda path: join(Client(), path, names[path]), list(names))
    assert sorted(reply.status_code for reply in replies) == [200, 200, 200, 302]
    assert sum("already exists" in reply.text for reply in replies) == 3
    assert (User.objects.count(), Invitation.objects.filter(used=None).count()) == (2, 3)
