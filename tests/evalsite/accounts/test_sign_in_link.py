import pytest
from django.contrib.auth import get_user
from django.contrib.auth.models import User
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from evalsite.accounts.models import SignInLink
from evalsite.accounts.sign_in_links import find, first_administrator, sign_in_path, spend
from tests.adjudication.threads import all_at_once


def test_a_link_survives_previews_and_signs_in_once(client, member):
    path = sign_in_path(member)
    assert [client.head(path).status_code, client.get(path).status_code] == [200, 200]
    assert get_user(client).is_anonymous
    assert client.post(path).url == reverse("home")
    assert get_user(client) == member
    assert Client().post(path).status_code == 404
    assert client.get(path).url == reverse("home")
    assert path.split("/")[-2] not in str(SignInLink.objects.values().get())


def test_a_link_can_lead_straight_to_a_new_campaign(client, member):
    assert client.post(sign_in_path(member), {"evaluate": ""}).url == reverse("campaigns:new")
    assert get_user(client) == member


def test_an_expired_link_is_refused(client, member):
    path = sign_in_path(member)
    SignInLink.objects.update(expires=timezone.now())
    assert client.post(path).status_code == 404


def test_a_link_to_a_closed_account_is_refused(client, member):
    path = sign_in_path(member)
    User.objects.update(is_active=False)
    assert client.post(path).status_code == 404


@pytest.mark.django_db(transaction=True)
def test_a_race_for_one_link_has_one_winner(member):
    link = find(sign_in_path(member).split("/")[-2])
    assert all_at_once(spend, [link] * 4).count(True) == 1


def test_the_first_administrator_is_created_once_with_no_password(db):
    user = first_administrator()
    assert (user.username, user.is_superuser, user.has_usable_password()) == ("admin", True, False)
    assert first_administrator() == user


def test_a_member_named_admin_is_not_promoted(db):
    User.objects.create_user("admin")
    assert first_administrator().username == "admin2"
    assert not User.objects.get(username="admin").is_superuser
