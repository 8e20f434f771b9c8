from datetime import timedelta

import pytest
from django.contrib.auth import get_user
from django.db.models import F
from django.test import Client
from django.urls import reverse

from evalsite.accounts import passwords, throttle
from evalsite.accounts.models import Guess
from tests.adjudication.threads import all_at_once

SIGN_IN, RIGHT = reverse("accounts:sign-in"), "a long passphrase"


def attempt(password="wrong", username="reader1", address="192.0.2.1", client=None, **headers):
    fields = {"username": username, "password": password}
    return (client or Client()).post(SIGN_IN, fields, REMOTE_ADDR=address, headers=headers)


def let_pass(minutes):
    Guess.objects.update(expires=F("expires") - timedelta(minutes=minutes))


def strangers_try(times):
    return [attempt(address=f"198.51.100.{number}").status_code for number in range(times)]


def test_five_misses_stop_one_address_until_the_window_has_passed(member):
    assert [attempt().status_code for _ in range(6)] == [200] * 5 + [429]
    assert attempt(RIGHT, address="192.0.2.2").status_code == 302
    let_pass(14)
    refusals = [attempt(RIGHT) for _ in range(5)]
    assert all("in 1 minute." in each.text and int(each["Retry-After"]) <= 60 for each in refusals)
    let_pass(1)
    assert attempt(RIGHT).status_code == 302
    assert not Guess.objects.exists()


def test_strangers_cannot_lock_out_a_browser_that_has_signed_in_before(client, member):
    attempt(RIGHT, client=client)
    client.post(reverse("accounts:sign-out"))
    assert strangers_try(21) == [200] * 20 + [429]
    assert attempt(RIGHT).status_code == 429
    assert attempt(RIGHT, client=client).status_code == 302


def test_a_reset_link_makes_a_browser_known_and_forgets_the_others(client, member):
    attempt(RIGHT, client=(earlier := Client()))
    strangers_try(20)
    client.post(passwords.reset_path(member, None), {"new_password1": RIGHT, "new_password2": RIGHT})
    assert [attempt(RIGHT, client=each).status_code for each in (client, earlier)] == [302, 429]


def test_being_known_to_one_account_does_not_help_with_another(client, member, admin_user):
    attempt(RIGHT, client=client)
    assert [attempt(username="admin", client=client).status_code for _ in range(6)][-2:] == [200, 429]
    assert [attempt(client=client).status_code for _ in range(11)][-2:] == [200, 429]


def test_one_address_cannot_try_every_account_by_claiming_other_addresses(member):
    statuses = [
        attempt(username=f"user{n}", x_forwarded_for=f"198.51.100.{n}").status_code for n in range(51)
    ]
    assert statuses == [200] * 50 + [429]
    assert "user1" not in str(list(Guess.objects.values()))


def test_an_unknown_or_removed_name_is_answered_like_a_known_one(member, django_user_model):
    django_user_model.objects.create_user("gone", password="wrong", is_active=False)

    def answers(name):
        replies = [attempt(username=name) for _ in range(6)]
        return [(each.status_code, "do not match" in each.text) for each in replies]

    assert answers("reader1") == answers("nobody") == answers("gone")


@pytest.mark.django_db(transaction=True)
def test_simultaneous_guesses_do_not_exceed_the_limit():
    def gets_through(_):
        try:
            return bool(throttle.begin([throttle.Limit(("one",), 3)]))
        except throttle.Throttled:
            return False

    passed = sum(all_at_once(gets_through, range(8)))
    assert passed <= 3
    assert passed + sum(map(gets_through, range(8))) == 3


def test_an_open_session_is_no_way_to_guess_its_password(client, member):
    def change(old, new="another passphrase"):
        fields = {"old_password": old, "new_password1": new, "new_password2": new}
        return client.post(reverse("accounts:password"), fields).status_code

    client.force_login(member)
    assert [change(RIGHT, "short") for _ in range(6)] == [200] * 6
    assert [change("wrong") for _ in range(5)] + [change(RIGHT)] == [200] * 5 + [429]
    assert get_user(client).check_password(RIGHT)


def test_guesses_at_all_kinds_of_link_count_together(client, member):
    real, kinds = passwords.reset_path(member, None), ["sign-in", "join", "reset", "panel"]
    statuses = [client.get(f"/{kinds[number % 4]}/guess{number}/").status_code for number in range(31)]
    assert statuses == [404] * 30 + [429]
    assert [client.get(real, REMOTE_ADDR=each).status_code for each in ("127.0.0.1", "192.0.2.1")] == [
        429,
        200,
    ]
