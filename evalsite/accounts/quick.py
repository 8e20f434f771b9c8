"""Django's own sessions and sign-in, less the time that the ORM takes to build two queries for every request."""

from typing import Any

from django.contrib.auth.backends import ModelBackend
from django.contrib.auth.models import User
from django.contrib.sessions.backends import db
from django.contrib.sessions.models import Session
from django.utils import timezone

from adjudication import lookups


class SessionStore(db.SessionStore):
    def _get_session_from_db(self) -> Session | None:
        key = self.session_key
        session = lookups.row(Session, session_key=key) if key and key.isalnum() else None
        if session and session.expire_date > timezone.now():
            return session
        self._session_key = None
        return None


class Backend(ModelBackend):
    def get_user(self, user_id: Any) -> User | None:
        user = lookups.row(User, id=user_id)
        return user if user and self.user_can_authenticate(user) else None
