import pytest
from django.contrib.auth import get_user
from django.urls import reverse

SIGN_IN, SIGN_OUT = reverse("accounts:sign-in"), reverse("accounts:sign-out")


@pytest.mark.parametrize(
    ("wanted", "reached"), [("/account/", "/account/"), ("https://example.invalid/", "/")]
)
def test_signing_in_returns_only_to_pages_of_this_site(client, member, wanted, reached):
    response = client.post(SIGN_IN, {"username": "reader1", "password": "a long passphrase", "next": wanted})
    assert (response.url, get_user(client)) == (reached, member)


def test_a_wrong_password_is_refused(client, member):
    assert "do not match" in client.post(SIGN_IN, {"username": "reader1", "password": "wrong"}).text
    assert get_user(client).is_anonymous


def test_signing_out_takes_a_post(client, member):
    client.force_login(member)
    assert client.get(SIGN_OUT).status_code == 405
    assert get_user(client) == member
    assert client.post(SIGN_OUT).url == SIGN_IN
    assert get_user(client).is_anonymous
    assert client.post(SIGN_OUT).url == SIGN_IN
