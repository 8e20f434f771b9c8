from urllib.parse import urlsplit

import pytest
from django.contrib.auth import get_user
from django.core.management import call_command
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from evalsite.accounts import passwords
from evalsite.accounts.models import ResetLink
from evalsite.accounts.sign_in_links import sign_in_path
from tests.adjudication.threads import all_at_once


def choose(client, link, password="another passphrase"):
    return client.post(urlsplit(link).path, {"new_password1": password, "new_password2": password})


def test_a_link_sets_the_password_once_and_ends_every_other_way_in(admin_client, client, member):
    (elsewhere := Client()).force_login(member)
    sign_in_link = sign_in_path(member)
    link = admin_client.post(reverse("accounts:make-reset-link", args=[member.pk])).context["link"]
    assert link.split("/")[-2] not in str(ResetLink.objects.values().get())
    assert client.get(link).status_code == 200
    assert "too common" in choose(client, link, "password").text
    assert get_user(elsewhere) == member

    choose(client, link)
    assert get_user(client).check_password("another passphrase")
    assert get_user(elsewhere).is_anonymous
    assert [choose(Client(), link).status_code, Client().post(sign_in_link).status_code] == [404, 404]
    assert "with a link from admin" in admin_client.get(reverse("accounts:person", args=[member.pk])).text


def test_replaced_and_expired_links_change_nothing(client, member):
    first, second = (passwords.reset_path(member, None) for _ in range(2))
    assert [choose(client, first).status_code, client.get(second).status_code] == [404, 200]
    ResetLink.objects.update(expires=timezone.now())
    assert choose(client, second).status_code == 404
    member.refresh_from_db()
    assert member.check_password("a long passphrase")


def test_an_administrator_cannot_reset_their_own(admin_client, admin_user):
    assert admin_client.post(reverse("accounts:make-reset-link", args=[admin_user.pk])).status_code == 404


def test_the_command_prints_a_link_at_the_public_address(client, member, capsys, settings):
    settings.PUBLIC_URL = "https://lab.example.org"
    call_command("resetpassword", "reader1")
    link = capsys.readouterr().out.strip()
    assert link.startswith("https://lab.example.org/reset/")
    choose(client, link)
    assert get_user(client) == member


@pytest.mark.django_db(transaction=True)
def test_a_race_for_one_link_sets_one_password(member):
    link, chosen = passwords.reset_path(member, None), [f"passphrase number {each}" for each in range(4)]
    statuses = all_at_once(lambda password: choose(Client(), link, password).status_code, chosen)
    member.refresh_from_db()
    assert sorted(statuses) == [302, 404, 404, 404]
    assert member.check_password(chosen[statuses.index(302)])
