from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.utils import timezone

from evalsite.accounts.quick import Backend, SessionStore

pytestmark = pytest.mark.django_db


def test_a_session_is_found_until_it_expires():
    session = SessionStore()
    session["kept"] = 1
    session.save()
    assert SessionStore(session.session_key).load() == {"kept": 1}
    Session.objects.update(expire_date=timezone.now() - timedelta(seconds=1))
    expired = SessionStore(session.session_key)
    assert (expired.load(), expired.session_key) == ({}, None)


@pytest.mark.parametrize("key", ["a" * 32, "a" * 31 + "\0"])
def test_a_key_that_was_never_issued_is_dropped(key):
    session = SessionStore(key)
    assert (session.load(), session.session_key) == ({}, None)


def test_only_an_active_user_stays_signed_in():
    user = User.objects.create_user("reader")
    assert (Backend().get_user(user.pk), Backend().get_user(user.pk + 1)) == (user, None)
    User.objects.update(is_active=False)
    assert Backend().get_user(user.pk) is None
