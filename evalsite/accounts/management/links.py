"""What the commands that print a link have in common."""

from argparse import ArgumentParser

from django.conf import settings
from django.contrib.auth.models import User

from evalsite.accounts import team
from evalsite.exposure import origin_of
from solver.errors import InputError

LOOPBACK_URL = "http://127.0.0.1:8000"


def add_url(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--url",
        metavar="BASE",
        help=f"where the site is served (default: COUNTERPROOF_URL, or {LOOPBACK_URL})",
    )


def base_of(url: str | None) -> str:
    return origin_of(url, "--url") if url else settings.PUBLIC_URL or LOOPBACK_URL


def member_named(username: str) -> User:
    user = team.members().filter(username=username).first() if username.isprintable() else None
    if user is None:
        raise InputError(f"There is no active account named {username!r}. Check the name on the People page.")
    return user
