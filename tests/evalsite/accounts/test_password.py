from django.contrib.auth import get_user
from django.test import Client
from django.urls import reverse

from evalsite.accounts.sign_in_links import first_administrator

PASSWORD = reverse("accounts:password")
NEW = {"new_password1": "another passphrase", "new_password2": "another passphrase"}


def test_a_first_password_needs_no_old_one(client, db):
    client.force_login(first_administrator())
    assert "old_password" not in client.get(PASSWORD).text
    client.post(PASSWORD, NEW)
    assert get_user(client).check_password("another passphrase")


def test_a_change_needs_the_old_password_and_ends_other_sessions(client, member):
    elsewhere = Client()
    for browser in [client, elsewhere]:
        browser.force_login(member)
    assert "old_password" in client.post(PASSWORD, NEW).context["form"].errors
    client.post(PASSWORD, {"old_password": "a long passphrase", **NEW})
    assert get_user(client).check_password("another passphrase")
    assert get_user(elsewhere).is_anonymous


def test_visitors_are_sent_to_sign_in(client):
    assert client.post(PASSWORD, NEW).url.startswith(reverse("accounts:sign-in"))
