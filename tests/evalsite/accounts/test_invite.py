import pytest
from django.core.exceptions import PermissionDenied
from django.urls import reverse

from evalsite.accounts.invitations import invite
from evalsite.accounts.models import Invitation

PEOPLE = reverse("accounts:people")


def test_the_link_is_shown_once_and_not_stored(admin_client, client):
    response = admin_client.post(PEOPLE, {"note": "<b>night shift</b>", "admin": "on"})
    link = response.context["link"]
    token = link.split("/")[-2]
    assert link in response.text and "no-store" in response["Cache-Control"]
    assert client.get(link).status_code == 200
    assert Invitation.objects.get().admin
    assert token not in str(Invitation.objects.values().get())
    later = admin_client.get(PEOPLE).text
    assert token not in later and "&lt;b&gt;night shift" in later


def test_a_note_that_is_too_long_creates_nothing(admin_client):
    assert "at most 200 characters" in admin_client.post(PEOPLE, {"note": "x" * 201}).text
    assert not Invitation.objects.exists()


def test_only_administrators_reach_the_people_page(client, member):
    assert [client.get(PEOPLE).status_code, client.post(PEOPLE).status_code] == [302, 302]
    client.force_login(member)
    assert [client.get(PEOPLE).status_code, client.post(PEOPLE).status_code] == [404, 404]
    assert PEOPLE not in client.get(reverse("accounts:password")).text
    assert not Invitation.objects.exists()


def test_a_member_cannot_invite_an_administrator(member):
    with pytest.raises(PermissionDenied):
        invite(member, admin=True)
