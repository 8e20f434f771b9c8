from django.contrib.auth.models import User
from django.db import connection
from django.db.models import QuerySet

LOCK_NUMBER = int.from_bytes(b"cp-team")


def members() -> QuerySet[User]:
    """Those who can hold a role. Outside readers have accounts too, and are not among them."""
    return past_and_present().filter(is_active=True)


def past_and_present() -> QuerySet[User]:
    return User.objects.filter(outsider=None)


def lock() -> None:
    """One transaction at a time changes the team, and takes this lock first. SQLite has one writer anyway."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_xact_lock(%s)", [LOCK_NUMBER])
